"""Keeping the workers fed: each section is drafted in shards, then read together, then committed."""

import math
import time
from collections import Counter, deque
from collections.abc import Sequence
from pathlib import Path

from distributed import KilledWorker
from prefect_dask.task_runners import PrefectDaskFuture

from wenyuan import progress
from wenyuan.archive.drafting import ATTEMPTS
from wenyuan.archive.jobs import Context, Outcome, PageJob, SectionJob, span
from wenyuan.archive.store import Writer
from wenyuan.errors import IncompleteError
from wenyuan.tasks.artifacts import ProgressArtifact
from wenyuan.tasks.reading import draft_shard, finish_section
from wenyuan.tasks.workers import Workers

SHARD_PAGES = 100
# Once this many pages have been tried, a run in which most have failed stops.
_ENOUGH_TO_JUDGE = 50
# Stages show as tasks in this many sections, and from then on in one of this many. Each of the rest is one task.
_STAGED = 10


class Coordinator:
    """Holds the jobs in flight and counts of pages, never a glyph."""

    def __init__(self, writer: Writer, context: Context, workers: Workers, sections: Sequence[SectionJob]) -> None:
        self.writer, self.context, self.workers = writer, context, workers
        self.outcome = Outcome()
        self._total = sum(len(job.readings()) for job in sections)
        self._undrafted = sum(len(job.drafts()) for job in sections)
        self._committed = self._tried = 0
        self._staged = {job.section for job in (*sections[:_STAGED], *sections[::_STAGED])}
        self._draft_files: dict[str, list[Path]] = {}  # of the sections in flight
        self._shards_left: Counter[str] = Counter()
        self._losses: Counter[str] = Counter()
        self._running: dict[PrefectDaskFuture, tuple[SectionJob, list[PageJob] | Path]] = {}
        self._artifact = ProgressArtifact(self._total, time.monotonic())

    def run(self, sections: Sequence[SectionJob]) -> None:
        queue = deque(sections)
        while queue or self._running:
            while queue and len(self._running) <= self.workers.count:
                self._begin(queue.popleft())
            for future in self.workers.finished(self._running):
                self._collect(future)
            self._report()

    def _begin(self, job: SectionJob) -> None:
        pages = job.drafts()
        self._draft_files[job.section] = [self.context.draft_file(page) for page in pages]
        # Toward the end of a run, and in a short book, smaller shards keep every worker busy.
        size = min(SHARD_PAGES, math.ceil(max(1, self._undrafted) / self.workers.count))
        self._undrafted -= len(pages)
        if not pages or (len(pages) <= size and job.section not in self._staged):
            self._submit(job, self.writer.staging())
            return
        for start in range(0, len(pages), size):
            self._shards_left[job.section] += 1
            self._submit(job, pages[start : start + size])

    def _submit(self, job: SectionJob, work: list[PageJob] | Path) -> None:
        """Send a shard of pages to be drafted, or the rest of a section's work to be done into a staging folder."""
        if isinstance(work, Path):
            future = self.workers.submit(finish_section, f"read together: {span(job.pages)}", self.context, job, work)
        else:
            future = self.workers.submit(draft_shard, span(work), self.context, work, job.section in self._staged)
        self._running[future] = job, work

    def _collect(self, future: PrefectDaskFuture) -> None:
        job, work = self._running.pop(future)
        try:
            result = future.wrapped_future.result().result()
        except KilledWorker:
            # A cluster that is not ours gives up after a few deaths. The shard itself knows when to.
            self._losses[job.section] += 1
            if self._losses[job.section] > ATTEMPTS * len(job.pages):
                raise
            self._submit(job, work)
            return
        if isinstance(work, Path):
            self._commit(job, work, result)
            return
        self._shards_left[job.section] -= 1
        if self._shards_left[job.section] == 0:
            self._submit(job, self.writer.staging())

    def _commit(self, job: SectionJob, staging: Path, outcome: Outcome) -> None:
        self.writer.commit(staging)
        for file in self._draft_files.pop(job.section):
            file.unlink(missing_ok=True)
        self.outcome.add(outcome)
        self._committed += len(job.readings())
        self._tried += len(job.drafts())
        failed = len(self.outcome.failures)
        if self._tried >= _ENOUGH_TO_JUDGE and 2 * failed > self._tried and self._committed < self._total:
            name, cause = self.outcome.failures[-1]
            raise IncompleteError(
                f"stopped early: {failed} of {self._tried} pages failed. What was read is kept. {name}: {cause}"
            )

    def _report(self) -> None:
        drafted = sum(file.exists() for files in self._draft_files.values() for file in files)
        progress.report("pages", self._committed + drafted, self._total)
        self._artifact.update(self._committed + drafted)
