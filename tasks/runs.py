"""Flow runs on the dashboard: naming them, and leaving none marked Running, which a killed process cannot do itself."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

from prefect import get_client, runtime
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Completed, Crashed, State

from wenyuan.archive.commits import Writer
from wenyuan.archive.store import Half, Store
from wenyuan.io.credentials import without_secrets
from wenyuan.io.files import replacing
from wenyuan.records.errors import NothingReadError
from wenyuan.tasks.artifacts import best_effort
from wenyuan.tasks.common import log

UNFINISHED = ["PENDING", "RUNNING", "CANCELLING"]
WITH_FAILURES = "CompletedWithFailures"


def named_for(verb: str, *parameters: str) -> Callable[[], str]:
    """Names a run for the files in the first of these parameters that has any, as in `digitize 論語, 孟子`."""

    def name() -> str:
        given = next(filter(None, map(runtime.flow_run.parameters.get, parameters)), ())
        names = [
            Path(without_secrets(each).partition("?$")[0]).name
            for each in ([given] if isinstance(given, str) else given)
        ]
        return f"{verb} {', '.join(names[:3])}" + (f" and {len(names) - 3} more" if len(names) > 3 else "")

    return name


@contextmanager
def sole_writer(store: Store, half: Half) -> Iterator[Writer]:
    """Lock half of an archive for this flow run. Whichever run held the lock before is therefore over.

    A deployment's run waits for the lock, as nobody is there to start it again.
    """
    is_unattended = runtime.deployment.id is not None
    if is_unattended and store.is_busy(half):
        log("Another run is writing to the archive. Waiting for it to end.")
    with store.writing(half, wait=is_unattended) as writer:
        record = writer.work / "flow-run"
        if record.exists() and record.read_text() != str(runtime.flow_run.id):
            close_run(UUID(record.read_text()))
        with replacing(record) as partial:
            partial.write_text(str(runtime.flow_run.id))
        yield writer


def writing_run(store: Store, half: Half) -> UUID | None:
    """The flow run that holds the lock of half an archive."""
    record = store.path / "work" / half / "flow-run"
    return UUID(record.read_text()) if store.is_busy(half) and record.exists() else None


def ending(
    result: Any, succeeded: int, failures: Sequence[tuple[str, str]], unmended: Sequence[tuple[str, str]] = ()
) -> Any:
    """What a flow returns. It fails if all that it tried did, and its state has a name of its own if anything did.

    What is `unmended` failed in an earlier run, and was not tried in this one.
    """
    every = [*failures, *unmended]
    causes = without_secrets("; ".join(f"{name}: {cause}" for name, cause in every[:3]))
    if failures and not succeeded:
        error = NothingReadError(f"nothing could be read ({len(failures):,} failed). {causes}")
        error.result = result
        raise error
    return Completed(name=WITH_FAILURES, message=f"{len(every):,} failed. {causes}", data=result) if every else result


def all_of(read: Callable[..., list], **filters: Any) -> list:
    """All that one of the client's readers finds. The server gives only so many at a time."""
    found: list = []
    while page := read(**filters, offset=len(found)):
        found += page
    return found


def close_run(flow_run: UUID, is_cancelled: bool = False) -> None:
    """Mark whatever is unfinished in a flow run that has ended, itself included, as crashed or as cancelled.

    Prefect takes Ctrl-C for a crash, so what has crashed in a cancelled run is marked too.
    """
    state: State = Cancelled(message="Stopped by Ctrl-C.") if is_cancelled else Crashed(message="Its process was lost.")
    kinds = [*UNFINISHED, "CRASHED"] if is_cancelled else UNFINISHED
    own = FlowRunFilter.model_validate({"id": {"any_": [flow_run]}})
    with best_effort(), suppress(ObjectNotFound), get_client(sync_client=True) as client:
        children = FlowRunFilter.model_validate({"parent_flow_run_id": {"any_": [flow_run]}})
        for child in all_of(client.read_flow_runs, flow_run_filter=children):
            close_run(child.id, is_cancelled)
        unfinished = TaskRunFilter.model_validate({"state": {"type": {"any_": kinds}}})
        for task_run in all_of(client.read_task_runs, flow_run_filter=own, task_run_filter=unfinished):
            client.set_task_run_state(task_run.id, state, force=True)
        present = client.read_flow_run(flow_run).state
        if present and present.type.value in kinds:
            client.set_flow_run_state(flow_run, state, force=True)


class TaskCounts(NamedTuple):
    all: int
    unfinished: int


def count_task_runs(flow_run: UUID) -> TaskCounts | None:
    """How many of a flow run's tasks the server has recorded; None if it does not answer."""
    own = {"flow_runs": {"id": {"any_": [str(flow_run)]}}}
    with best_effort(), get_client(sync_client=True) as client:
        filters = own, own | {"task_runs": {"state": {"type": {"any_": UNFINISHED}}}}
        return TaskCounts(*(client.request("POST", "/task_runs/count", json=each).json() for each in filters))
    return None
