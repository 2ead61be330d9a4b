"""Deciding, a book at a time, what a digitization has to do: which pages are new or changed, and where each goes."""

import time
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from wenyuan.archive.commits import Writer
from wenyuan.archive.page_row import PageRow
from wenyuan.io import remote
from wenyuan.io.files import BAD_NAME, has_text_name
from wenyuan.pipeline.jobs import PageJob
from wenyuan.pipeline.model_choice import ModelChoice
from wenyuan.pipeline.plan import Plan
from wenyuan.pipeline.recorded import Recorded, has_changed, same_content
from wenyuan.reading.finish import SECTION_PAGES
from wenyuan.records.naming import free_name
from wenyuan.records.page import Direction
from wenyuan.records.scan import Scan
from wenyuan.scans.sources import Book, file_scan, find_books, page_name

# This many pages are compared to tell a book that has moved from another of the same name.
_WITNESSES = 9


def plan_digitization(
    writer: Writer, sources: Sequence[str], models: ModelChoice, direction: Direction | None = None, settle: float = 0
) -> Plan:
    """Plan the new and changed pages of the sources. Files modified in the last `settle` seconds wait."""
    recorded = Recorded(models.store)
    recorded.mend(writer)
    planner = _Planner(recorded, models, direction, [remote.absolute(source) for source in sources])
    settled = time.time_ns() - settle * 1e9 if settle else float("inf")
    for book in find_books(sources, planner.single_pages):
        planner.add(book, settled)
    planner.mend_the_rest()
    return planner.plan


class _Planner:
    def __init__(
        self, recorded: Recorded, models: ModelChoice, direction: Direction | None, sources: list[str]
    ) -> None:
        self.recorded, self.models, self.direction, self.sources = recorded, models, direction, sources
        self.plan = Plan()
        self.planned: set[str] = set()
        self.taken = {book.casefold() for book in recorded.sections}
        self.filled = recorded.filled.copy()
        self.last_section = max([*self.filled, *recorded.damaged], default="000000")

    def single_pages(self, folder: str, files: list[Scan]) -> Container[Scan]:
        if folder not in self.recorded.names or not files:
            return ()
        if self.recorded.is_unchanged(folder, files):
            return set(files)
        return {row.scan for row in self.recorded.pages_of(self.recorded.names[folder]) if row.source_sha256}

    def add(self, book: Book, settled: float) -> None:
        if self.direction is None and self.recorded.is_unchanged(book.origin, book.unsorted):
            self.plan.up_to_date += len(book.unsorted)
            self.plan.origins.append((self.recorded.names[book.origin], book.origin))
            return
        named = [scan for scan in book.scans if has_text_name(scan.source)]
        self.plan.left += [(ascii(scan.source), BAD_NAME) for scan in book.unsorted if not has_text_name(scan.source)]
        ready = [scan for scan in named if scan.modified <= settled]
        self.plan.waiting += len(named) - len(ready)
        if ready:
            self._plan_book(self._name(book, ready), book.origin, ready)

    def mend_the_rest(self) -> None:
        """Plan the pages of damaged files in books that had nothing else to do."""
        for book, sections in self.recorded.sections.items():
            if book not in self.planned and not self.recorded.damaged.keys().isdisjoint(sections):
                self._plan_companions(self.recorded.pages_of(book), ())

    def _name(self, book: Book, scans: list[Scan]) -> str:
        """A book keeps its name when its folder moves. Another book of the same name gets a longer one."""
        if book.origin in self.recorded.names:
            return self.recorded.names[book.origin]
        namesake = {row.scan.file: row for row in self.recorded.pages_of(book.name)}
        shared = [scan for scan in scans if scan.file in namesake]
        witnesses = shared[:: max(1, len(shared) // _WITNESSES)]
        alike = sum(same_content(namesake[scan.file], scan) for scan in witnesses)
        if 2 * alike > len(witnesses) and not self._is_claimed(namesake[shared[0].file]):
            return book.name
        return free_name((book.name, f"{Path(book.origin).parent.name}-{book.name}"), self.taken)

    def _is_claimed(self, row: PageRow) -> bool:
        """Whether this run also meets the page's book where it was."""
        is_named = any(Path(row.source).is_relative_to(source) for source in self.sources)
        return row.book in self.planned or (is_named and file_scan(row.source).size >= 0)

    def _plan_book(self, book: str, origin: str, scans: list[Scan]) -> None:
        self.planned.add(book)
        self.plan.origins.append((book, origin))
        model = self.models.id_for_book(book)
        recorded = {row.scan.file: row for row in self.recorded.pages_of(book)}
        taken, new, redone = {row.page.casefold() for row in recorded.values()}, [], []
        # A file of many pages that could not be opened was recorded as one page, which its pages now replace.
        placeholder = recorded.get(Path(origin).name)
        if placeholder and placeholder.status == "failed" and scans[0].file not in recorded:
            self.plan.redo(placeholder, "drop", model)
        for scan in scans:
            if scan.file not in recorded:
                new.append(PageJob(book, page_name(scan, taken), origin, scan, "draft", model, self.direction))
                continue
            before = recorded[scan.file]
            row = recorded[scan.file] = before.found_at(origin, scan)
            if has_changed(before, scan) or self.direction not in (None, row.forced_direction):
                # A turn that was set for one scan says nothing of another.
                turns = None if has_changed(before, scan) else row.forced_turns
                row = replace(row, forced_direction=self.direction or row.forced_direction, forced_turns=turns)
                self.plan.redo(row, "draft", model)
                redone.append(recorded.pop(scan.file))
                continue
            if row != before:
                self.plan.redo(row, "note", model)
            if row.status == "failed":
                self.plan.left.append((str(scan), str(row.error)))
            else:
                self.plan.up_to_date += 1
        touched = self._place(new, [*recorded.values(), *redone]) | {row.section for row in redone}
        self._plan_companions(recorded.values(), touched)

    def _place(self, new: list[PageJob], recorded: list[PageRow]) -> set[str]:
        """Pages that continue a book fill its last section. Others are cut in hundreds; short runs share a file.

        Returns the sections that got any.
        """
        touched = set()

        def fill(section: str, pages: list[PageJob]) -> None:
            self.filled[section] += len(pages)
            for page in pages:
                touched.add(section)
                self.plan.add(section, page)

        last = max(recorded, key=lambda row: row.scan.order) if new and recorded else None
        if last and new[0].scan.order > last.scan.order:
            room = max(0, SECTION_PAGES - self.filled[last.section])
            fill(last.section, new[:room])
            new = new[room:]
        for start in range(0, len(new), SECTION_PAGES):
            pages = new[start : start + SECTION_PAGES]
            is_open = self.last_section in self.filled and self.last_section not in self.recorded.damaged
            if not is_open or self.filled[self.last_section] + len(pages) > SECTION_PAGES:
                self.last_section = f"{int(self.last_section) + 1:06}"
            fill(self.last_section, pages)
        return touched

    def _plan_companions(self, rows: Iterable[PageRow], touched: Container[str]) -> None:
        """Pages are read together, so those beside a new one are read again, as are those of a damaged file."""
        for row in (row for row in rows if row.status == "done"):
            damage, model = self.recorded.damaged.get(row.section, ()), self.models.id_for_book(row.book)
            if "features" in damage:
                self.plan.redo(row, "draft", model)
            elif damage or (row.section in touched and row.model == model):
                self.plan.redo(row, "reread", model)
