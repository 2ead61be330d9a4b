"""Keeping the workers fed: each section is surveyed, drafted in shards, read together, and committed."""

import math
from collections import Counter, deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from distributed import Future, KilledWorker
from prefect import runtime

from wenyuan.archive.page_row import Key
from wenyuan.pipeline.desk import Desk
from wenyuan.pipeline.drafting import Drafted, failed
from wenyuan.pipeline.finishing import Finished
from wenyuan.pipeline.jobs import Outcome, PageJob, SectionJob, span
from wenyuan.pipeline.model_choice import ModelChoice
from wenyuan.pipeline.plan import Plan
from wenyuan.pipeline.sharding import LONG_SHARD_PAGES, SHARD_PAGES, batches, shards
from wenyuan.reading.survey import Survey
from wenyuan.records.errors import ArchiveError, IncompleteError, InputError
from wenyuan.scans.parcels import Parcel, pack
from wenyuan.tasks.artifacts import Progress
from wenyuan.tasks.common import log
from wenyuan.tasks.reading import ModelDelivery, Unopened, draft_task, read_task, survey_task
from wenyuan.tasks.workers import Workers

# A run of more pages than this is a long one.
_LONG_RUN = 400
# A shard whose scans are sent with it holds about this many bytes of them at most.
_SHARD_BYTES = 64 << 20
# Work that kills its worker is tried this many times: a page once in its shard, and then alone.
ATTEMPTS = 3
# A book can do without its survey, which is given up sooner.
_SURVEY_ATTEMPTS = 2
# Once this many pages have been tried, a run in which most have failed stops.
_ENOUGH_TO_JUDGE = 50


@dataclass(frozen=True)
class _Work:
    job: SectionJob
    pages: list[PageJob] = field(default_factory=list)  # to draft; with none, the section is read together
    attempt: int = 1
    sample: list[PageJob] = field(default_factory=list)  # to survey first, for these pages
    survey: Survey | None = None


class Coordinator:
    """Holds the jobs in flight and counts of pages. What workers return goes straight to the desk."""

    def __init__(self, plan: Plan, desk: Desk, models: ModelChoice, workers: Workers, page_timeout: float) -> None:
        self.plan, self.desk, self.workers, self.page_timeout = plan, desk, workers, page_timeout
        self.outcome = Outcome()
        self._undrafted = plan.count("draft")
        self._shard_pages = LONG_SHARD_PAGES if self._undrafted > _LONG_RUN else SHARD_PAGES
        self._progress = Progress(plan.count("draft") + plan.count("reread"))
        self._tried = 0
        self._shards_left: Counter[str] = Counter()
        self._ready: deque[_Work] = deque()
        self._running: dict[Future, _Work] = {}
        self._sends_bytes = False
        models.adopt(plan.models)
        self._models = str(desk.store.path / "models") if workers.are_local else None
        for identity in () if workers.are_local else plan.models:
            workers.install(ModelDelivery(models.folder(identity)), f"wenyuan-{identity}-{runtime.flow_run.id}")

    def run(self, sections: Iterable[str]) -> None:
        waiting = deque(sections)
        while waiting or self._ready or self._running:
            # Work is never queued behind other work, or it would share the blame for a worker's death.
            while (waiting or self._ready) and len(self._running) < self.workers.count:
                if self._ready:
                    self._submit(self._ready.popleft())
                else:
                    self._begin(self.plan.job(waiting.popleft()))
            for future in self.workers.finished(self._running):
                self._collect(future)

    def _begin(self, job: SectionJob) -> None:
        pages = self.desk.undrafted(job)
        self._progress.advance(len(job.drafts()) - len(pages), is_fresh=False)
        self._undrafted -= len(job.drafts()) - len(pages)
        work = [_Work(job, own, sample=sample) for sample, own in batches(job.drafts(), pages)]
        self._shards_left[job.section] = len(work)
        if not work:
            self._ready.append(_Work(job))
        for batch in work:
            if batch.sample:
                self._ready.append(batch)
            else:
                self._shard(batch, None)

    def _shard(self, batch: _Work, survey: Survey | None) -> None:
        # Toward the end of a run, and in a short book, smaller shards keep every worker busy.
        size = min(self._shard_pages, math.ceil(max(1, self._undrafted) / self.workers.count))
        self._undrafted -= len(batch.pages)
        work = [_Work(batch.job, shard, survey=survey) for shard in shards(batch.pages, survey, size)]
        self._shards_left[batch.job.section] += len(work) - 1
        self._ready += work

    def _submit(self, work: _Work) -> None:
        if not work.pages:
            title = f"read together: {span(work.job.pages)}"
            self._running[self.workers.submit(read_task, title, self.desk.dossier(work.job), self._models)] = work
        elif work.sample:
            self._submit_survey(work)
        else:
            self._submit_shard(work)

    def _submit_survey(self, work: _Work) -> None:
        parcels = {}
        for page in work.sample if self._sends_bytes else ():
            with suppress(InputError):  # It is reported with its shard.
                parcels[page.key] = pack(page.scan)
        sample = [page for page in work.sample if page.key in parcels or not self._sends_bytes]
        if not sample:
            self._shard(work, None)
            return
        arguments = sample, self._models, self.page_timeout, parcels
        self._running[self.workers.submit(survey_task, f"survey: {span(work.pages)}", *arguments)] = work

    def _submit_shard(self, work: _Work) -> None:
        work, parcels = self._packed(work) if self._sends_bytes else (work, {})
        if not work.pages:
            self._drafted(work, [])
            return
        arguments = work.pages, self._models, self.page_timeout, parcels, work.survey
        self._running[self.workers.submit(draft_task, span(work.pages), *arguments)] = work

    def _packed(self, work: _Work) -> tuple[_Work, dict[Key, Parcel]]:
        """As much of a shard as can be sent at once, with its scans' bytes. The rest becomes another shard."""
        parcels, pages = dict[Key, Parcel](), deque(work.pages)
        while pages and sum(len(parcel.content) for parcel in parcels.values()) < _SHARD_BYTES:
            page = pages.popleft()
            try:
                parcels[page.key] = pack(page.scan)
            except InputError as error:
                self._keep([page], [failed(page, str(error), None)])
        if pages:
            self._more(replace(work, pages=list(pages)))
        return replace(work, pages=[page for page in work.pages if page.key in parcels]), parcels

    def _collect(self, future: Future) -> None:
        work = self._running.pop(future)
        try:
            result = self.workers.result(future)
        except KilledWorker:
            self._lost(work)
            return
        except (ArchiveError, MemoryError) as error:
            self._give_up(work, str(error) or "there was not enough memory")
            return
        if not work.pages:
            self._commit(work.job, result)
        elif isinstance(result, Unopened):
            if not self._sends_bytes:
                log("The workers cannot open the scans, so they are sent their bytes.")
            self._sends_bytes = True
            self._ready.appendleft(work)
        elif work.sample:
            self._shard(work, result)
        else:
            self._drafted(work, result)

    def _lost(self, work: _Work) -> None:
        log(f"A worker died on {span(work.pages or work.job.pages)}, in attempt {work.attempt}.", is_warning=True)
        if work.attempt == (_SURVEY_ATTEMPTS if work.sample else ATTEMPTS):
            limit = f", or took more than {self.page_timeout:g} s," if work.pages else ""
            self._give_up(work, f"crashed its worker{limit} {ATTEMPTS} times")
        elif work.pages and not work.sample:
            for page in reversed(work.pages):
                self._more(replace(work, pages=[page], attempt=work.attempt + 1))
            self._drafted(replace(work, pages=[]), [])
        else:
            self._ready.appendleft(replace(work, attempt=work.attempt + 1))

    def _give_up(self, work: _Work, cause: str) -> None:
        if work.sample:
            self._shard(work, None)
            return
        if work.pages:
            # Merely reading the file may be what hangs, so such a page is known by its size and time alone.
            self._drafted(work, [failed(page, cause, "") for page in work.pages])
            return
        cause = f"its section could not be read, and stays as it was: {cause}"
        self._count(work.job, Outcome(failures=[(str(page.scan), cause) for page in work.job.readings()]))

    def _more(self, work: _Work) -> None:
        self._shards_left[work.job.section] += 1
        self._ready.appendleft(work)

    def _drafted(self, work: _Work, drafts: list[Drafted]) -> None:
        self._keep(work.pages, drafts)
        self._shards_left[work.job.section] -= 1
        if self._shards_left[work.job.section] == 0:
            self._ready.appendleft(_Work(work.job))

    def _keep(self, pages: list[PageJob], drafts: list[Drafted]) -> None:
        self.desk.keep(pages, drafts)
        self._progress.advance(len(pages))
        for page, draft in zip(pages, drafts, strict=True):
            if draft.trace:
                log(f"{page.scan} will be tried again by the next run.\n{draft.trace}", is_warning=True)

    def _commit(self, job: SectionJob, finished: Finished) -> None:
        self.desk.commit(job, finished)
        self._count(job, finished.outcome)

    def _count(self, job: SectionJob, outcome: Outcome) -> None:
        del self._shards_left[job.section]
        self.outcome.add(outcome)
        self._tried += len(job.drafts())
        self._progress.advance(len(job.readings()) - len(job.drafts()))
        if outcome.failures:
            log("Failed:\n" + "\n".join(f"{name}: {cause}" for name, cause in outcome.failures), is_warning=True)
        failures = len(self.outcome.failures)
        if self._tried >= _ENOUGH_TO_JUDGE and 2 * failures > self._tried and self._tried < self.plan.count("draft"):
            name, cause = self.outcome.failures[-1]
            raise IncompleteError(
                f"stopped early: {failures} of {self._tried} pages failed. What was read is kept. {name}: {cause}"
            )
