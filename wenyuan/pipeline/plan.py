"""What a run has to do. Its jobs wait on disk, so that its size does not depend on memory."""

import json
from collections import Counter, defaultdict
from dataclasses import astuple
from pathlib import Path
from tempfile import TemporaryDirectory

from wenyuan.archive.page_row import PageRow
from wenyuan.pipeline.jobs import Action, PageJob, Readers, SectionJob
from wenyuan.pipeline.outcome import Outcome
from wenyuan.records.scan import Scan

_MOST_IN_MEMORY = 10_000


class Plan:
    def __init__(self) -> None:
        self.outcome = Outcome()  # so far: what needs no reading
        self.sections: dict[str, None] = {}  # those that have a job, in order
        self.origins: list[tuple[str, str]] = []  # each book that was met, and where
        self.readers: dict[str, Readers] = {}  # of each book that is to be read
        self._counts: Counter[Action] = Counter()
        self._unwritten: dict[str, list[PageJob]] = defaultdict(list)
        self._folder: TemporaryDirectory[str] | None = None  # only a large plan needs one
        self._files: dict[str, Path] = {}

    def add(self, section: str, page: PageJob) -> None:
        self.sections[section] = None
        self.readers[page.book] = page.readers
        self._unwritten[section].append(page)
        self._counts[page.action] += 1
        if self._counts.total() % _MOST_IN_MEMORY == 0:
            self._write()

    def redo(self, row: PageRow, action: Action, readers: Readers) -> None:
        """Add a job for a page that is recorded."""
        place = row.id, row.book, row.page, row.origin, row.scan
        file_digest = None if row.scan.is_whole_file else row.source_sha256
        self.add(row.section, PageJob(*place, action, readers, row.forced_direction, row.forced_turns, file_digest))

    def count(self, action: Action) -> int:
        return self._counts[action]

    def job(self, section: str) -> SectionJob:
        pages = []
        if file := self._files.get(section):
            for line in file.read_text().splitlines():
                page_id, book, page, origin, scan, action, readers, *rest = json.loads(line)
                pages.append(PageJob(page_id, book, page, origin, Scan(*scan), action, Readers(*readers), *rest))
        # A page that has moved to another book may have been planned with both.
        return SectionJob(section, list({page.id: page for page in pages + self._unwritten.get(section, [])}.values()))

    def _write(self) -> None:
        self._folder = self._folder or TemporaryDirectory(prefix="wenyuan-plan-")
        for section, pages in self._unwritten.items():
            self._files[section] = Path(self._folder.name) / section
            with self._files[section].open("a") as file:
                file.writelines(json.dumps(astuple(page)) + "\n" for page in pages)
        self._unwritten.clear()
