"""Sharing out the work, and how far it has come."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from wenyuan.archive.corrections import Entry
from wenyuan.records.errors import InputError
from wenyuan.review.requests import Author, Claim, StaleError
from wenyuan.search import journal
from wenyuan.search.index import Index
from wenyuan.search.rankings import Stretch, most_doubtful

# The first few doubts that someone is offered are offered to nobody else for this many seconds.
_LEASED = 12
_LEASE_SECONDS = 300
_COUNTS = ("glyphs", "checked", "doubtful", "expected_right", "pages", "pages_checked", "pages_confirmed")


class Taken(NamedTuple):
    entry: Entry
    stretch: Stretch


class Team:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._leases: dict[Author, tuple[float, set[tuple[int, int]]]] = {}

    def doubts(self, author: Author, count: int, book: str | None) -> list[tuple[int, int]]:
        """From the pages that the author has taken; or, with none, from those that nobody has."""
        now = time.monotonic()
        self._leases = {each: own for each, own in self._leases.items() if own[0] > now and each != author}
        leased = set[tuple[int, int]]().union(*(places for _, places in self._leases.values()))
        books = self._index.chosen(book)
        taken = self.taken()
        own = [each.stretch for each in taken if each.entry.author == author.name and each.stretch.book in books]
        stretches = own or [stretch for name in books for stretch in self._untaken(name, taken)]
        offered = [each for each in most_doubtful(self._index, stretches, count + len(leased)) if each not in leased]
        self._leases[author] = now + _LEASE_SECONDS, set(offered[:_LEASED])
        return offered[:count]

    def taken(self) -> list[Taken]:
        entries = journal.acts(self._index.database, "take")
        return [Taken(entry, self._stretch(*entry.pages)) for entry in entries if entry.pages[0] in self._index.books]

    def taking(self, author: Author, claim: Claim) -> Entry:
        self._index.chosen(claim.book)
        ends = [self._index.page_named(claim.book, name).name if name else "" for name in (claim.first, claim.last)]
        wanted = self._stretch(claim.book, *ends)
        if not wanted.pages:
            raise InputError("the last page comes before the first")
        for entry, (book, pages) in self.taken():
            if book == claim.book and pages.start < wanted.pages.stop and wanted.pages.start < pages.stop:
                raise StaleError(f"{entry.author or 'someone'} has already taken some of these pages")
        return Entry(author=author.name, act="take", pages=[claim.book, *ends])

    def releasing(self, author: Author, entry_id: str) -> Entry:
        """Anyone may release pages, as whoever took them may have left. The log says who did."""
        if all(each.entry.id != entry_id for each in self.taken()):
            raise StaleError("these pages have already been released")
        return Entry(author=author.name, act="take", undo=entry_id)

    def progress(self, book: str | None = None) -> dict[str, Any]:
        books = [self._index.books[name] for name in self._index.chosen(book)]
        return {name: round(sum(each[name] for each in books)) for name in _COUNTS}

    def by_book(self) -> list[dict[str, Any]]:
        return [
            {"book": name} | {each: round(row[each]) for each in _COUNTS} for name, row in self._index.books.items()
        ]

    def by_person(self, book: str | None = None) -> list[dict[str, Any]]:
        def counts(query: str) -> dict[str, int]:
            return dict(map(tuple, self._index.database.execute(query, {"book": book})))

        in_book = "(:book ISNULL OR book = :book)"
        edited = f"SELECT position FROM edited JOIN pages USING (lasting_id) WHERE {in_book}"
        glyphs = counts(f"SELECT author, sum(glyphs) FROM entries WHERE stands AND position IN ({edited}) GROUP BY 1")
        checked = counts(f"SELECT checked_by, count(*) FROM pages WHERE {in_book} GROUP BY 1")
        confirmed = counts(f"SELECT confirmed_by, count(*) FROM pages WHERE {in_book} GROUP BY 1")
        return [
            {
                "name": name,
                "glyphs": count,
                "pages_checked": checked.get(name, 0),
                "pages_confirmed": confirmed.get(name, 0),
            }
            for name, count in glyphs.items()
        ]

    def _stretch(self, book: str, first: str, last: str) -> Stretch:
        query = """
            SELECT count(*) FROM pages WHERE book = :book AND NOT failed
            AND place < (SELECT place FROM pages WHERE book = :book AND name = :name)
        """
        start, end = (
            self._index.database.execute(query, {"book": book, "name": each}).fetchone()[0] for each in (first, last)
        )
        return Stretch(book, range(start, min(end + 1 if last else 1 << 62, self._index.books[book]["pages"])))

    def _untaken(self, book: str, taken: list[Taken]) -> Iterator[Stretch]:
        start = 0
        for pages in sorted(
            (each.stretch.pages for each in taken if each.stretch.book == book), key=lambda own: own.start
        ):
            yield Stretch(book, range(start, max(start, pages.start)))
            start = max(start, pages.stop)
        yield Stretch(book, range(start, self._index.books[book]["pages"]))
