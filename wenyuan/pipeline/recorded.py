"""Where an archive's books lie. This is all that planning holds of the pages of books other than the current one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from wenyuan.archive import catalogue
from wenyuan.archive.page_row import PageRow, relocated
from wenyuan.archive.store import Store
from wenyuan.records.errors import ArchiveError
from wenyuan.records.scan import ZIP_SUFFIXES, Scan

_SURVEYED = ("book", "origin", "status", "source", "source_size", "source_modified")


class _Contents(NamedTuple):
    """Sorted arrays for the whole archive. An id or a digest stands as a number."""

    ids: np.ndarray
    sizes: np.ndarray
    digests: np.ndarray  # of images and of files
    sections: np.ndarray  # for each digest, its place in `Recorded.filled`


class Recorded:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.damaged: dict[str, list[str]] = {}  # the tables of each section that has a damaged one
        self.filled: Counter[str] = Counter()  # the pages of each section
        self.sections: dict[str, list[str]] = defaultdict(list)  # of each book
        self.names: dict[str, str] = {}  # of the book at each origin
        self.removed: Counter[str] = Counter()  # the pages at each origin that the user has removed
        self._fingerprints: Counter[str] = Counter()
        self.has_members = False  # whether any page came from a ZIP
        self._moved: set[str] = set()  # the ids of pages that this run has moved
        self._rows = lru_cache(maxsize=8)(lambda section: catalogue.read_rows(store, section))
        for section in catalogue.sections(store):
            self._survey(section)

    def pages_of(self, book: str) -> list[PageRow]:
        """With those that were removed."""
        return [row for section in self.sections.get(book, ()) for row in self._rows(section) if row.book == book]

    def pages_with(self, digest: str) -> list[PageRow]:
        """Those whose image, or whose whole file, has this digest."""
        _, _, digests, sections = self._contents
        places = sections[digests.searchsorted(_number(digest)) : digests.searchsorted(_number(digest), "right")]
        rows = (row for place in np.unique(places) for row in self._rows(self._listed[place]))
        return [row for row in rows if digest in (row.image, row.source_sha256)]

    def has_size(self, size: int) -> bool:
        return _holds(self._contents.sizes, size)

    def has_id(self, page_id: str) -> bool:
        return page_id in self._moved or _holds(self._contents.ids, _number(page_id))

    def is_unchanged(self, origin: str, scans: Iterable[Scan]) -> bool:
        """Whether just these pages were read from an origin, with these sizes and times. No table is opened."""
        fingerprint = sum(hash((scan.source, scan.size, scan.modified, False)) for scan in scans)
        return origin in self.names and self._fingerprints[origin] == fingerprint

    def note_moves(self, before: Iterable[PageRow], after: Iterable[PageRow]) -> None:
        """Take in that these rows have been replaced by those."""
        self._rows.cache_clear()
        for row in after:
            self._moved.add(row.id)
            if row.section not in self.sections[row.book]:
                self.sections[row.book].append(row.section)
            self.names[row.origin] = row.book
        for book, origin in {(row.book, row.origin) for row in before}:
            self._fingerprints.pop(origin, None)
            left = self.pages_of(book)
            if self.names.get(origin) == book and all(row.origin != origin for row in left):
                del self.names[origin]
            if not left:
                self.sections.pop(book, None)

    @cached_property
    def _listed(self) -> list[str]:
        return list(self.filled)

    @cached_property
    def _contents(self) -> _Contents:
        """A run that meets no new file never needs these."""
        parts = [_Contents(*np.empty((4, 0), np.int64))]
        for place, section in enumerate(self._listed):
            table = self.store.read("pages", section, ["id", "source_size", "image", "source_sha256"])
            ids, sizes, images, files = (column.to_pylist() for column in table.columns)
            digests = [_number(digest) for digest in {*images, *files} if digest]
            numbers = (
                [_number(page_id) for page_id in ids if page_id],
                list(set(sizes)),
                digests,
                [place] * len(digests),
            )
            parts.append(_Contents(*(np.array(each, np.int64) for each in numbers)))
        whole = _Contents(*map(np.concatenate, zip(*parts, strict=True)))
        order = np.argsort(whole.digests)
        return _Contents(np.sort(whole.ids), np.unique(whole.sizes), whole.digests[order], whole.sections[order])

    def _survey(self, section: str) -> None:
        try:
            table = self.store.read("pages", section, _SURVEYED)
        except ArchiveError:
            self.damaged[section] = ["pages"]
            return
        if tables := catalogue.damaged_tables(self.store, section):
            self.damaged[section] = tables
        self.filled[section] = len(table)
        books, origins, statuses, *files = (column.to_numpy().tolist() for column in table.columns)
        have_failed = [status == "failed" for status in statuses]
        for origin, file in zip(origins, zip(*files, have_failed, strict=True), strict=True):
            self._fingerprints[origin] += hash(file)
        if "removed" in statuses:
            self.removed.update(origin for origin, status in zip(origins, statuses, strict=True) if status == "removed")
        for book, origin in dict.fromkeys(zip(books, origins, strict=True)):
            self.has_members |= PurePosixPath(origin).suffix.lower() in ZIP_SUFFIXES
            self.names[relocated(origin, self.store.path)] = book
            if section not in self.sections[book][-1:]:
                self.sections[book].append(section)


def _number(digits: str) -> int:
    return int(digits[:15], 16)


def _holds(ordered: np.ndarray, value: int) -> bool:
    return bool(value in ordered[ordered.searchsorted(value) :][:1])
