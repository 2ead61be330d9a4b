"""Reading any source of documents: files, folders, feeds and archives."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from wenyuan.archive.store import is_archive
from wenyuan.corpus import tables
from wenyuan.corpus.archived import archived_documents
from wenyuan.corpus.documents import Document, Layout, clean
from wenyuan.errors import InputError
from wenyuan.files import BAD_NAME, decode, has_text_name
from wenyuan.naming import natural_key
from wenyuan.web import is_address

MAX_TEXT_BYTES = 200 << 20
_TABLES = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), tables.read_json),
    **dict.fromkeys((".csv", ".tsv"), tables.read_delimited),
    ".parquet": tables.read_parquet,
}
_PAGES, _FEEDS = (".html", ".htm", ".shtml", ".xhtml"), (".rss", ".atom", ".xml")
_TEXTS = (".txt", ".text", ".md", "")
_CLUTTER = re.compile(r"^[.~]|^(Thumbs\.db|desktop\.ini|__MACOSX)$", re.I)
_ABOUT = re.compile(r"(README|LICEN[CS]E|COPYING|index\.tsv)", re.I)


def find_files(source: str | Path) -> Iterator[tuple[Path, str | None]]:
    """Each file of a source with its class: the name of the folder, directly inside the source, that holds it."""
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
            yield path, parts[0] if len(parts) > 1 else None


def read_documents(sources: Iterable[str | Path], layout: Layout = Layout()) -> Iterator[Document]:  # noqa: B008
    """Every document of the sources in order. What cannot be read comes as a document with an `error`."""
    for source in sources:
        if is_address(str(source)):
            from wenyuan.corpus.feeds import fetch_feed

            try:
                yield from fetch_feed(str(source), layout, {})[0]
            except InputError as error:
                yield Document(str(source), "", None, str(source), str(error))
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
        for document in _read_file(path, layout):
            yield document._replace(label=folder) if folder and not document.label else document
    except (InputError, OSError) as error:
        yield Document(str(path), "", None, str(path), getattr(error, "strerror", None) or str(error))


def _read_file(path: Path, layout: Layout) -> Iterator[Document]:
    suffix = path.suffix.lower()
    if suffix in _TABLES:
        yield from _TABLES[suffix](path, layout)
        return
    if suffix not in (*_PAGES, *_FEEDS, *_TEXTS):
        raise InputError(f"{suffix} files are not read: save it as text, HTML, CSV, JSON Lines or Parquet")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"it is past the limit of {MAX_TEXT_BYTES >> 20} MB for one document")
    if suffix in _FEEDS:
        from wenyuan.corpus.feeds import parse_feed

        yield from parse_feed(path.read_bytes(), str(path), layout)
        return
    text = decode(path.read_bytes(), layout.encoding)
    yield Document(str(path), clean(_page_text(text) if suffix in _PAGES else text), layout.label, str(path))


def _page_text(markup: str) -> str:
    import lxml.etree
    import lxml.html

    try:
        page = lxml.html.document_fromstring(markup.encode(), lxml.html.HTMLParser(encoding="utf-8"))
    except lxml.etree.ParserError:
        return ""
    for part in page.xpath("//script | //style | //nav | //footer | //aside | //noscript | //template"):
        part.drop_tree()
    for block in page.xpath("//title | //p | //div | //br | //li | //td | //h1 | //h2 | //h3 | //h4"):
        block.tail = "\n" + (block.tail or "")
    return page.text_content()
