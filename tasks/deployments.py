"""Putting right what a `serve` that was stopped during a run has left on the server."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from prefect import get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import ObjectNotFound

from wenyuan.archive.store import Store, is_archive
from wenyuan.tasks.runs import UNFINISHED, all_of, close_run, writing_run


def close_lost_runs(names: Iterable[str], stopped_at: datetime | None = None) -> int:
    """Close the runs of these deployments, named `flow/deployment`, that no process carries on. Returns their number.

    A lost run keeps its deployment's one slot, for want of which every later run would be cancelled. If Ctrl-C has
    stopped them, at the time `stopped_at`, they are marked as cancelled, and so are those that crashed of it.
    """
    closed = 0
    kinds = [*UNFINISHED, "CRASHED"] if stopped_at else UNFINISHED
    with get_client(sync_client=True) as client:
        for name in names:
            with suppress(ObjectNotFound):
                deployment = client.read_deployment_by_name(name)
                own = {"deployment_id": {"any_": [deployment.id]}, "state": {"type": {"any_": kinds}}}
                runs = all_of(client.read_flow_runs, flow_run_filter=FlowRunFilter.model_validate(own))
                runs = [run for run in runs if not (stopped_at and run.end_time and run.end_time < stopped_at)]
                lost = [run for run in runs if not _is_alive(run)]
                for run in lost:
                    close_run(run.id, is_cancelled=bool(stopped_at))
                closed += len(lost)
                if limit := deployment.global_concurrency_limit:
                    slots = GlobalConcurrencyLimitUpdate(active_slots=len(runs) - len(lost))
                    client.update_global_concurrency_limit(limit.name, slots)
    return closed


def _is_alive(run: FlowRun) -> bool:
    archive = Path(run.parameters.get("archive", ""))
    return is_archive(archive) and run.id in (writing_run(Store(archive), half) for half in ("scans", "corpus"))
