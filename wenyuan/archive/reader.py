"""Reading an archive: as DataFrames, or page by page."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from wenyuan.archive import catalogue, corrections, rows
from wenyuan.archive.schemas import TABLES
from wenyuan.archive.section import Section
from wenyuan.archive.store import Store
from wenyuan.errors import ArchiveError, InputError
from wenyuan.records import Page
from wenyuan.scans.order import natural_key
from wenyuan.scans.scan import Scan

if TYPE_CHECKING:
    import pandas as pd
    from PIL.Image import Image

_LISTED = ("book", "page", "status", "source", "member", "frame", "source_size", "source_modified")


class Reading(NamedTuple):
    book: str
    name: str
    number: int  # its place in the book, from 1
    scan: Scan
    page: Page


class Archive:
    """An archive, opened for reading. It may be read while a run writes to it."""

    def __init__(self, path: str | Path) -> None:
        self.store = Store(path)
        self._section = lru_cache(maxsize=4)(lambda name: Section.load(self.store, name, tables=["glyphs"]))

    @cached_property
    def _listing(self) -> dict[str, dict[str, rows.Row]]:
        pages, damaged = catalogue.read_catalogue(self.store, _LISTED)
        for section in (name for name, tables in damaged.items() if "pages" in tables):
            raise ArchiveError(f"{self.store.file('pages', section)} is damaged: digitize its sources again")
        books: dict[str, dict[str, rows.Row]] = {}
        for row in sorted(pages.to_pylist(), key=lambda row: rows.scan_of(row).order):
            if row["status"] == "done":
                book = books.setdefault(row["book"], {})
                book[row["page"]] = {"section": row["section"], "number": len(book) + 1}
        return {book: books[book] for book in sorted(books, key=natural_key)}

    @property
    def books(self) -> list[str]:
        return list(self._listing)

    def page_names(self, book: str) -> list[str]:
        """The pages of a book that were read, in order."""
        if book not in self._listing:
            raise InputError(f"the archive has no book named {book}: `wenyuan status` lists them")
        return list(self._listing[book])

    @cached_property
    def _edits(self) -> dict[rows.Key, list[corrections.Edit]]:
        return corrections.Log(self.store.path).by_page()

    def section_of(self, book: str, name: str) -> str:
        return self._listing[book][name]["section"]

    def reading(self, book: str, name: str) -> Reading:
        """A page, with its corrections applied."""
        if name not in self._listing.get(book, ()):
            raise InputError(f"the archive has no page {name} in a book named {book}")
        listed = self._listing[book][name]
        section = self._section(listed["section"])
        row = section.pages[book, name]
        page = rows.to_page(row, section.glyphs.get((book, name)))
        return Reading(
            book,
            name,
            listed["number"],
            rows.scan_of(row),
            corrections.corrected(page, self._edits.get((book, name), ())),
        )

    def readings(self, books: Sequence[str] | None = None) -> Iterator[Reading]:
        """Every page in order, with only a few sections in memory."""
        for book in books or self.books:
            for name in self.page_names(book):
                yield self.reading(book, name)

    def show(self, book: str, name: str) -> "Image":
        """A page's scan with its reading drawn on it."""
        from wenyuan.export.overlay import draw_overlay
        from wenyuan.scans.images import load_scan

        reading = self.reading(book, name)
        return draw_overlay(load_scan(reading.scan), reading.page)

    def status(self) -> dict[str, Any]:
        return catalogue.status(self.store)

    def table(self, name: str) -> "pd.DataFrame":
        """A whole table as the model read it, without corrections: `pages`, `glyphs`, `features` or `documents`."""
        parts = [self.store.read(name, part) for part in self.store.parts(name)]
        if not parts and name not in TABLES:
            raise InputError(f"the archive has no table named {name}")
        return pa.concat_tables(parts or [TABLES[name].empty_table()]).to_pandas()
