"""Digitizing scans, and reprocessing what was digitized."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from prefect import flow, runtime
from prefect.states import Completed
from pydantic import Field

from wenyuan.archive.store import Store
from wenyuan.io.credentials import revealed, without_secrets
from wenyuan.pipeline import previous
from wenyuan.pipeline.desk import Desk
from wenyuan.pipeline.jobs import Outcome
from wenyuan.pipeline.model_choice import ModelChoice
from wenyuan.pipeline.plan import Plan
from wenyuan.pipeline.reprocessing import Selection
from wenyuan.records.errors import InputError
from wenyuan.tasks import reading
from wenyuan.tasks.common import log
from wenyuan.tasks.runs import fail_unless, named_for, sole_writer
from wenyuan.tasks.sections import Coordinator
from wenyuan.tasks.subflows import run_as_subflow
from wenyuan.tasks.summary import publish_summary
from wenyuan.tasks.workers import Workers
from wenyuan.tasks.workers import workers as start_workers

# A longer run is split into subflows, so that none holds more than a few thousand tasks for each dozen workers.
SECTIONS_PER_RUN = 100
PAGE_TIMEOUT = 300.0
ShippedModel = Literal["auto", "classical", "classical-mqdf", "modern"]
AtLeastOne = Field(ge=1)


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
    model: ShippedModel | str | None = None,
    workers: Annotated[int, AtLeastOne] | None = None,
    cluster: str | None = None,
    direction: Literal["vertical", "horizontal"] | None = None,
    settle: Annotated[float, Field(ge=0)] = 0,
    page_timeout: Annotated[float, AtLeastOne] = PAGE_TIMEOUT,
) -> Any:
    """Read the new and changed pages of the sources into an archive.

    Args:
        sources: Images, PDFs, ZIPs, folders of pages or of books, IIIF manifests, or addresses such as s3://.
        archive: The archive's folder. It is made if it is new.
        model: A shipped model or a model file. By default, the one that the archive last used.
        workers: How many pages are read at once. By default, one for each core.
        cluster: The address of a Dask scheduler to use in place of local workers.
        direction: The direction of the text, where it should not be detected.
        settle: Files modified in the last so many seconds are left for the next run, as an inbox needs.
        page_timeout: Seconds after which a page is taken to hang.
    """
    store = Store.create(archive)
    if settle and runtime.deployment.id and store.is_busy("scans"):
        return Completed(name="Skipped", message="Another run is writing to the archive. The next will look again.")
    with sole_writer(store, "scans") as writer, start_workers(workers, cluster) as pool:
        models = _models(store, model)
        local, lost = reading.download(list(map(revealed, sources)), store.path / "downloads")
        plan = reading.plan_digitization(writer, local, models, direction, settle)
        plan.left += lost + reading.keep_records(store.path, plan)
        if not (plan.sections or plan.up_to_date or plan.left or settle):
            raise InputError(f"no page was found in {without_secrets(', '.join(sources))}")
        if plan.models and (model or not store.manifest().get("model")):
            models.adopt([models.id_for_book()])
            writer.commit(manifest=models.as_default())
        return _carry_out(plan, Desk(store, writer), models, pool, page_timeout)


@flow(name="reprocess", flow_run_name=named_for("reprocess", "books", "archive"), persist_result=False)
def reprocess(
    archive: str,
    model: ShippedModel | str | None = None,
    books: list[str] | None = None,
    below_confidence: Annotated[float, Field(ge=0, le=1)] | None = None,
    failed: bool = False,
    from_scans: bool = False,
    workers: Annotated[int, AtLeastOne] | None = None,
    cluster: str | None = None,
    direction: Literal["vertical", "horizontal"] | None = None,
    page_timeout: Annotated[float, AtLeastOne] = PAGE_TIMEOUT,
) -> Report:
    """Redo the stages that a new model, setting or scan has made stale. The replaced reading can be restored.

    Args:
        archive: The archive's folder.
        model: A shipped model or a model file. By default, the one that each book was last read with.
        books: Only these books.
        below_confidence: Only pages whose expected accuracy is below this.
        failed: Only pages that failed, which are tried again.
        from_scans: Cut the pages again even where their stored features would serve.
        workers: How many pages are read at once. By default, one for each core.
        cluster: The address of a Dask scheduler to use in place of local workers.
        direction: The direction of the text, where it should not be detected.
        page_timeout: Seconds after which a page is taken to hang.
    """
    store, selection = Store(archive), Selection(books or (), below_confidence, failed, direction, from_scans)
    with sole_writer(store, "scans") as writer, start_workers(workers, cluster) as pool:
        models = _models(store, model)
        plan = reading.plan_reprocessing(models, selection)
        report = _carry_out(plan, Desk(store, writer, previous.begin(store, writer)), models, pool, page_timeout)
        previous.end(store, writer, models.after_reprocessing(selection.books) if selection.takes_whole_books else {})
        return report


def _models(store: Store, model: str | None) -> ModelChoice:
    models = ModelChoice(store, model)
    log(f"Model: {models.for_book()} ({models.id_for_book()}).")
    return models


def _carry_out(plan: Plan, desk: Desk, models: ModelChoice, pool: Workers, page_timeout: float) -> Report:
    log(f"To do: {plan.count('draft'):,} pages from scans and {plan.count('reread'):,} from stored features.")
    coordinator, sections = Coordinator(plan, desk, models, pool, page_timeout), list(plan.sections)
    if len(sections) <= SECTIONS_PER_RUN:
        coordinator.run(sections)
    else:
        size = max(SECTIONS_PER_RUN, 8 * pool.count)
        for start in range(0, len(sections), size):
            run_as_subflow(coordinator, sections[start : start + size])
    outcome = coordinator.outcome
    publish_summary(plan, outcome)
    report = Report(outcome, plan.up_to_date, plan.waiting, plan.left)
    fail_unless(outcome.pages_read + outcome.pages_reread + plan.up_to_date, outcome.failures + plan.left, report)
    return report
