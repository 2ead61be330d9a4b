"""An archive as the runner's keeper. Drafts wait on its disk, so a run that is stopped goes on from them."""

import hashlib
import time
from pathlib import Path
from typing import Any

from wenyuan.archive.commits import Writer
from wenyuan.archive.draft_files import is_whole
from wenyuan.archive.schemas import TABLES
from wenyuan.archive.store import Store
from wenyuan.io.files import replacing
from wenyuan.pipeline import finishing
from wenyuan.pipeline.drafting import Drafted
from wenyuan.pipeline.executors import Work
from wenyuan.pipeline.finishing import SectionFiles
from wenyuan.pipeline.jobs import PageJob, SectionJob
from wenyuan.records.drafts import LAYOUT_VERSION

# The draft of a run that was stopped waits this long for the run to be taken up again.
_DRAFT_SECONDS = 30 * 24 * 3600


class ArchiveKeeper:
    """The readings that are replaced are kept in the folder `previous` of the archive."""

    is_stored = True

    def __init__(self, store: Store, writer: Writer, previous: str = "") -> None:
        self._store = store
        self._writer = writer
        self._previous = previous
        # Failures are not kept on disk, so that a run that is taken up again tries them afresh.
        self._failures: dict[str, Drafted] = {}
        for draft in writer.work.glob("drafts/*"):
            if time.time() - draft.stat().st_mtime > _DRAFT_SECONDS:
                draft.unlink()

    @property
    def has_drafts(self) -> bool:
        return any(self._writer.work.glob("drafts/*"))

    def undrafted(self, job: SectionJob) -> list[PageJob]:
        files = {page: self._draft_file(page) for page in job.drafts()}
        return [page for page, file in files.items() if not (file.exists() and is_whole(file.read_bytes()))]

    def keep(self, page: PageJob, drafted: Drafted) -> None:
        if isinstance(drafted.draft, bytes):
            with replacing(self._draft_file(page), flush=False) as partial:
                partial.write_bytes(drafted.draft)
        else:
            self._failures[page.id] = drafted

    def reading(self, job: SectionJob) -> tuple[Work, Any]:
        stored = self._sound_files("", job.section)
        previous = self._sound_files(self._previous, job.section) if self._previous else {}
        return finishing.read_together, SectionFiles(job, self._drafts(job), stored, self._previous, previous)

    def commit(self, job: SectionJob, files: dict[str, bytes]) -> None:
        self._writer.stage(files)
        self._writer.commit()
        for page in job.drafts():
            self._failures.pop(page.id, None)
            self._draft_file(page).unlink(missing_ok=True)

    def _drafts(self, job: SectionJob) -> dict[str, Drafted]:
        return {
            page.id: self._failures.get(page.id) or Drafted(self._draft_file(page).read_bytes())
            for page in job.drafts()
        }

    def _sound_files(self, within: str, section: str) -> dict[str, bytes]:
        """A page table that has been damaged since the plan was made is an error: the section cannot go on without."""
        if not self._store.file(f"{within}pages", section).exists():
            return {}
        tables = [table for table in TABLES if table == "pages" or self._store.is_sound(within + table, section)]
        return {table: self._store.content(within + table, section) for table in tables}

    def _draft_file(self, page: PageJob) -> Path:
        name = hashlib.sha256(repr((page.recipe, LAYOUT_VERSION)).encode()).hexdigest()[:24]
        return self._writer.work / "drafts" / name


class Previewer(ArchiveKeeper):
    """Its sections give only their pages' texts. The drafts stay, for when the pages are read into the archive."""

    def reading(self, job: SectionJob) -> tuple[Work, Any]:
        return finishing.preview, SectionFiles(job, self._drafts(job))
