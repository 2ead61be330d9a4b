"""All that the app's routes share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from wenyuan.archive.corrections import Entry
from wenyuan.records.errors import InputError
from wenyuan.review.numbering import Numbering
from wenyuan.review.pictures import Pictures
from wenyuan.review.requests import OnPage
from wenyuan.review.team import Team
from wenyuan.search.hits import Answer, glyph_answers
from wenyuan.search.index import Index
from wenyuan.search.pages import IndexedPage


class Workbench:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.numbering = Numbering(index)
        self.team = Team(index)
        self.pictures = Pictures(index.store.path)

    def page(self, named: OnPage) -> IndexedPage:
        if named.book is not None and named.name is not None:
            return self.index.page_named(named.book, named.name)
        if named.page is None:
            raise InputError("name a page")
        return self.index.page_named(*self.numbering.key(named.page))

    def numbered(self, answers: Iterable[Answer]) -> list[Answer]:
        """The answers, with the number of the page of each that has one."""
        return [
            each | {"page": self.numbering.number(each["book"], each["name"])} if "book" in each else each
            for each in answers
        ]

    def glyphs(self, places: list[tuple[int, int]], total: int | None = None) -> Answer:
        listed = self.numbered(glyph_answers(self.index, places))
        return {"glyphs": listed, "total": len(places) if total is None else total}

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Nobody else, in any process, adds to the log between what this block sees and what it adds."""
        with self.index.lock, self.index.log.lock, self.index.current():
            yield

    def add(self, entry: Entry) -> Answer:
        """The entry is on disk when this returns the new progress."""
        self.index.log.add(entry)
        self.index.refresh()
        return self.team.progress()
