"""The rows and cells of a table in an edition."""

from typing import NamedTuple

from wenyuan.edition.passages import Letter, LineBreak, Passage, Span
from wenyuan.records.page import Cell


class FilledCell(NamedTuple):
    cell: Cell
    spans: list[Span]  # none, if it is empty

    @property
    def text(self) -> str:
        return "".join(letter.space + letter.text for span in self.spans for letter in span.letters)


def table_rows(table: Passage) -> list[list[FilledCell]]:
    """The cells that begin in each row, with an empty one in every place that none covers."""
    written = _written_cells(table)
    covered = {
        (row, column)
        for cell in written
        for row in range(cell.row, cell.row + cell.rows)
        for column in range(cell.column, cell.column + cell.columns)
    }
    if not covered:
        return []
    height, width = (1 + max(places) for places in zip(*covered, strict=True))
    empty = [Cell(row, column) for row in range(height) for column in range(width) if (row, column) not in covered]
    rows = [list[FilledCell]() for _ in range(height)]
    for cell in sorted([*written, *empty]):
        rows[cell.row].append(FilledCell(cell, written.get(cell, [])))
    return rows


def _written_cells(table: Passage) -> dict[Cell, list[Span]]:
    cells = dict[Cell, list[Span]]()
    spans = list[Span]()
    for span in (each for each in table.spans if not each.is_footnote):
        for item in span.items:
            if isinstance(item, LineBreak) and item.cell:
                spans = cells.setdefault(item.cell, [])
            elif isinstance(item, Letter):
                if not spans or spans[-1].is_note != span.is_note:
                    spans.append(Span(span.is_note))
                spans[-1].items.append(item)
    return cells
