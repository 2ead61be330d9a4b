"""All that the app's routes share."""

from collections.abc import Iterator
from contextlib import contextmanager

from wenyuan.archive.corrections import Entry
from wenyuan.review.jobs import Jobs
from wenyuan.review.pictures import Pictures
from wenyuan.review.requests import OnPage
from wenyuan.review.running_text import RunningTexts
from wenyuan.review.team import Team
from wenyuan.search.hits import Answer, glyph_answers
from wenyuan.search.index import Index
from wenyuan.search.pages import IndexedPage


class Workbench:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.team = Team(index)
        self.pictures = Pictures(index.store.path)
        self.texts = RunningTexts(index)
        self.jobs = Jobs(index.store)

    def page(self, named: OnPage) -> IndexedPage:
        return self.index.page_named(named.book, named.name)

    def glyphs(self, places: list[tuple[int, int]], total: int | None = None) -> Answer:
        return {"glyphs": glyph_answers(self.index, places), "total": len(places) if total is None else total}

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
