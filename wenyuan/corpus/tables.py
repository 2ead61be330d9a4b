"""Documents from the rows of JSON Lines, CSV, TSV and Parquet files, read as streams."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa

from wenyuan.corpus.documents import Document, Layout
from wenyuan.corpus.rows import BAD_BYTES, find_columns, has_bad_bytes, names_text, row_document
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


def read_json(path: Path, layout: Layout) -> Iterator[Document]:
    """One object a line, or an array of objects."""
    with opened(path, layout) as stream:
        start, is_array = stream.tell(), stream.read(1000).lstrip().startswith("[")
        stream.seek(start)
        lines: Iterable[tuple[int, Any]] = enumerate(_array(stream.read()) if is_array else stream, 1)
        rows = ((number, line) for number, line in lines if not isinstance(line, str) or line.strip(" \t\r\n\0\x1a"))
        for index, (number, line) in enumerate(rows):
            try:
                if has_bad_bytes(str(line)):
                    raise InputError(BAD_BYTES)
                row = json.loads(line.strip("\0\ufeff"), strict=False) if isinstance(line, str) else line
                if not isinstance(row, dict):
                    raise InputError("it is not a JSON object")
                yield row_document(row, index, path, layout)
            except (ValueError, InputError) as error:
                cause = f"it is not valid JSON ({error})" if isinstance(error, ValueError) else error
                yield Document(index, "", None, str(path), f"line {number}: {cause}")


def _array(text: str) -> list[Any]:
    try:
        return json.loads(text, strict=False)
    except ValueError as error:
        raise InputError(f"it is not valid JSON ({error})") from None


def read_delimited(path: Path, layout: Layout) -> Iterator[Document]:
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
            for number, row in enumerate(rows):
                if len(row) <= text_field or "".join(row[len(header) :]).strip():
                    cause = f"line {reader.line_num} has {len(row)} fields, not {len(header)}"
                    cause += f": quote text that holds {delimiter!r} or a line break"
                    yield Document(number, "", None, str(path), cause)
                elif has_bad_bytes("".join(row)):
                    yield Document(number, "", None, str(path), f"line {reader.line_num}: {BAD_BYTES}")
                else:
                    yield row_document(dict(zip(header, row + [""] * len(header), strict=False)), number, path, layout)
        except csv.Error as error:
            raise InputError(f"line {reader.line_num} has an unmatched quotation mark ({error})") from None


def _find_header(head: str, path: Path, layout: Layout) -> tuple[str, int, list[str]]:
    """The delimiter, how many rows come before the documents, and the columns' names."""
    usual = "\t" if path.suffix.lower() == ".tsv" else ","

    def rows(delimiter: str) -> list[list[str]]:
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
        return list(islice(reader, ROWS_BEFORE_HEADER)) or [[]]

    if (layout.text_column or "").isdecimal():
        return usual, 0, [str(number + 1) for number in range(max(map(len, rows(usual))))]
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


def read_parquet(path: Path, layout: Layout) -> Iterator[Document]:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
        columns = find_columns(tuple(file.schema_arrow.names), layout)
        # Of the other columns, those of pictures or vectors are left.
        plain = (each for each in file.schema_arrow if not pa.types.is_nested(each.type) and each.type != pa.binary())
        wanted = list(dict.fromkeys([*filter(None, columns), *(each.name for each in plain)]))
        rows = (row for batch in file.iter_batches(2000, columns=wanted) for row in batch.to_pylist())
        yield from (row_document(row, number, path, layout) for number, row in enumerate(rows))
    except pa.ArrowInvalid as error:
        raise InputError(f"it cannot be read as Parquet ({error})") from None
