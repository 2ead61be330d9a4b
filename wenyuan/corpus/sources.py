"""Reading any source of documents: files, folders, feeds and archives."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from wenyuan.archive.store import is_archive
from wenyuan.corpus import dumps, office, tables
from wenyuan.corpus.archived import archived_documents
from wenyuan.corpus.documents import Document, Layout, clean
from wenyuan.corpus.markup import page_text
from wenyuan.io.credentials import shown_address
from wenyuan.io.files import BAD_NAME, decode, has_text_name
from wenyuan.io.web import is_address
from wenyuan.records.errors import InputError
from wenyuan.records.naming import natural_key

MAX_TEXT_BYTES = 200 << 20
_READERS: dict[str, dumps.Reader] = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), tables.read_json),
    **dict.fromkeys((".csv", ".tsv"), tables.read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm"), office.read_workbook),
    ".parquet": tables.read_parquet,
    ".docx": office.read_word,
}
_PAGES, _FEEDS = (".html", ".htm", ".shtml", ".xhtml"), (".rss", ".atom", ".xml")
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
    for source in sources:
        if is_address(str(source)):
            from wenyuan.corpus.feeds import fetch_feed

            try:
                yield from fetch_feed(str(source), layout, {})[0]
            except InputError as error:
                yield Document(shown_address(str(source)), "", None, shown_address(str(source)), str(error))
        elif is_archive(Path(source)):
            yield from archived_documents(Path(source), layout)
        else:
            for path, folder in find_files(source):
                yield from read_file(path, layout, folder)


def read_file(path: Path, layout: Layout, folder: str | None = None) -> Iterator[Document]:
    if not has_text_name(path):
        yield Document(ascii(str(path)), "", None, ascii(str(path)), BAD_NAME)
        return
    try:
        for document in _read_file(path, layout, folder is not None):
            yield document._replace(label=folder) if folder and not document.label else document
    except (InputError, OSError) as error:
        yield Document(str(path), "", None, str(path), getattr(error, "strerror", None) or str(error))


def _read_file(path: Path, layout: Layout, is_labelled: bool) -> Iterator[Document]:
    suffix, size = path.suffix.lower(), path.stat().st_size
    may_be_dump = suffix in _DUMPS and not layout.text_column and size
    if reader := (dumps.dump_reader(path, layout, is_labelled) if may_be_dump else None) or _READERS.get(suffix):
        yield from reader(path, layout)
    elif suffix in _FEEDS:
        from wenyuan.corpus.feeds import read_feed

        yield from read_feed(path, layout)
    elif suffix not in (*_PAGES, *_TEXTS):
        raise InputError(f"{suffix} files are not read: save it as text, HTML, Word, Excel, CSV, JSON Lines or Parquet")
    elif size > MAX_TEXT_BYTES:
        raise InputError(f"it is past the limit of {MAX_TEXT_BYTES >> 20} MB for one document")
    else:
        text = decode(path.read_bytes(), layout.encoding, tolerant=True)
        yield Document(str(path), clean(page_text(text) if suffix in _PAGES else text), layout.label, str(path))
