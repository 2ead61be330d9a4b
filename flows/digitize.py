"""Digitizing scans, and reprocessing what was digitized."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from prefect import flow

from wenyuan.archive.drafting import discard_drafts
from wenyuan.archive.jobs import Context, Outcome, SectionJob, span
from wenyuan.archive.planning import Plan, adopt_model, choose_model
from wenyuan.archive.reprocessing import Selection, forget_older
from wenyuan.archive.store import Store, Writer
from wenyuan.tasks import reading
from wenyuan.tasks.runs import named_for, sole_writer
from wenyuan.tasks.sections import Coordinator
from wenyuan.tasks.summary import publish_summary
from wenyuan.tasks.workers import Workers
from wenyuan.tasks.workers import workers as start_workers

# A longer run is split into subflows, so that none holds more than a few thousand tasks for each dozen workers.
SECTIONS_PER_RUN = 100
PAGE_TIMEOUT = 300.0


@dataclass(frozen=True, repr=False)
class Report:
    outcome: Outcome
    up_to_date: int
    waiting: int
    left: list[tuple[str, str]]  # pages that failed in earlier runs or could not be redone, with the cause


@flow(name="digitize", flow_run_name=named_for("digitize", "sources"), persist_result=False)
def digitize(
    sources: list[str],
    archive: str,
    model: str | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    direction: Literal["vertical", "horizontal"] | None = None,
    settle: float = 0,
    page_timeout: float = PAGE_TIMEOUT,
) -> Report:
    """Read the new and changed pages of the sources into an archive.

    Args:
        sources: Images, PDFs, ZIPs, folders of pages or of books, or IIIF manifests.
        archive: The archive's folder. It is made if it is new.
        model: `auto`, `classical`, `modern` or a model file. By default, the one that the archive last used.
        workers: How many pages are read at once. By default, one for each core.
        cluster: The address of a Dask scheduler to use in place of local workers.
        direction: The direction of the text, where it should not be detected.
        settle: Files modified in the last so many seconds are left for the next run.
        page_timeout: Seconds after which a page is taken to hang.
    """
    store = Store.create(archive)
    with sole_writer(store, "scans") as writer, start_workers(workers, cluster) as pool:
        model = choose_model(store, model)
        local, lost = reading.download(sources, store.path / "downloads")
        plan = reading.plan_digitization(store, local, model, direction, settle)
        plan.left += lost
        return _carry_out(
            plan, writer, Context(str(store.path), adopt_model(store, model), page_timeout, _stamp()), pool
        )


@flow(name="reprocess", flow_run_name=named_for("reprocess", "books", "archive"), persist_result=False)
def reprocess(
    archive: str,
    model: str | None = None,
    books: list[str] | None = None,
    below_confidence: float | None = None,
    failed: bool = False,
    from_scans: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    direction: Literal["vertical", "horizontal"] | None = None,
    page_timeout: float = PAGE_TIMEOUT,
) -> Report:
    """Redo the stages that a new model, setting or scan has made stale. The replaced reading can be restored.

    Args:
        archive: The archive's folder.
        model: `auto`, `classical`, `modern` or a model file. By default, the one that the archive last used.
        books: Only these books.
        below_confidence: Only pages whose expected accuracy is below this.
        failed: Only pages that failed, which are tried again.
        from_scans: Cut the pages again even where their stored features would serve.
        workers: How many pages are read at once. By default, one for each core.
        cluster: The address of a Dask scheduler to use in place of local workers.
        direction: The direction of the text, where it should not be detected.
        page_timeout: Seconds after which a page is taken to hang.
    """
    store = Store(archive)
    with sole_writer(store, "scans") as writer, start_workers(workers, cluster) as pool:
        model, selection = choose_model(store, model), Selection(books or (), below_confidence, failed)
        plan = reading.plan_reprocessing(store, model, selection, direction, from_scans)
        context = Context(str(store.path), adopt_model(store, model), page_timeout, _stamp(), keep_previous=True)
        report = _carry_out(plan, writer, context, pool)
        forget_older(store, context.run)
        return report


def _stamp() -> str:
    return datetime.now(UTC).strftime("%Y%m%dT%H%M%S%f")


def _carry_out(plan: Plan, writer: Writer, context: Context, pool: Workers) -> Report:
    sections = list(plan.sections.values())
    coordinator = Coordinator(writer, context, pool, sections)
    if len(sections) <= SECTIONS_PER_RUN:
        coordinator.run(sections)
    else:
        size = max(SECTIONS_PER_RUN, 8 * pool.count)
        for start in range(0, len(sections), size):
            _run_as_subflow(coordinator, sections[start : start + size])
    discard_drafts(writer)
    publish_summary(writer.store, plan, coordinator.outcome)
    return Report(coordinator.outcome, plan.up_to_date, plan.waiting, plan.left)


def _run_as_subflow(coordinator: Coordinator, sections: list[SectionJob]) -> None:
    @flow(name="part of a long run", flow_run_name="{pages}", persist_result=False)
    def part(pages: str) -> None:
        coordinator.run(sections)

    part(span([sections[0].pages[0], sections[-1].pages[-1]]))
