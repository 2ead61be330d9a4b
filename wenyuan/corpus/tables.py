"""Documents from the rows of JSON Lines, CSV, TSV and Parquet files, read as streams."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import pyarrow as pa

from wenyuan.corpus.documents import Document, Layout, clean
from wenyuan.errors import InputError
from wenyuan.files import guess_encoding

_USUAL_NAMES = {
    "text": ("text", "content", "body", "正文", "内容", "內容", "文本", "title", "标题", "標題"),
    "label": ("label", "category", "class", "类别", "類別", "分类", "分類", "标签", "標籤"),
    "id": ("id", "编号", "編號"),
}
_HEAD_BYTES = 1 << 20
_DELIMITERS = ",\t;|，"
# A title and a few notes may stand above the header.
_ROWS_BEFORE_HEADER = 20


class Columns(NamedTuple):
    text: str
    label: str | None
    id: str | None


@lru_cache(maxsize=64)
def find_columns(names: tuple[str, ...], layout: Layout) -> Columns:
    plain = [name.strip().casefold() for name in names]
    found: list[str | None] = []
    for role, chosen in (("text", layout.text_column), ("label", layout.label_column), ("id", layout.id_column)):
        name = next((each for each in ([chosen.casefold()] if chosen else _USUAL_NAMES[role]) if each in plain), None)
        if name is None and (chosen or role == "text"):
            listed = ", ".join(repr(each[:20]) for each in names[:12])
            raise InputError(
                f"no column is named {chosen or role!r} (there are {listed}): choose one with --{role}-column"
            )
        if name and plain.count(name) > 1:
            raise InputError(f"two columns are named {name!r}: rename one")
        found.append(names[plain.index(name)] if name else None)
    return Columns(str(found[0]), found[1], found[2])


def _document(row: Mapping[str, Any], number: int, path: Path, layout: Layout) -> Document:
    columns = find_columns(tuple(row), layout)
    text, label, own_id = row[columns.text], row.get(columns.label or "\0"), row.get(columns.id or "\0")
    own_id = own_id.strip() if isinstance(own_id, str) else own_id
    identity = number if own_id in (None, "") else own_id if isinstance(own_id, str | int) else str(own_id)
    if isinstance(text, list | dict) or isinstance(label, list | dict):
        return Document(identity, "", None, str(path), "its text or label is a list or an object, not one value")
    if isinstance(label, float):
        label = None if label != label else f"{label:g}"
    label = ("" if label is None else clean(str(label))) or layout.label
    return Document(identity, "" if text is None else clean(str(text)), label, str(path))


def _head(path: Path) -> bytes:
    """The first whole lines of a file."""
    with path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    return head if len(head) < _HEAD_BYTES else head[: head.rfind(b"\n")].removesuffix(b"\0") or head


@contextmanager
def _opened(path: Path, layout: Layout) -> Iterator[TextIO]:
    encoding = layout.encoding or guess_encoding(_head(path))
    try:
        with path.open(encoding=encoding, newline="") as stream:
            if stream.read(1) != "\ufeff":
                stream.seek(0)
            yield stream
    except (UnicodeError, LookupError) as error:
        raise InputError(f"it cannot be read to its end as {encoding} ({error}): try --encoding") from None


def read_json(path: Path, layout: Layout) -> Iterator[Document]:
    """One object a line, or an array of objects."""
    with _opened(path, layout) as stream:
        start, is_array = stream.tell(), stream.read(1000).lstrip().startswith("[")
        stream.seek(start)
        lines: Iterable[tuple[int, Any]] = enumerate(_array(stream.read()) if is_array else stream, 1)
        rows = ((number, line) for number, line in lines if not isinstance(line, str) or line.strip(" \t\r\n\0\x1a"))
        for index, (number, line) in enumerate(rows):
            try:
                row = json.loads(line.strip("\0\ufeff"), strict=False) if isinstance(line, str) else line
                if not isinstance(row, dict):
                    raise InputError("it is not a JSON object")
                yield _document(row, index, path, layout)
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
    with _opened(path, layout) as stream:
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
                else:
                    yield _document(dict(zip(header, row + [""] * len(header), strict=False)), number, path, layout)
        except csv.Error as error:
            raise InputError(f"line {reader.line_num} has an unmatched quotation mark ({error})") from None


def _find_header(head: str, path: Path, layout: Layout) -> tuple[str, int, list[str]]:
    """The delimiter, how many rows come before the documents, and the columns' names."""
    usual = "\t" if path.suffix.lower() == ".tsv" else ","

    def rows(delimiter: str) -> list[list[str]]:
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
        return list(islice(reader, _ROWS_BEFORE_HEADER)) or [[]]

    if (layout.text_column or "").isdecimal():
        return usual, 0, [str(number + 1) for number in range(max(map(len, rows(usual))))]
    headers = [
        (delimiter, number + 1, row)
        for delimiter in (usual, *_DELIMITERS)
        for number, row in enumerate(rows(delimiter))
        if _names_text(row, layout)
    ]
    delimiter, skipped, header = min(
        headers, key=lambda each: (len(each[2]) < 2, each[1]), default=(usual, 1, rows(usual)[0])
    )
    return delimiter, skipped, header


def _names_text(row: Sequence[str], layout: Layout) -> bool:
    wanted = [layout.text_column.casefold()] if layout.text_column else _USUAL_NAMES["text"]
    return any(cell.strip().casefold() in wanted for cell in row)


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
        wanted = [name for name in find_columns(tuple(file.schema_arrow.names), layout) if name]
        rows = (row for batch in file.iter_batches(2000, columns=wanted) for row in batch.to_pylist())
        yield from (_document(row, number, path, layout) for number, row in enumerate(rows))
    except pa.ArrowInvalid as error:
        raise InputError(f"it cannot be read as Parquet ({error})") from None
