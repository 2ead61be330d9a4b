"""A source in pieces, each of which any worker can turn into documents, and how the source was understood."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, NamedTuple

from wenyuan.corpus import dates
from wenyuan.corpus.documents import Document, Layout, in_batches
from wenyuan.corpus.rows import BAD_BYTES, Columns, check_text_column, find_columns, has_bad_bytes, row_document
from wenyuan.records.errors import InputError

_SAMPLED_ROWS = 200
_PIECE_CHARACTERS = 250_000
# Beside its characters, a row costs as much as so many.
_ROW_COST = 40


class JsonLine(NamedTuple):
    number: int
    text: str


class BadRow(NamedTuple):
    cause: str


Row = Mapping[str, Any] | JsonLine | BadRow


class Table(NamedTuple):
    format: str
    rows: Callable[[], Iterator[Row]]  # from the first, each time that it is called


class Understanding(NamedTuple):
    source: str
    format: str
    layout: Layout
    columns: Columns | None = None

    def described(self) -> dict[str, str]:
        """As a run tells it."""
        columns = dict(zip(Columns._fields, self.columns or [None] * len(Columns._fields), strict=True))
        if columns["date"] and self.layout.date_order:
            columns["date"] = f"{columns['date']} ({self.layout.date_order})"
        return {"format": self.format} | {role: name or "" for role, name in columns.items()}


@dataclass
class Understood:
    """How some sources were understood. Those that were understood alike are counted together."""

    ways: dict[tuple, dict[str, Any]] = field(default_factory=dict)

    def note(self, understood: Understanding) -> None:
        described = understood.described()
        way = self.ways.setdefault(tuple(described.values()), {"source": understood.source, "others": -1} | described)
        way["others"] += 1

    def rows(self) -> list[dict[str, Any]]:
        return [way for way in self.ways.values() if way["format"] != "unreadable"]


class Piece(NamedTuple):
    understood: Understanding
    convert: Callable[[Any, int, Understanding], Document]  # takes an item and its number
    items: Sequence[Any]
    size: int = 0  # in characters
    first: int = 0

    def documents(self) -> Iterator[Document]:
        """What cannot be read comes as a document with an `error`."""
        source = self.understood.source
        for number, item in enumerate(self.items, self.first):
            try:
                yield self.convert(item, number, self.understood)
            except InputError as error:
                yield Document(source if isinstance(item, bytes) else number, "", None, source, str(error))


def ready(documents: Sequence[Document], understood: Understanding) -> Piece:
    return Piece(understood, _itself, documents, sum(len(each.text) + _ROW_COST for each in documents))


def table_pieces(table: Table, source: str, layout: Layout) -> Iterator[Piece]:
    """Raises an InputError, before any piece, if the table can be read in two ways."""
    rows = table.rows()
    first = list(islice(rows, _SAMPLED_ROWS))
    understood = _understood(table, list(_readable(first)), Understanding(source, table.format, layout))
    count = 0
    for batch in in_batches(chain(first, rows), _size, _PIECE_CHARACTERS):
        yield Piece(understood, _row_document, batch, sum(map(_size, batch)), count)
        count += len(batch)


def _understood(table: Table, sample: Sequence[Mapping[str, Any]], unseen: Understanding) -> Understanding:
    if not sample:
        return unseen
    layout = unseen.layout
    columns = find_columns(tuple(dict.fromkeys(name for row in sample for name in row)), layout)
    check_text_column(sample, columns, layout)
    column = columns.date
    if (
        column
        and layout.needs_dates
        and not layout.date_order
        and any(dates.ends_with_year(row.get(column)) for row in sample)
    ):
        layout = replace(layout, date_order=dates.order_of(row.get(column) for row in _readable(table.rows())))
    return unseen._replace(layout=layout, columns=columns)


def _readable(rows: Iterator[Row] | Sequence[Row]) -> Iterator[Mapping[str, Any]]:
    for row in rows:
        try:
            yield _fields(row)
        except InputError:
            continue


def _fields(row: Row) -> Mapping[str, Any]:
    if isinstance(row, BadRow):
        raise InputError(row.cause)
    if not isinstance(row, JsonLine):
        return row
    if has_bad_bytes(row.text):
        raise InputError(f"line {row.number}: {BAD_BYTES}")
    try:
        fields = json.loads(row.text.strip("\0\ufeff"), strict=False)
    except ValueError as error:
        raise InputError(f"line {row.number}: it is not valid JSON ({error})") from None
    if not isinstance(fields, dict):
        raise InputError(f"line {row.number}: it is not a JSON object")
    return fields


def _row_document(row: Row, number: int, understood: Understanding) -> Document:
    return row_document(_fields(row), number, understood.source, understood.layout)


def _itself(document: Document, *_: Any) -> Document:
    return document


def _size(row: Row) -> int:
    if isinstance(row, JsonLine):
        return _ROW_COST + len(row.text)
    return _ROW_COST + (
        0 if isinstance(row, BadRow) else sum(len(each) for each in row.values() if isinstance(each, str))
    )
