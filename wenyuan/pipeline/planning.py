"""Deciding, a book at a time, what a digitization has to do: which pages are known, and where the new ones go."""

import os
import time
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from wenyuan.archive.commits import Writer
from wenyuan.archive.page_row import PageRow, id_of_name
from wenyuan.io import remote
from wenyuan.io.files import BAD_NAME, has_text_name
from wenyuan.pipeline.guards import Failure
from wenyuan.pipeline.jobs import PageJob
from wenyuan.pipeline.matching import Matcher, Matching
from wenyuan.pipeline.model_choice import ModelChoice
from wenyuan.pipeline.moving import Mover, shared_file_digest
from wenyuan.pipeline.plan import Plan
from wenyuan.pipeline.recorded import Recorded
from wenyuan.pipeline.sectioning import Sections
from wenyuan.records.errors import InputError
from wenyuan.records.naming import free_name
from wenyuan.records.page import Direction
from wenyuan.records.scan import Scan
from wenyuan.scans.contents import file_digest, image_digest
from wenyuan.scans.sources import Book, file_scan, find_books, page_name

# Reads some pages without storing them, and gives the text of each.
Preview = Callable[[list[PageJob]], list[str | Failure]]
# This many pages are compared to tell a copy of a book from another of the same name.
_WITNESSES = 9


class Planner:
    """Pages that have only moved are settled at once, a commit for each book. What must be read goes into `plan`."""

    def __init__(
        self, recorded: Recorded, writer: Writer, models: ModelChoice, preview: Preview, direction: Direction | None
    ) -> None:
        self.plan = Plan()
        self._recorded = recorded
        self._models = models
        self._preview = preview
        self._direction = direction
        self._sources: list[str] = []
        self._planned: set[str] = set()
        self._rescanned: set[str] = set()
        self._mover = Mover(recorded, writer, models, self.plan.outcome)
        self._sections = Sections(recorded, self.plan)

    def add_sources(self, sources: Sequence[str], settle: float = 0) -> Plan:
        """Plan the new and changed pages. Files that were modified in the last `settle` seconds wait."""
        self._sources = [remote.absolute(source) for source in sources]
        settled = time.time_ns() - settle * 1e9 if settle else float("inf")
        for book in find_books(sources, self._single_pages):
            self.add(book, settled)
        for name, sections in list(self._recorded.sections.items()):
            if name not in self._planned and not self._recorded.damaged.keys().isdisjoint(sections):
                self._plan_companions(self._recorded.pages_of(name), ())
        return self.plan

    def add(self, book: Book, settled: float = float("inf"), known_only: bool = False) -> None:
        """With `known_only`, a new scan is left out unless it has taken the place of a recorded one."""
        outcome = self.plan.outcome
        if self._direction is None and self._recorded.is_unchanged(book.origin, book.unsorted):
            outcome.removed += self._recorded.removed[book.origin]
            outcome.up_to_date += len(book.unsorted) - self._recorded.removed[book.origin]
            self.plan.origins.append((self._recorded.names[book.origin], book.origin))
            return
        outcome.left += [(ascii(scan.source), BAD_NAME) for scan in book.unsorted if not has_text_name(scan.source)]
        named = [scan for scan in book.scans if has_text_name(scan.source)]
        ready = [scan for scan in named if scan.modified <= settled]
        outcome.waiting += len(named) - len(ready)
        if not ready:
            return
        name = self._name(book, ready)
        rows = self._recorded.pages_of(name)
        preview = partial(self._preview_scans, name, book.origin, rows)
        found = Matcher(ready, rows, self._recorded, self._rescanned).match(preview)
        if known_only:
            places = {row.scan.file for row in rows}
            found.new = [scan for scan in found.new if scan.file in places]
        self._planned.add(name)
        self._rescanned |= {row.id for row in found.rescans.values()}
        self.plan.origins.append((name, book.origin))
        self._mover.settle(name, book.origin, rows, found)
        self._plan_readings(name, book.origin, found)

    def _single_pages(self, folder: str, files: list[Scan]) -> Container[Scan]:
        if folder not in self._recorded.names or not files:
            return ()
        if self._recorded.is_unchanged(folder, files):
            return set(files)
        return {row.scan for row in self._recorded.pages_of(self._recorded.names[folder]) if row.source_sha256}

    def _name(self, book: Book, scans: list[Scan]) -> str:
        """A book keeps its name when its folder is moved or copied. Another of the same name gets a longer one."""
        if book.origin in self._recorded.names:
            return self._recorded.names[book.origin]
        namesakes = self._recorded.pages_of(book.name)
        if namesakes and not self._is_met_elsewhere(namesakes[0]):
            at_place = {row.scan.file: [row] for row in namesakes}
            shared = [scan for scan in scans if scan.file in at_place] or scans
            # One that has moved may have been renumbered too. A copy has not.
            has_moved = not (namesakes[0].origin and remote.examine(namesakes[0].origin))
            witnesses = shared[:: max(1, len(shared) // _WITNESSES)]
            alike = [_is_among(scan, namesakes if has_moved else at_place.get(scan.file, [])) for scan in witnesses]
            if 2 * sum(alike) > len(alike):
                return book.name
        return free_name((book.name, f"{Path(book.origin).parent.name}-{book.name}"), self._mover.book_names)

    def _is_met_elsewhere(self, row: PageRow) -> bool:
        """Whether this run also meets the page's book where it was."""
        is_named = any(Path(row.source).is_relative_to(source) for source in self._sources)
        return row.book in self._planned or (is_named and bool(row.origin) and file_scan(row.source).size >= 0)

    def _preview_scans(self, book: str, origin: str, rows: list[PageRow], scans: Sequence[Scan]) -> list[str | Failure]:
        directions = {row.scan.file: row.forced_direction for row in rows}
        jobs = [self._job(str(number), book, scan.stem, origin, scan) for number, scan in enumerate(scans)]
        return self._preview([replace(job, direction=job.direction or directions.get(job.scan.file)) for job in jobs])

    def _job(self, page_id: str, book: str, page: str, origin: str, scan: Scan) -> PageJob:
        readers = self._models.readers(book)
        return PageJob(
            page_id, book, page, origin, scan, "draft", readers, self._direction, None, shared_file_digest(scan)
        )

    def _plan_readings(self, book: str, origin: str, found: Matching) -> None:
        outcome = self.plan.outcome
        readers = self._models.readers(book)
        rows = {row.id: row for row in self._recorded.pages_of(book)}
        taken = {row.page.casefold() for row in rows.values()}
        outcome.failures += [
            (str(scan), f"{cause}; its earlier reading is kept") for scan, cause in found.unreadable.items()
        ]
        redone = set()
        settled = set()
        for scan, known in found.rescans.items():
            # A turn that was set for one scan says nothing of another.
            row = replace(
                rows[known.id].found_at(origin, scan), forced_turns=None, source_sha256=shared_file_digest(scan)
            )
            self.plan.redo(replace(row, forced_direction=self._direction or row.forced_direction), "draft", readers)
            redone.add(row.id)
        for scan, row in ((scan, rows[known.id]) for scan, known in found.same.items()):
            if row.status == "removed":
                outcome.removed += 1
            elif self._direction not in (None, row.forced_direction):
                self.plan.redo(replace(row, forced_direction=self._direction), "draft", readers)
                redone.add(row.id)
            elif row.status == "failed":
                outcome.left.append((str(scan), str(row.error)))
            else:
                settled.add(row.id)
        names = [page_name(scan, taken) for scan in found.new]
        new = [
            self._job(self._new_id(book, name, rows), book, name, origin, scan)
            for name, scan in zip(names, found.new, strict=True)
        ]
        continued = self._sections.place(new, list(rows.values()))
        companions = self._plan_companions((row for row in rows.values() if row.id not in redone), continued)
        outcome.up_to_date += len(settled - companions)

    def _new_id(self, book: str, page: str, known: Container[str]) -> str:
        """That of its name, unless a page that had the name before has it."""
        page_id = id_of_name(book, page)
        return os.urandom(8).hex() if page_id in known or self._recorded.has_id(page_id) else page_id

    def _plan_companions(self, rows: Iterable[PageRow], continued: Container[str]) -> set[str]:
        """Pages are read together, so those that new ones continue are read again, as are those of a damaged file.

        Returns their ids.
        """
        planned = set()
        for row in (row for row in rows if row.status == "done"):
            damage = self._recorded.damaged.get(row.section, ())
            readers = self._models.readers(row.book)
            if damage or (row.section in continued and (row.model, row.second_reader) == readers):
                self.plan.redo(row, "draft" if "features" in damage else "reread", readers)
                planned.add(row.id)
        return planned


def _is_among(scan: Scan, rows: list[PageRow]) -> bool:
    digests = {digest for row in rows for digest in (row.image, row.source_sha256)}
    try:
        return file_digest(scan) in digests or (not scan.is_whole_file and image_digest(scan) in digests)
    except InputError:
        return False
