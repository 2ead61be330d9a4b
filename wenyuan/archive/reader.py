"""Reading an archive: as DataFrames, or page by page."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from wenyuan.archive import catalogue, corrections, rows
from wenyuan.archive.applying import corrected
from wenyuan.archive.edits import Edit
from wenyuan.archive.page_row import PageRow
from wenyuan.archive.rescans import ScanHistory, in_force
from wenyuan.archive.schemas import TABLES
from wenyuan.archive.section import Section
from wenyuan.archive.store import Store
from wenyuan.records.errors import InputError
from wenyuan.records.naming import natural_key
from wenyuan.records.page import Page
from wenyuan.records.scan import Scan

if TYPE_CHECKING:
    import pandas as pd

_LISTED = ("book", "page", "status", "source", "member", "frame", "source_size", "source_modified", "section", "origin")


class Reading(NamedTuple):
    book: str
    name: str
    number: int  # its place in the book, from 1
    scan: Scan
    page: Page
    id: str = ""  # the page's, which outlasts its name

    @property
    def is_gap(self) -> bool:
        return self.number == 0


class Listed(NamedTuple):
    section: str
    number: int  # 0 for a page that failed
    origin: str


class Archive:
    """An archive, opened for reading. It may be read while a run writes to it."""

    def __init__(self, path: str | Path) -> None:
        self.store = Store(path)
        self._section = lru_cache(maxsize=4)(lambda name: Section.load(self.store, name, tables=["glyphs"]))

    @cached_property
    def _listing(self) -> dict[str, dict[str, Listed]]:
        pages = [
            row for name in catalogue.sections(self.store) for row in catalogue.read_pages(self.store, name, _LISTED)
        ]
        books: dict[str, dict[str, Listed]] = {}
        counts = Counter[str]()
        for row in sorted(pages, key=lambda row: row.scan.order):
            counts[row.book] += row.status == "done"
            number = counts[row.book] if row.status == "done" else 0
            books.setdefault(row.book, {})[row.page] = Listed(row.section, number, row.origin)
        return {book: books[book] for book in sorted(books, key=natural_key) if counts[book]}

    @property
    def books(self) -> list[str]:
        return list(self._listing)

    def page_names(self, book: str, failed: bool = False) -> list[str]:
        """The pages of a book that were read, in order; or with those that `failed` too."""
        if book not in self._listing:
            raise InputError(f"the archive has no book named {book}: `wenyuan status` lists them")
        return [name for name, listed in self._listing[book].items() if listed.number or failed]

    def failures(self, book: str) -> list[PageRow]:
        """The rows of a book's pages that could not be read."""
        failed = {name: listed.section for name, listed in self._listing[book].items() if not listed.number}
        recorded = (row for name in dict.fromkeys(failed.values()) for row in catalogue.read_pages(self.store, name))
        return [row for row in recorded if row.book == book and row.page in failed]

    def origin_of(self, book: str) -> str:
        """The folder or file from which a book was last read."""
        return list(self._listing[book].values())[-1].origin

    @cached_property
    def _edits(self) -> dict[str, list[tuple[str, Edit]]]:
        return corrections.Log(self.store.path).by_page()

    def edits_of(self, page_id: str) -> list[tuple[str, Edit]]:
        return self._edits.get(page_id, [])

    def section_of(self, book: str, name: str) -> str:
        return self._listing[book][name].section

    def reading(self, book: str, name: str) -> Reading:
        """A page, with its corrections applied."""
        if name not in self._listing.get(book, ()) or not self._listing[book][name].number:
            raise InputError(f"the archive has no page {name} in a book named {book}")
        listed = self._listing[book][name]
        section = self._section(listed.section)
        row = section.pages[book, name]
        page = rows.to_page(row, section.glyphs.get((book, name)))
        edits = in_force(self.edits_of(row.id), ScanHistory.of(row))
        return Reading(book, name, listed.number, row.scan, corrected(page, edits), row.id)

    def readings(self, books: Sequence[str] | None = None) -> Iterator[Reading]:
        """Every page in order, with only a few sections in memory."""
        for book in books or self.books:
            for name in self.page_names(book):
                yield self.reading(book, name)

    def readings_and_gaps(self, book: str) -> Iterator[Reading]:
        """A book's pages in order, with an empty one, whose number is 0, for each that could not be read."""
        failed = {row.page: row for row in self.failures(book)}
        for name in self.page_names(book, failed=True):
            row = failed.get(name)
            yield Reading(book, name, 0, row.scan, rows.to_page(row, None), row.id) if row else self.reading(book, name)

    def status(self) -> dict[str, Any]:
        return catalogue.status(self.store)

    def table(self, name: str) -> "pd.DataFrame":
        """A whole table as the model read it, without corrections: `pages`, `glyphs`, `features` or `documents`."""
        parts = [self.store.read(name, part) for part in self.store.parts(name)]
        if not parts and name not in TABLES:
            raise InputError(f"the archive has no table named {name}")
        table = pa.concat_tables(parts or [TABLES[name].empty_table()]).to_pandas()
        return table[table.status != "removed"].reset_index(drop=True) if name == "pages" else table
