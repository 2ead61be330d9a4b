"""The one loop by which books are read: each section is surveyed, drafted in shards, and read together."""

import math
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol

from wenyuan.pipeline import drafting
from wenyuan.pipeline.drafting import Drafted, Shard, Unopened
from wenyuan.pipeline.executors import Executor, Work, WorkerLostError
from wenyuan.pipeline.guards import Failure
from wenyuan.pipeline.jobs import PageJob, SectionJob, span
from wenyuan.pipeline.sharding import LONG_SHARD_PAGES, SHARD_PAGES, batches, shards
from wenyuan.pipeline.watching import Watcher
from wenyuan.reading.survey import Survey
from wenyuan.records.errors import ArchiveError, InputError
from wenyuan.records.scan import Scan
from wenyuan.scans.contents import PageFile, page_file

# A run of more pages than this is a long one.
_LONG_RUN = 400
# A shard whose scans are sent with it holds about this many bytes of them at most.
_SHARD_BYTES = 64 << 20
# Work that kills its worker is tried this many times: a page once in its shard, and then alone.
ATTEMPTS = 3
# A book can do without its survey, which is given up sooner.
_SURVEY_ATTEMPTS = 2


class Keeper(Protocol):
    """Where drafts wait until their section is whole, and what is then done with them."""

    is_stored: bool

    def undrafted(self, job: SectionJob) -> list[PageJob]:
        """The pages to draft of which it has no draft yet."""

    def keep(self, page: PageJob, drafted: Drafted) -> None: ...

    def reading(self, job: SectionJob) -> tuple[Work, Any]:
        """The work of reading the section together, and what that is to be given."""


@dataclass(frozen=True)
class _Surveying:
    job: SectionJob
    sample: list[PageJob]
    pages: list[PageJob]  # that wait for it
    attempt: int = 1


@dataclass(frozen=True)
class _Drafting:
    job: SectionJob
    pages: list[PageJob]
    survey: Survey | None
    attempt: int = 1


@dataclass(frozen=True)
class _Reading:
    job: SectionJob
    attempt: int = 1


_Step = _Surveying | _Drafting | _Reading


class Runner:
    """Keeps an executor fed. It holds only the steps in flight: what workers return goes straight to the keeper."""

    def __init__(
        self, keeper: Keeper, executor: Executor, watcher: Watcher, drafts: int, timeout: float | None
    ) -> None:
        """`drafts` is the number of pages to draft in all. A page may take `timeout` seconds in each stage."""
        self._keeper = keeper
        self._executor = executor
        self._watcher = watcher
        self._timeout = timeout
        self._unsharded = drafts
        self._shard_pages = LONG_SHARD_PAGES if drafts > _LONG_RUN else SHARD_PAGES
        self._pages_left: Counter[str] = Counter()  # to draft, in each section
        self._ready: deque[_Step] = deque()
        self._running: dict[Any, _Step] = {}
        self._sends_scans = False

    def run(self, jobs: Iterable[SectionJob]) -> Iterator[tuple[SectionJob, Any]]:
        """Each job as it ends, with what its reading gave or with a Failure."""
        waiting = iter(jobs)
        while True:
            # Work is never queued behind other work, or it would share the blame for a worker's death.
            while len(self._running) < self._executor.count:
                if self._ready:
                    self._submit(self._ready.popleft())
                elif job := next(waiting, None):
                    self._begin(job)
                else:
                    break
            if not self._running:
                return
            for handle in self._executor.finished(self._running):
                yield from self._collect(handle, self._running.pop(handle))

    def _begin(self, job: SectionJob) -> None:
        pages = self._keeper.undrafted(job)
        self._pages_left[job.section] = len(pages)
        if not pages:
            self._ready.append(_Reading(job))
        for sample, own in batches(job.drafts(), pages):
            if sample:
                self._ready.append(_Surveying(job, sample, own))
            else:
                self._shard(job, own, None)

    def _shard(self, job: SectionJob, pages: list[PageJob], survey: Survey | None) -> None:
        # Toward the end of a run, and in a short book, smaller shards keep every worker busy.
        size = min(self._shard_pages, math.ceil(max(1, self._unsharded) / self._executor.count))
        self._unsharded -= len(pages)
        self._ready += [_Drafting(job, shard, survey) for shard in shards(pages, survey, size)]

    def _submit(self, step: _Step) -> None:
        match step:
            case _Surveying(job, sample, pages):
                if (shard := self._sendable(sample, None)[0]).pages:
                    self._start(step, drafting.survey, shard, f"survey: {span(pages)}")
                else:
                    self._shard(job, pages, None)
            case _Drafting(job, pages, survey):
                shard, unopened = self._sendable(pages, survey)
                if rest := pages[len(shard.pages) + len(unopened) :]:
                    self._ready.appendleft(replace(step, pages=rest))
                self._keep(job, unopened.items())
                if shard.pages:
                    self._start(replace(step, pages=shard.pages), drafting.shard, shard, span(shard.pages))
            case _Reading(job):
                self._start(step, *self._keeper.reading(job), f"read together: {span(job.pages)}")

    def _start(self, step: _Step, work: Work, argument: Any, title: str) -> None:
        self._running[self._executor.submit(work, argument, title)] = step

    def _sendable(self, pages: list[PageJob], survey: Survey | None) -> tuple[Shard, dict[PageJob, Drafted]]:
        """A shard of as many of the first pages as can be sent at once, and those among them that cannot be opened."""
        shard = Shard(pages, self._keeper.is_stored, self._timeout, survey)
        if not self._sends_scans:
            return shard, {}
        sent = dict[Scan, PageFile]()
        unopened = {}
        for page in pages:
            try:
                sent[page.scan] = page_file(page.scan)
            except InputError as error:
                unopened[page] = Drafted(Failure(str(error)))
            if sum(len(file.content) for file in sent.values()) >= _SHARD_BYTES:
                break
        return shard._replace(pages=[page for page in pages if page.scan in sent], sent=sent), unopened

    def _collect(self, handle: Any, step: _Step) -> Iterator[tuple[SectionJob, Any]]:
        try:
            result = self._executor.result(handle)
        except WorkerLostError:
            if self._is_tried_again(step):
                return
            limit = f", or took more than {self._timeout:g} s," if self._timeout and isinstance(step, _Drafting) else ""
            result = Failure(f"crashed its worker{limit} {ATTEMPTS} times")
        except (ArchiveError, MemoryError) as error:
            result = Failure(str(error) or "there was not enough memory")
        match step:
            case _ if isinstance(result, Unopened):
                if not self._sends_scans:
                    self._watcher.log("The workers cannot open the scans, so they are sent their bytes.")
                self._sends_scans = True
                self._ready.appendleft(step)
            case _Surveying(job, _, pages):
                self._shard(job, pages, None if isinstance(result, Failure) else result)
            case _Drafting(job, pages):
                # Merely reading the file may be what hangs, so such a page is known by its size and time alone.
                drafts = [Drafted(result, "")] * len(pages) if isinstance(result, Failure) else result
                self._keep(job, list(zip(pages, drafts, strict=True)))
            case _Reading(job):
                del self._pages_left[job.section]
                self._watcher.advance(len(job.pages) - len(job.drafts()))
                yield job, result

    def _is_tried_again(self, step: _Step) -> bool:
        pages = step.job.pages if isinstance(step, _Reading) else step.pages
        self._watcher.log(f"A worker died on {span(pages)}, in attempt {step.attempt}.", is_warning=True)
        if step.attempt == (_SURVEY_ATTEMPTS if isinstance(step, _Surveying) else ATTEMPTS):
            return False
        again = replace(step, attempt=step.attempt + 1)
        parts = [replace(again, pages=[page]) for page in pages] if isinstance(again, _Drafting) else [again]
        self._ready.extendleft(reversed(parts))
        return True

    def _keep(self, job: SectionJob, drafts: Collection[tuple[PageJob, Drafted]]) -> None:
        for page, drafted in drafts:
            self._keeper.keep(page, drafted)
            if isinstance(drafted.draft, Failure) and drafted.draft.trace:
                self._watcher.log(f"{page.scan} will be tried again by the next run.\n{drafted.draft.trace}", True)
        self._watcher.advance(len(drafts))
        self._pages_left[job.section] -= len(drafts)
        if drafts and self._pages_left[job.section] == 0:
            self._ready.appendleft(_Reading(job))
