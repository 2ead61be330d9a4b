"""Writing an archive's books in a chosen format."""

import hashlib
from collections.abc import Callable, Sequence
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from wenyuan.archive.catalogue import all_pages
from wenyuan.archive.reader import Archive
from wenyuan.edition.book import Edition, Punctuation
from wenyuan.export.delivery import Delivery, Format, Options
from wenyuan.export.destination import Destination, name_of
from wenyuan.io.outputs import OutputFolder
from wenyuan.records.errors import InputError


class _Writer(NamedTuple):
    module: str  # which has a function `write`. Some are slow to import.
    suffix: str
    is_one_file: bool = False
    is_edition: bool = False  # whether it can be punctuated, and hold the main text or the notes alone
    punctuated: bool = False  # by default


_WRITERS: dict[Format, _Writer] = {
    "txt": _Writer("text", ".txt", is_edition=True),
    "mandoku": _Writer("mandoku", ".txt", is_edition=True),
    "html": _Writer("reading_edition", ".html", is_one_file=True, is_edition=True, punctuated=True),
    "docx": _Writer("word", ".docx", is_one_file=True, is_edition=True, punctuated=True),
    "tei": _Writer("tei", ".xml", is_one_file=True, is_edition=True),
    "parquet": _Writer("glyph_table", ".parquet", is_one_file=True, is_edition=True),
    "xlsx": _Writer("workbook", ".xlsx", is_one_file=True),
    "page": _Writer("page_xml", ".xml"),
    "alto": _Writer("alto", ".xml"),
    "hocr": _Writer("hocr", ".hocr", is_one_file=True),
    "pdf": _Writer("pdf", ".pdf", is_one_file=True),
    "iiif": _Writer("iiif", ".json"),
    "mets": _Writer("mets", ".xml"),
}
_PUNCTUATION: dict[bool | None, Punctuation] = {True: "automatic", None: "checked", False: "none"}
_USUAL = Options()


class Exported(NamedTuple):
    pages: int
    failures: list[tuple[str, str]]  # pages that were never read, and scans that were needed and could not be opened


def export(
    archive: Archive, format: Format, out: str | Path, books: Sequence[str] | None = None, options: Options = _USUAL
) -> Exported:
    """docs/editions.md says which files each format writes. A book's files are all written, or none is."""
    if format not in _WRITERS:
        raise InputError(f"no format is named {format!r}")
    writer = _WRITERS[format]
    books = books or archive.books
    if not writer.is_edition and (options.punctuated or options.layers != "both"):
        raise InputError(f"{format} holds the page as it is: it takes neither --punctuation nor --text")
    punctuation = _PUNCTUATION[options.punctuated if options.punctuated is not None else writer.punctuated or None]
    has_images = options.images or format in ("html", "iiif", "mets")
    suffixes = (writer.suffix, ".jpg", ".png") if has_images else (writer.suffix,)
    folder = OutputFolder(out, _sources(archive, suffixes))
    for book in books:
        Edition(archive, book).record  # noqa: B018 - a wrong book.toml raises
        if writer.is_one_file and not options.by_page:
            folder.check(name_of(book, writer.suffix))
    write: Callable[[Delivery], None] = import_module(f"wenyuan.export.{writer.module}").write
    failures = [
        (f"{book} {row.page}", f"it is a gap in the export: {row.error}")
        for book in books
        for row in archive.failures(book)
    ]
    # Several archives and formats may share a folder.
    kind = f"{hashlib.sha256(bytes(archive.store.path)).hexdigest()[:8]} {format} "
    for book in books:
        with folder.staging(kind + book) as scratch:
            write(
                Delivery(Edition(archive, book, options.layers, punctuation), Destination(scratch), options, failures)
            )
    present = {kind + book for book in archive.books}
    folder.remove(lambda file: file.job.startswith(kind) and file.job not in present)
    folder.compact()
    return Exported(sum(len(archive.page_names(book)) for book in books), failures)


def _sources(archive: Archive, suffixes: tuple[str, ...]) -> set[str]:
    """The archive's scans and texts whose names end so."""
    store = archive.store
    scans = (row.source for row in all_pages(store, ["book", "page", "source"]))
    texts = store.read("sources", "sources")["source"].to_pylist() if store.parts("sources") else []
    return {source for source in chain(scans, texts) if source.lower().endswith(suffixes)}
