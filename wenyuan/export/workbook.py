"""A book's tables as an Excel workbook: a list of them, and a sheet for each."""

from typing import Any

import openpyxl
from openpyxl.styles import Alignment
from openpyxl.utils import get_column_letter

from wenyuan.edition.tables import FilledCell, table_rows
from wenyuan.export.delivery import Delivery
from wenyuan.export.markup import storable

_HEADER = "sheet", "page", "cited as", "caption"
# In the widths of a digit. A Han character takes two.
_NARROWEST = 8
_WIDEST = 60


def write(delivery: Delivery) -> None:
    edition = delivery.edition
    book = openpyxl.Workbook()
    listed = book.active
    listed.title = "Tables"
    rows = [_HEADER]
    page = None
    caption = ""
    for passage in edition.passages():
        page = passage.page_breaks[-1] if passage.page_breaks else page
        if passage.kind == "table":
            assert page
            _fill(book.create_sheet(str(len(rows))), table_rows(passage))
            rows.append((str(len(rows)), page.reading.name, page.cited, caption))
        caption = passage.main_text if passage.kind == "caption" else ""
    for number, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            _put(listed, number, column, text)
    with delivery.destination.writing(edition.book, ".xlsx") as path, path.open("wb") as stream:
        book.save(stream)


def _fill(sheet: Any, rows: list[list[FilledCell]]) -> None:
    for filled in (each for row in rows for each in row):
        row, column, height, width = filled.cell
        _put(sheet, row + 1, column + 1, filled.text)
        if height * width > 1:
            sheet.merge_cells(
                start_row=row + 1, start_column=column + 1, end_row=row + height, end_column=column + width
            )


def _put(sheet: Any, row: int, column: int, text: str) -> None:
    """As text, even if it looks like a formula, a number or a date, and even once it is edited."""
    cell = sheet.cell(row, column, storable(text) or None)
    cell.data_type = "s"
    cell.number_format = "@"
    cell.alignment = Alignment(wrap_text=True, vertical="top")
    dimension = sheet.column_dimensions[get_column_letter(column)]
    dimension.width = min(_WIDEST, max(_NARROWEST, dimension.width, 2 * len(text) + 1))
