"""Reading any source of documents: files, folders, feeds and archives."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from wenyuan.archive.store import is_archive
from wenyuan.corpus import dumps, office, tables
from wenyuan.corpus.archived import archived_documents
from wenyuan.corpus.cleaning import clean_file, tidy
from wenyuan.corpus.documents import Document, Layout, in_shards
from wenyuan.corpus.markup import page_text
from wenyuan.corpus.pieces import Piece, Table, Understanding, ready, table_pieces
from wenyuan.io.credentials import shown_address
from wenyuan.io.files import BAD_NAME, decode, has_text_name
from wenyuan.io.web import is_address
from wenyuan.records.errors import InputError
from wenyuan.records.naming import natural_key

MAX_TEXT_BYTES = 200 << 20
_TABLES = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), ("JSON", tables.json_rows)),
    **dict.fromkeys((".xlsx", ".xlsm"), ("Excel", office.workbook_rows)),
    ".csv": ("CSV", tables.delimited_rows),
    ".tsv": ("TSV", tables.delimited_rows),
    ".parquet": ("Parquet", tables.parquet_rows),
}
_PAGES = (".html", ".htm", ".shtml", ".xhtml")
_FEEDS = (".rss", ".atom", ".xml")
_TEXTS = (".txt", ".text", ".md", "")
_DUMPS = (*_TEXTS, ".xml", ".tsv", ".dat", ".train", ".valid", ".dev", ".test")
# Folders that divide a data set, and are no classes.
_SPLIT = re.compile(
    r"(train(ing)?|test(ing)?|dev|val|valid(ation)?)([-_ ]?(set|data))?|(训练|訓練|测试|測試|验证|驗證)集?", re.I
)
_CLUTTER = re.compile(r"^[.~]|^(Thumbs\.db|desktop\.ini|__MACOSX)$", re.I)
_ABOUT = re.compile(r"(README|LICEN[CS]E|COPYING|index\.tsv)", re.I)


def find_files(source: str | Path) -> Iterator[tuple[Path, str | None]]:
    """Each file of a source with its class: the first folder within the source that is no `train` or `test`."""
    root = Path(source)
    if not root.exists():
        raise InputError(f"{source} does not exist")
    if not root.is_dir():
        yield root, None
        return
    for path in sorted(root.rglob("*"), key=lambda each: natural_key(str(each))):
        parts = path.relative_to(root).parts
        if (
            not path.is_dir()
            and not any(map(_CLUTTER.search, parts))
            and not (len(parts) == 1 and _ABOUT.match(path.name))
        ):
            yield path, next((part for part in parts[:-1] if not _SPLIT.fullmatch(part)), None)


def read_documents(sources: Iterable[str | Path], layout: Layout = Layout()) -> Iterator[Document]:  # noqa: B008
    """Every document of the sources in order. What cannot be read comes as a document with an `error`."""
    return (document for pieces in _each_source(sources, layout) for piece in pieces for document in piece.documents())


def first_pieces(sources: Iterable[str | Path], layout: Layout) -> Iterator[Piece]:
    """Of each file, feed and archive."""
    return (piece for pieces in _each_source(sources, layout) for piece in islice(pieces, 1))


def _each_source(sources: Iterable[str | Path], layout: Layout) -> Iterator[Iterable[Piece]]:
    for source in sources:
        if is_address(str(source)):
            yield feed_piece(str(source), layout, {})[:1]
        elif is_archive(Path(source)):
            yield archive_pieces(Path(source), layout)
        else:
            yield from (file_pieces(path, layout, folder) for path, folder in find_files(source))


def feed_piece(address: str, layout: Layout, seen: dict[str, str], timeout: float = 30) -> tuple[Piece, dict[str, str]]:
    """The entries of a feed that has changed since it was `seen`, and what to send as that next time."""
    from wenyuan.corpus.feeds import fetch_feed

    name = shown_address(address)
    try:
        entries, seen = fetch_feed(address, layout, seen, timeout)
    except InputError as error:
        return _failed(name, str(error), layout), seen
    return ready(entries, Understanding(name, "feed", layout)), seen


def archive_pieces(path: Path, layout: Layout) -> Iterator[Piece]:
    understood = Understanding(str(path), "archive", layout)
    return (ready(shard, understood) for shard in in_shards(archived_documents(path, layout)))


def file_pieces(path: Path, layout: Layout, folder: str | None = None) -> Iterator[Piece]:
    """`folder` is the label of its documents that have none."""
    if not has_text_name(path):
        yield _failed(ascii(str(path)), BAD_NAME, layout)
        return
    try:
        yield from _file_pieces(path, replace(layout, label=folder or layout.label), folder is not None)
    except (InputError, OSError) as error:
        yield _failed(str(path), getattr(error, "strerror", None) or str(error), layout)


def _failed(source: str, cause: str, layout: Layout) -> Piece:
    return ready([Document(source, "", None, source, cause)], Understanding(source, "unreadable", layout))


def _file_pieces(path: Path, layout: Layout, is_labelled: bool) -> Iterator[Piece]:
    suffix = path.suffix.lower()
    size = path.stat().st_size
    table = dumps.find_dump(path, layout, is_labelled) if suffix in _DUMPS and size else None
    if not table and suffix in _TABLES:
        format, rows = _TABLES[suffix]
        table = Table(format, partial(rows, path, layout))
    if table:
        yield from table_pieces(table, str(path), layout)
    elif suffix in _FEEDS:
        from wenyuan.corpus.feeds import read_feed

        yield ready(read_feed(path, layout), Understanding(str(path), "feed", layout))
    elif suffix not in (*_PAGES, *_TEXTS, ".docx"):
        raise InputError(f"{suffix} files are not read: save it as text, HTML, Word, Excel, CSV, JSON Lines or Parquet")
    elif size > MAX_TEXT_BYTES:
        raise InputError(f"it is past the limit of {MAX_TEXT_BYTES >> 20} MB for one document")
    else:
        format = "Word" if suffix == ".docx" else "HTML" if suffix in _PAGES else "text"
        yield Piece(Understanding(str(path), format, layout), _whole_document, [path.read_bytes()], size // 2)


def _whole_document(content: bytes, _: int, understood: Understanding) -> Document:
    source, format, layout, _columns = understood
    if format == "Word":
        text = tidy(office.word_text(content))
    elif format == "HTML":
        text = tidy(page_text(decode(content, layout.encoding, tolerant=True)))
    else:
        text = clean_file(decode(content, layout.encoding, tolerant=True))
    return Document(source, text, layout.label, source)
