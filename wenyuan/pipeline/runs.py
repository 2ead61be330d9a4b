"""The runs that fill an archive. Commands, flows and the app all come here, each with its executor and its watcher."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from wenyuan.archive import catalogue
from wenyuan.archive.commits import Writer
from wenyuan.archive.history import Step
from wenyuan.archive.store import Store
from wenyuan.edition.record import keep_records
from wenyuan.io.credentials import without_secrets
from wenyuan.pipeline.executors import Executor, InProcess
from wenyuan.pipeline.guards import Failure
from wenyuan.pipeline.jobs import PageJob, Readers, SectionJob
from wenyuan.pipeline.keeping import ArchiveKeeper, Previewer
from wenyuan.pipeline.matching import is_still_there, present_scan
from wenyuan.pipeline.mending import mended
from wenyuan.pipeline.model_choice import ModelChoice, choice_of, choices_as_read, with_choices
from wenyuan.pipeline.outcome import Outcome
from wenyuan.pipeline.plan import Plan
from wenyuan.pipeline.planning import Planner
from wenyuan.pipeline.recorded import Recorded
from wenyuan.pipeline.reprocessing import Selection, changed_origins, plan_reprocessing
from wenyuan.pipeline.runner import Runner
from wenyuan.pipeline.undoing import CHOICES_BEFORE, UNFINISHED
from wenyuan.pipeline.watching import Watcher
from wenyuan.reading.finish import SECTION_PAGES
from wenyuan.records.errors import IncompleteError, InputError
from wenyuan.records.naming import counted
from wenyuan.records.page import Direction
from wenyuan.scans import iiif
from wenyuan.scans.sources import book_at

# Once this many pages have been tried, a run in which most have failed stops.
_ENOUGH_TO_JUDGE = 50
# In the manifest, once it names the model of every book that has another than the archive's.
_CHOICES_ARE_WHOLE = "book_models_are_whole"


@dataclass
class Run:
    """Whoever makes one holds the archive's lock."""

    store: Store
    writer: Writer
    model: str | None = None
    second_reader: str | None = None
    executor: Executor = field(default_factory=InProcess)
    watcher: Watcher = field(default_factory=Watcher)
    timeout: float | None = None  # for a page in one stage. It ends the process that overruns.

    def __post_init__(self) -> None:
        if not self.store.manifest().get(_CHOICES_ARE_WHOLE):
            self.writer.commit(manifest=choices_as_read(self.store) | {_CHOICES_ARE_WHOLE: True})
        self.models = ModelChoice(self.store, self.model, self.second_reader)
        model, second = self.models.readers()
        self.watcher.log(f"Model: {self.models.for_book()} ({model}).")
        if second:
            self.watcher.log(f"Second reader: {second}.")

    def digitize(self, sources: Sequence[str], direction: Direction | None = None, settle: float = 0) -> Outcome:
        """Read the new and changed pages of the sources."""
        local, unfetched = self.watcher.step("download", iiif.download_sources, sources, self.store.path / "downloads")
        recorded = mended(self.store, self.writer)
        planner = Planner(recorded, self.writer, self.models, self._preview, direction)
        plan = self.watcher.step("plan", planner.add_sources, local, settle)
        outcome = plan.outcome
        outcome.failures += unfetched
        outcome.left += self.watcher.step("records", keep_records, self.store.path, plan.origins)
        if not (plan.origins or plan.sections or outcome.failures or outcome.left or settle):
            raise InputError(f"no page was found in {without_secrets(', '.join(sources))}")
        if plan.readers and (self.models.is_named or not self.store.manifest().get("model")):
            self._choose(recorded, plan.readers, is_default=True)
        self._carry_out_and_note(plan, Step.new("digitize"))
        if lost := catalogue.lost_books(self.store):
            still_lost = [book for book in lost if book not in dict(plan.origins)]
            self.writer.commit(manifest={catalogue.LOST: still_lost})
            outcome.left += [(book, "pages were lost with a damaged table: digitize it again") for book in still_lost]
        return outcome

    def reprocess(self, selection: Selection) -> Outcome:
        """Redo the stages that are stale. Scans that have changed are first taken in, as `digitize` would."""
        recorded = mended(self.store, self.writer)
        outcome = Outcome()
        if origins := changed_origins(recorded, selection):
            as_before = replace(self, model=None, second_reader=None)
            outcome = as_before._take_in(recorded, origins)
            recorded = Recorded(self.store)
            self.models = ModelChoice(self.store, self.model, self.second_reader)
        plan = self.watcher.step("plan", plan_reprocessing, recorded, self.models, selection)
        self._carry_out_and_note(plan, step := self._reprocessing(plan))
        if self.models.is_named and selection.takes_whole_books:
            self._choose(recorded, selection.books or recorded.sections, is_default=not selection.books)
        if step.sections(self.store):
            self.writer.stage(step.noting(self.store, default=choice_of(self.store.manifest(), None)))
        self.writer.commit(manifest={UNFINISHED: None})
        outcome.add(plan.outcome)
        return outcome

    def turn(self, book: str, page: str, quarter_turns: int) -> Outcome:
        """Read one page again, turned as a proofreader says. Later runs keep the turn."""
        plan = Plan()
        row = next(row for row in Recorded(self.store).pages_of(book) if row.page == page)
        if not is_still_there(row):
            raise InputError(f"{row.scan}: the scan is missing or has changed, so the page stays as it is")
        found = row.found_at(row.origin, present_scan(row))
        plan.redo(replace(found, forced_turns=quarter_turns), "draft", self.models.readers(book))
        self._carry_out_and_note(plan, Step.new("digitize"))
        return plan.outcome

    def _take_in(self, recorded: Recorded, origins: Sequence[str]) -> Outcome:
        planner = Planner(recorded, self.writer, self.models, self._preview, None)
        for book in filter(None, map(book_at, origins)):
            planner.add(book, known_only=True)
        outcome = planner.plan.outcome
        self._carry_out_and_note(planner.plan, Step.new("digitize"))
        # The reprocessing itself counts the pages that need nothing.
        return replace(outcome, up_to_date=0, removed=0, left=[])

    def _reprocessing(self, plan: Plan) -> Step:
        """The step of one that was interrupted, or else a new one."""
        manifest = self.store.manifest()
        if manifest.get(UNFINISHED):
            return Step(manifest[UNFINISHED])
        step = Step.new("reprocess")
        if plan.sections:
            before = choice_of(manifest, None) | {"book_models": manifest.get("book_models")}
            self.writer.stage({step.folder + CHOICES_BEFORE: json.dumps(before).encode()})
            self.writer.commit(manifest={UNFINISHED: step.name})
        return step

    def _choose(self, recorded: Recorded, books: Iterable[str], is_default: bool) -> None:
        """Record this run's readers as those of some books, and perhaps of any that come later."""
        own = {book: self.models.choice(book) for book in books}
        self.models.adopt(map(self.models.readers, own))
        if is_default:
            self.models.adopt([self.models.readers()])
        default = self.models.choice() if is_default else None
        self.writer.commit(manifest=with_choices(self.store.manifest(), default, own, recorded.sections))

    def _preview(self, pages: list[PageJob]) -> list[str | Failure]:
        self.watcher.log(f"Reading {counted(len(pages), 'new scan')} of {pages[0].book}, to see which pages they are.")
        self._provide([pages[0].readers])
        self.watcher.begin(len(pages), 0)
        starts = range(0, len(pages), SECTION_PAGES)
        jobs = [SectionJob(str(start), pages[start : start + SECTION_PAGES]) for start in starts]
        runner = Runner(Previewer(self.store, self.writer), self.executor, self.watcher, len(pages), self.timeout)
        texts = {
            job.section: [each] * len(job.pages) if isinstance(each, Failure) else each
            for job, each in runner.run(jobs)
        }
        return [text for job in jobs for text in texts[job.section]]

    def _provide(self, readers: Iterable[Readers]) -> None:
        if identities := self.models.adopt(readers):
            self.executor.provide(self.store.path / "models", identities)

    def _carry_out_and_note(self, plan: Plan, step: Step) -> None:
        drafts = plan.count("draft")
        rereads = plan.count("reread")
        self.watcher.log(f"To do: {drafts:,} pages from scans and {rereads:,} from stored features.")
        keeper = ArchiveKeeper(self.store, self.writer, step.folder)
        undrafted = (
            sum(len(keeper.undrafted(plan.job(name))) for name in plan.sections) if keeper.has_drafts else drafts
        )
        self._provide(plan.readers.values())
        self.watcher.begin(drafts + rereads, drafts - undrafted)
        runner = Runner(keeper, self.executor, self.watcher, undrafted, self.timeout)
        self.watcher.in_parts(partial(self._read, plan, runner, keeper), plan, self.executor)
        if summary := plan.outcome.summary():
            self.writer.stage(step.noting(self.store, summary=summary))
            self.writer.commit()

    def _read(self, plan: Plan, runner: Runner, keeper: ArchiveKeeper, sections: Sequence[str]) -> None:
        outcome = plan.outcome
        for job, finished in runner.run(map(plan.job, sections)):
            if isinstance(finished, Failure):
                cause = f"its section could not be read, and stays as it was: {finished.cause}"
                own = Outcome(failures=[(str(page.scan), cause) for page in job.pages])
            else:
                keeper.commit(job, finished.files)
                own = finished.outcome
                own.set_aside.update(
                    f"{each['book']} {each['page']}" for each in catalogue.set_aside(self.store, finished.rescanned)
                )
            outcome.add(own)
            if own.failures:
                self.watcher.log("Failed:\n" + "\n".join(map(": ".join, own.failures)), is_warning=True)
            failed = len(outcome.failures)
            tried = failed + outcome.pages_read
            if _ENOUGH_TO_JUDGE <= tried < plan.count("draft") and 2 * failed > tried:
                last = ": ".join(outcome.failures[-1])
                raise IncompleteError(f"stopped early: {failed} of {tried} pages failed. What was read is kept. {last}")
