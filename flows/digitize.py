"""Digitizing scans, and reprocessing what was digitized."""

from typing import Annotated, Any, Literal

from prefect import flow, runtime
from prefect.states import Completed
from pydantic import Field

from wenyuan.archive.store import Store
from wenyuan.io.credentials import revealed
from wenyuan.io.remote import is_remote
from wenyuan.pipeline.outcome import Outcome
from wenyuan.pipeline.reprocessing import Selection
from wenyuan.pipeline.runs import Run
from wenyuan.tasks.executor import DaskExecutor
from wenyuan.tasks.runs import ending, named_for, sole_writer
from wenyuan.tasks.summary import publish_summary
from wenyuan.tasks.watcher import DashboardWatcher
from wenyuan.tasks.workers import workers as start_workers

PAGE_TIMEOUT = 300.0
# The dashboard's form shows each title on a tab.
ShippedModel = Annotated[Literal["auto", "classical", "classical-mqdf", "modern"], Field(title="Shipped model")]
ModelFile = Annotated[str, Field(title="Model file")]
KnownReader = Annotated[Literal["ppocr", "none"], Field(title="By name")]
ReaderFolder = Annotated[str, Field(title="Folder")]
Default = Annotated[None, Field(title="As before")]
AtLeastOne = Field(ge=1)


@flow(name="digitize", flow_run_name=named_for("digitize", "sources"), persist_result=False)
def digitize(
    sources: list[str],
    archive: str,
    model: ShippedModel | ModelFile | Default = None,
    workers: Annotated[int, AtLeastOne] | None = None,
    cluster: str | None = None,
    direction: Literal["vertical", "horizontal"] | None = None,
    settle: Annotated[float, Field(ge=0)] = 0,
    page_timeout: Annotated[float, AtLeastOne] = PAGE_TIMEOUT,
    second_reader: KnownReader | ReaderFolder | Default = None,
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
        second_reader: ppocr, which is downloaded once; a folder; or none. By default, the one that was last used.
    """
    store = Store.create(archive)
    if settle and runtime.deployment.id and store.is_busy("scans"):
        return Completed(name="Skipped", message="Another run is writing to the archive. The next will look again.")
    with sole_writer(store, "scans") as writer, start_workers(workers, cluster) as pool:
        run = Run(store, writer, model, second_reader, DaskExecutor(pool), DashboardWatcher(), page_timeout)
        # The address of a store is kept with its pages, so its login is put in only to reach it.
        wanted = [source if is_remote(source) else revealed(source) for source in sources]
        return _reported(run.digitize(wanted, direction, settle))


@flow(name="reprocess", flow_run_name=named_for("reprocess", "books", "archive"), persist_result=False)
def reprocess(
    archive: str,
    model: ShippedModel | ModelFile | Default = None,
    books: list[str] | None = None,
    below_confidence: Annotated[float, Field(ge=0, le=1)] | None = None,
    failed: bool = False,
    from_scans: bool = False,
    workers: Annotated[int, AtLeastOne] | None = None,
    cluster: str | None = None,
    direction: Literal["vertical", "horizontal"] | None = None,
    page_timeout: Annotated[float, AtLeastOne] = PAGE_TIMEOUT,
    second_reader: KnownReader | ReaderFolder | Default = None,
) -> Any:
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
        second_reader: ppocr, which is downloaded once; a folder; or none. By default, the one that was last used.
    """
    store = Store(archive)
    selection = Selection(books or (), below_confidence, failed, direction, from_scans)
    with sole_writer(store, "scans") as writer, start_workers(workers, cluster) as pool:
        run = Run(store, writer, model, second_reader, DaskExecutor(pool), DashboardWatcher(), page_timeout)
        return _reported(run.reprocess(selection))


def _reported(outcome: Outcome) -> Any:
    publish_summary(outcome)
    return ending(
        outcome, outcome.pages_read + outcome.pages_reread + outcome.pages_moved, outcome.failures, outcome.left
    )
