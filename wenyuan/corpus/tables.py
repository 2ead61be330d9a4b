"""The rows of JSON Lines, CSV, TSV and Parquet files, read as streams."""

import csv
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa

from wenyuan.corpus.documents import Layout
from wenyuan.corpus.pieces import BadRow, JsonLine, Row
from wenyuan.corpus.rows import BAD_BYTES, find_columns, has_bad_bytes, names_columns, names_text
from wenyuan.io.files import decode, guess_encoding
from wenyuan.records.errors import InputError

_HEAD_BYTES = 1 << 20
_DELIMITERS = ",\t;|，"
# A title and a few notes may stand above the header.
ROWS_BEFORE_HEADER = 20


def _head(path: Path) -> bytes:
    """The first whole lines of a file."""
    with path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    return head if len(head) < _HEAD_BYTES else head[: head.rfind(b"\n")].removesuffix(b"\0") or head


def head_of(path: Path, layout: Layout) -> str:
    return decode(_head(path), layout.encoding, tolerant=True)


@contextmanager
def opened(path: Path, layout: Layout) -> Iterator[TextIO]:
    encoding = layout.encoding or guess_encoding(_head(path))
    try:
        with path.open(encoding=encoding, errors="surrogateescape", newline="") as stream:
            if stream.read(1) != "\ufeff":
                stream.seek(0)
            yield stream
    except (UnicodeError, LookupError) as error:
        raise InputError(f"it cannot be read to its end as {encoding} ({error}): try --encoding") from None


def json_rows(path: Path, layout: Layout) -> Iterator[Row]:
    """One object a line, or an array of objects."""
    with opened(path, layout) as stream:
        start = stream.tell()
        is_array = stream.read(1000).lstrip().startswith("[")
        stream.seek(start)
        lines = (json.dumps(each, ensure_ascii=False) for each in _array(stream.read())) if is_array else stream
        yield from (JsonLine(number, line) for number, line in enumerate(lines, 1) if line.strip(" \t\r\n\0\x1a"))


def _array(text: str) -> list[Any]:
    try:
        return json.loads(text, strict=False)
    except ValueError as error:
        raise InputError(f"it is not valid JSON ({error})") from None


def delimited_rows(path: Path, layout: Layout) -> Iterator[Row]:
    csv.field_size_limit(1 << 28)
    with opened(path, layout) as stream:
        start = stream.tell()
        head = stream.read(_HEAD_BYTES)
        stream.seek(start)
        if not head.strip():
            raise InputError("it is empty")
        delimiter, skipped, header = _find_header(head, path, layout)
        # Spreadsheets quote in TSV too; other programs leave quotation marks as plain text.
        quoting = csv.QUOTE_NONE if delimiter == "\t" and not _is_quoted(head, delimiter) else csv.QUOTE_MINIMAL
        reader = csv.reader(stream, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)  # type: ignore[arg-type]
        rows = (row for row in islice(reader, skipped, None) if "".join(row).strip(" \0\x1a") and row != header)
        text_field = header.index(find_columns(tuple(header), layout).text)
        try:
            for row in rows:
                if len(row) <= text_field or "".join(row[len(header) :]).strip():
                    cause = f"line {reader.line_num} has {len(row)} fields, not {len(header)}"
                    cause += f": quote text that holds {delimiter!r} or a line break"
                    yield BadRow(cause)
                elif has_bad_bytes("".join(row)):
                    yield BadRow(f"line {reader.line_num}: {BAD_BYTES}")
                else:
                    yield dict(zip(header, row + [""] * len(header), strict=False))
        except csv.Error as error:
            raise InputError(f"line {reader.line_num} has an unmatched quotation mark ({error})") from None


def _find_header(head: str, path: Path, layout: Layout) -> tuple[str, int, list[str]]:
    """The delimiter, how many rows come before the documents, and the columns' names."""
    usual = "\t" if path.suffix.lower() != ".csv" else ","

    def rows(delimiter: str) -> list[list[str]]:
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
        return list(islice(reader, ROWS_BEFORE_HEADER)) or [[]]

    if (layout.text_column or "").isdecimal():
        usual = next((each for each in (usual, *_DELIMITERS) if len(rows(each)[0]) > 1), usual)
        has_header = names_columns(rows(usual)[0], Layout())
        return usual, int(has_header), [str(number + 1) for number in range(max(map(len, rows(usual))))]
    headers = [
        (delimiter, number + 1, row)
        for delimiter in (usual, *_DELIMITERS)
        for number, row in enumerate(rows(delimiter))
        if names_text(row, layout)
    ]
    delimiter, skipped, header = min(
        headers, key=lambda each: (len(each[2]) < 2, each[1]), default=(usual, 1, rows(usual)[0])
    )
    return delimiter, skipped, header


def _is_quoted(head: str, delimiter: str) -> bool:
    try:
        list(csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, strict=True))
    except csv.Error as error:
        return len(head) == _HEAD_BYTES and "end of data" in str(error)
    return True


def parquet_rows(path: Path, layout: Layout) -> Iterator[Row]:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
        columns = find_columns(tuple(file.schema_arrow.names), layout)
        # Of the other columns, those of pictures or vectors are left.
        plain = (each for each in file.schema_arrow if not pa.types.is_nested(each.type) and each.type != pa.binary())
        wanted = list(dict.fromkeys([*filter(None, columns), *(each.name for each in plain)]))
        yield from (row for batch in file.iter_batches(2000, columns=wanted) for row in batch.to_pylist())
    except pa.ArrowInvalid as error:
        raise InputError(f"it cannot be read as Parquet ({error})") from None
