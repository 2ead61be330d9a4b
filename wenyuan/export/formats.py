"""Writing an archive's books in a chosen format."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from wenyuan.archive.reader import Archive, Reading
from wenyuan.errors import InputError
from wenyuan.export.alto import alto
from wenyuan.export.hocr import hocr
from wenyuan.export.page_xml import page_xml
from wenyuan.export.tei import tei
from wenyuan.export.text import page_text
from wenyuan.files import replacing

Format = Literal["txt", "page", "alto", "hocr", "tei", "pdf"]
_BOOK_FORMATS = {"hocr": (".hocr", hocr), "tei": (".xml", tei)}


class Exported(NamedTuple):
    pages: int
    failures: list[tuple[str, str]]  # scans that a PDF needed and could not open


def export(
    archive: Archive, format: Format, out: Path, books: Sequence[str] | None = None, mark_notes: bool = False
) -> Exported:
    """Write OUT/BOOK/PAGE.txt or .xml for each page, or OUT/BOOK.hocr, .xml or .pdf for each book."""
    page_formats: dict[str, tuple[str, Callable[[Reading], Iterable[str]]]] = {
        "txt": (".txt", lambda reading: [page_text(reading.page, mark_notes)]),
        "page": (".xml", page_xml),
        "alto": (".xml", alto),
    }
    if format not in (*page_formats, *_BOOK_FORMATS, "pdf"):
        raise InputError(f"no format is named {format!r}")
    books, failures = books or archive.books, []
    pages = sum(len(archive.page_names(book)) for book in books)
    for book in books:
        readings = archive.readings([book])
        if format in page_formats:
            suffix, write_page = page_formats[format]
            for reading in readings:
                _write(out / book / f"{reading.name}{suffix}", write_page(reading))
        elif format in _BOOK_FORMATS:
            suffix, write_book = _BOOK_FORMATS[format]
            _write(out / f"{book}{suffix}", write_book(book, readings))
        else:
            from wenyuan.export.pdf import write_pdf

            target = out / f"{book}.pdf"
            if target.exists() and target.resolve() == Path(
                archive.reading(book, archive.page_names(book)[0]).scan.source
            ):
                raise InputError(f"{target} is the book's own scan: export to another folder")
            with replacing(target) as partial, partial.open("wb") as stream:
                failures += write_pdf(stream, book, readings)
    return Exported(pages, failures)


def _write(path: Path, parts: Iterable[str]) -> None:
    with replacing(path, flush=False) as partial, partial.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(parts)
