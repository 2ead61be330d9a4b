"""The rows of Excel files, and the text of Word files."""

import io
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from wenyuan.corpus.documents import Layout
from wenyuan.corpus.pieces import BadRow, Row
from wenyuan.corpus.rows import find_columns, names_text
from wenyuan.corpus.tables import ROWS_BEFORE_HEADER
from wenyuan.records.errors import InputError

# Ruby, what was deleted or moved away, and the copy of a text box that is kept for older programs.
_UNREAD_IN_WORD = "{*}rt", "{*}del", "{*}moveFrom", "{*}Fallback", "{*}pPr"
_SIGNS_IN_WORD = {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}


def workbook_rows(path: Path, layout: Layout) -> Iterator[Row]:
    """Of every sheet that holds anything."""
    import openpyxl

    with _damage_named("Excel"), closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Many programs state them wrongly.
            try:
                yield from _records((each for each in sheet.values if any(cell is not None for cell in each)), layout)
            except InputError as error:
                yield BadRow(f"sheet {sheet.title}: {error}")


def word_text(content: bytes) -> str:
    import docx
    from lxml import etree

    with _damage_named("Word"):
        body = docx.Document(io.BytesIO(content)).element.body
    etree.strip_elements(body, *_UNREAD_IN_WORD)
    parts = []
    for event, element in etree.iterwalk(body, events=("start", "end"), tag="{*}*"):
        name = etree.QName(element).localname
        if event == "start" or name == "p":
            parts.append((element.text or "") if name == "t" else _SIGNS_IN_WORD.get(name, ""))
    return "".join(parts)


def _records(rows: Iterator[tuple], layout: Layout) -> Iterator[dict[str, Any]]:
    first = list(islice(rows, ROWS_BEFORE_HEADER))
    if not first:
        return
    names = [["" if cell is None else str(cell) for cell in row] for row in first]
    start = 1 + next((number for number, row in enumerate(names) if names_text(row, layout)), 0)
    header = names[start - 1]
    if (layout.text_column or "").isdecimal():
        start = 0
        header = [str(number + 1) for number in range(max(map(len, first)))]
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
