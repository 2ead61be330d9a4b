"""What a run has to do. Its jobs wait on disk, so that its size does not depend on memory."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from tempfile import TemporaryDirectory

from wenyuan.archive.page_row import PageRow
from wenyuan.pipeline.jobs import Action, PageJob, SectionJob
from wenyuan.records.scan import Scan

_MOST_IN_MEMORY = 10_000


class Plan:
    def __init__(self) -> None:
        self.up_to_date = 0
        self.waiting = 0  # pages that are still being copied
        # Pages that failed before and have not changed since, or that cannot be redone; with the cause.
        self.left: list[tuple[str, str]] = []
        self.sections: dict[str, None] = {}  # those that have a job, in order
        self.origins: list[tuple[str, str]] = []  # each book that was met, and where
        self.models: set[str] = set()  # the ids of those that are to read
        self._counts: Counter[Action] = Counter()
        self._unwritten: dict[str, list[PageJob]] = defaultdict(list)
        self._folder = TemporaryDirectory(prefix="wenyuan-plan-")

    def add(self, section: str, page: PageJob) -> None:
        self.sections[section] = None
        self._unwritten[section].append(page)
        self._counts[page.action] += 1
        if page.action in ("draft", "reread"):
            self.models.add(page.model)
        if self._counts.total() % _MOST_IN_MEMORY == 0:
            self._write()

    def redo(self, row: PageRow, action: Action, model: str) -> None:
        """Add a job for a page that is recorded."""
        forced = row.forced_direction, row.forced_turns
        self.add(row.section, PageJob(row.book, row.page, row.origin, row.scan, action, model, *forced))

    def count(self, action: Action) -> int:
        return self._counts[action]

    def job(self, section: str) -> SectionJob:
        file, pages = Path(self._folder.name) / section, []
        for line in file.read_text().splitlines() if file.exists() else ():
            book, page, origin, scan, *rest = json.loads(line)
            pages.append(PageJob(book, page, origin, Scan(*scan), *rest))
        return SectionJob(section, pages + self._unwritten.get(section, []))

    def jobs(self) -> Iterator[SectionJob]:
        return map(self.job, self.sections)

    def _write(self) -> None:
        for section, pages in self._unwritten.items():
            with (Path(self._folder.name) / section).open("a") as file:
                file.writelines(json.dumps(astuple(page)) + "\n" for page in pages)
        self._unwritten.clear()
