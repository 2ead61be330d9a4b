"""Documents from Excel and Word files."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from wenyuan.corpus.documents import Document, Layout, clean
from wenyuan.corpus.rows import find_columns, names_text, row_document
from wenyuan.corpus.tables import ROWS_BEFORE_HEADER
from wenyuan.records.errors import InputError


def read_workbook(path: Path, layout: Layout) -> Iterator[Document]:
    """Every sheet that holds anything. Its rows are numbered on from those of the sheets before it."""
    import openpyxl

    count = 0
    with _damage_named("Excel"), closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Many programs state them wrongly.
            try:
                for row in _records((each for each in sheet.values if any(cell is not None for cell in each)), layout):
                    yield row_document(row, count, path, layout)
                    count += 1
            except InputError as error:
                yield Document(sheet.title, "", None, str(path), str(error))


def read_word(path: Path, layout: Layout) -> Iterator[Document]:
    import docx
    from docx.oxml.ns import qn

    with _damage_named("Word"):
        paragraphs = docx.Document(str(path)).element.body.iter(qn("w:p"))
        text = "\n".join(
            "".join(run.text for run in each.xpath("./w:r | ./*/w:r[not(parent::w:del)]")) for each in paragraphs
        )
    yield Document(str(path), clean(text), layout.label, str(path))


def _records(rows: Iterator[tuple], layout: Layout) -> Iterator[dict[str, Any]]:
    first = list(islice(rows, ROWS_BEFORE_HEADER))
    if not first:
        return
    names = [["" if cell is None else str(cell) for cell in row] for row in first]
    start = 1 + next((number for number, row in enumerate(names) if names_text(row, layout)), 0)
    header = names[start - 1]
    if (layout.text_column or "").isdecimal():
        start, header = 0, [str(number + 1) for number in range(max(map(len, first)))]
    find_columns(tuple(header), layout)
    for row in chain(first[start:], rows):
        yield dict(zip(header, (*row, *[None] * len(header)), strict=False))


@contextmanager
def _damage_named(program: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"it is damaged, encrypted or no {program} file ({error})") from error
