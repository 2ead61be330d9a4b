"""The coordinator's part: keeping the drafts that workers return, and committing their sections."""

import hashlib
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from wenyuan.archive.commits import Writer
from wenyuan.archive.corrections import Log
from wenyuan.archive.page_row import Key
from wenyuan.archive.schemas import TABLES
from wenyuan.archive.store import Store
from wenyuan.io.files import replacing
from wenyuan.models.reading import load_model
from wenyuan.pipeline.drafting import Drafted, draft_shard, is_whole, survey_sample
from wenyuan.pipeline.finishing import Dossier, Finished, finish_section
from wenyuan.pipeline.jobs import Outcome, PageJob, SectionJob
from wenyuan.pipeline.model_choice import ModelChoice
from wenyuan.pipeline.plan import Plan
from wenyuan.pipeline.sharding import SHARD_PAGES, batches, shards
from wenyuan.records.drafts import LAYOUT_VERSION

# The draft of a run that was stopped waits this long for the run to be taken up again.
_DRAFT_SECONDS = 30 * 24 * 3600


class Desk:
    """With a `previous_folder`, the readings that are replaced are kept there."""

    def __init__(self, store: Store, writer: Writer, previous_folder: str | None = None) -> None:
        self.store, self.writer, self.previous_folder = store, writer, previous_folder
        self._log = Log(store.path)
        # Failures are not kept on disk, so that a run that is taken up again tries them afresh.
        self._failures: dict[Key, bytes] = {}
        for draft in writer.work.glob("drafts/*"):
            if time.time() - draft.stat().st_mtime > _DRAFT_SECONDS:
                draft.unlink()

    def undrafted(self, job: SectionJob) -> list[PageJob]:
        """The pages to draft of which no earlier run has left a draft."""
        files = {page: self._draft_file(page) for page in job.drafts()}
        return [page for page, file in files.items() if not (file.exists() and is_whole(file.read_bytes()))]

    def keep(self, pages: Sequence[PageJob], drafts: Iterable[Drafted]) -> None:
        for page, draft in zip(pages, drafts, strict=True):
            if draft.error:
                self._failures[page.key] = draft.content
            else:
                with replacing(self._draft_file(page), flush=False) as partial:
                    partial.write_bytes(draft.content)

    def dossier(self, job: SectionJob) -> Dossier:
        drafts = {
            page.key: self._failures.get(page.key) or self._draft_file(page).read_bytes() for page in job.drafts()
        }
        dossier = Dossier(job, self._sound_files("", job.section), drafts, previous_folder=self.previous_folder)
        if self.previous_folder:
            dossier.previous_files = self._sound_files(self.previous_folder, job.section)
        for entry, edit in self._log.edits() if dossier.files else ():
            if (edit.book, edit.page) in drafts:
                dossier.corrections.setdefault((edit.book, edit.page), []).append(entry)
        return dossier

    def commit(self, job: SectionJob, finished: Finished) -> None:
        self.writer.stage(finished.files)
        self.writer.commit()
        for page in job.drafts():
            self._failures.pop(page.key, None)
            self._draft_file(page).unlink(missing_ok=True)

    def _sound_files(self, within: str, section: str) -> dict[str, bytes]:
        """A page table that has been damaged since the plan was made is an error: the section cannot go on without."""
        if not self.store.file(f"{within}pages", section).exists():
            return {}
        tables = [table for table in TABLES if table == "pages" or self.store.is_sound(within + table, section)]
        return {table: self.store.content(within + table, section) for table in tables}

    def _draft_file(self, page: PageJob) -> Path:
        """The name covers the scan, the model and the options."""
        return self.writer.work / "drafts" / hashlib.sha256(repr((page, LAYOUT_VERSION)).encode()).hexdigest()[:24]


def carry_out_here(plan: Plan, desk: Desk, models: ModelChoice, timeout: float = 600) -> Outcome:
    """Do a plan's work in this process alone, with no workers."""
    outcome = Outcome()
    models.adopt(plan.models)
    for job in plan.jobs():
        for sample, pages in batches(job.drafts(), desk.undrafted(job)):
            model = load_model(models.name_of(pages[0].model))
            survey = survey_sample(sample, model, timeout)
            for shard in shards(pages, survey, SHARD_PAGES):
                desk.keep(shard, draft_shard(shard, model, survey, timeout))
        finished = finish_section(desk.dossier(job), lambda identity: load_model(models.name_of(identity)))
        desk.commit(job, finished)
        outcome.add(finished.outcome)
    return outcome
