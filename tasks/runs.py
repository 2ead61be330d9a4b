"""Flow runs on the dashboard: naming them, and leaving none marked Running, which a killed process cannot do itself."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from prefect import get_client, runtime
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed, State

from wenyuan.archive.commits import Writer
from wenyuan.archive.store import Half, Store
from wenyuan.io.credentials import without_secrets
from wenyuan.io.files import replacing
from wenyuan.records.errors import NothingReadError
from wenyuan.tasks.artifacts import best_effort
from wenyuan.tasks.common import log

UNFINISHED = {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}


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


def fail_unless(succeeded: int, failures: Sequence[tuple[str, str]], result: object) -> None:
    """Fail a run of which nothing succeeded and something failed."""
    if failures and not succeeded:
        causes = "; ".join(f"{name}: {cause}" for name, cause in failures[:3])
        error = NothingReadError(without_secrets(f"nothing could be read ({len(failures):,} failed). {causes}"))
        error.result = result
        raise error


def close_run(flow_run: UUID) -> None:
    """Mark whatever is unfinished in a flow run that has ended, itself included, as crashed."""
    crashed: State = Crashed(message="The process that ran this was lost.")
    own = FlowRunFilter.model_validate({"id": {"any_": [flow_run]}})
    with best_effort(), suppress(ObjectNotFound), get_client(sync_client=True) as client:
        children = FlowRunFilter.model_validate({"parent_flow_run_id": {"any_": [flow_run]}})
        for child in client.read_flow_runs(flow_run_filter=children):
            close_run(child.id)
        unfinished = TaskRunFilter.model_validate({"state": UNFINISHED})
        for task_run in client.read_task_runs(flow_run_filter=own, task_run_filter=unfinished):
            client.set_task_run_state(task_run.id, crashed, force=True)
        state = client.read_flow_run(flow_run).state
        if state and not state.is_final():
            client.set_flow_run_state(flow_run, crashed, force=True)


class TaskCounts(NamedTuple):
    all: int
    unfinished: int


def count_task_runs(flow_run: UUID) -> TaskCounts | None:
    """How many of a flow run's tasks the server has recorded; None if it does not answer."""
    own = {"flow_runs": {"id": {"any_": [str(flow_run)]}}}
    with best_effort(), get_client(sync_client=True) as client:
        filters = own, own | {"task_runs": {"state": UNFINISHED}}
        return TaskCounts(*(client.request("POST", "/task_runs/count", json=each).json() for each in filters))
    return None
