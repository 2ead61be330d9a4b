"""Reading pages as one book, without Prefect or an archive."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

from wenyuan.pipeline.drafting import Drafted
from wenyuan.pipeline.executors import InProcess, Site, Work, processes
from wenyuan.pipeline.guards import Failure
from wenyuan.pipeline.jobs import PageJob, Readers, SectionJob
from wenyuan.pipeline.runner import Runner
from wenyuan.pipeline.watching import Watcher
from wenyuan.reading.finish import SECTION_PAGES, finish_pages
from wenyuan.records.drafts import Draft, PageReading
from wenyuan.records.page import Direction
from wenyuan.records.scan import Scan


def read_book(
    scans: Sequence[Scan], readers: Readers, direction: Direction | None = None, workers: int = 1
) -> Iterator[PageReading | Failure]:
    """A page's reading, or the reason that it could not be read, for each scan in order."""
    Site().model(readers)  # One that cannot be used is refused before any worker starts.
    pages = [
        PageJob(str(number), "", scan.stem, "", scan, "draft", readers, direction) for number, scan in enumerate(scans)
    ]
    jobs = [
        SectionJob(str(start), pages[start : start + SECTION_PAGES]) for start in range(0, len(pages), SECTION_PAGES)
    ]
    due = [job.section for job in reversed(jobs)]
    ended = {}
    keeper = _InMemory()
    with processes(workers) if min(workers, len(scans)) > 1 else nullcontext(InProcess()) as executor:
        for job, result in Runner(keeper, executor, Watcher(), len(pages), timeout=None).run(jobs):
            keeper.forget(job)
            ended[job.section] = [result] * len(job.pages) if isinstance(result, Failure) else result
            while due and due[-1] in ended:
                yield from ended.pop(due.pop())


class _InMemory:
    is_stored = False

    def __init__(self) -> None:
        self._drafts: dict[str, Any] = {}

    def undrafted(self, job: SectionJob) -> list[PageJob]:
        return job.pages

    def keep(self, page: PageJob, drafted: Drafted) -> None:
        self._drafts[page.id] = drafted.draft

    def reading(self, job: SectionJob) -> tuple[Work, Any]:
        return read_together, (job.pages[0].readers, [self._drafts[page.id] for page in job.pages])

    def forget(self, job: SectionJob) -> None:
        for page in job.pages:
            del self._drafts[page.id]


def read_together(section: tuple[Readers, list[Draft | Failure]], site: Site) -> list[PageReading | Failure]:
    readers, drafts = section
    pages = iter(finish_pages([each for each in drafts if isinstance(each, Draft)], site.model(readers)))
    return [next(pages) if isinstance(each, Draft) else each for each in drafts]
