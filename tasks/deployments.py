"""Putting right what a `serve` that was stopped during a run has left on the server."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from prefect import get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import ObjectNotFound

from wenyuan.archive.store import Store, is_archive
from wenyuan.tasks.runs import UNFINISHED, close_run, writing_run


def close_lost_runs(names: Iterable[str]) -> int:
    """Close the runs of these deployments, named `flow/deployment`, that no process carries on. Returns their number.

    A lost run keeps its deployment's one slot, for want of which every later run would be cancelled.
    """
    closed = 0
    with get_client(sync_client=True) as client:
        for name in names:
            with suppress(ObjectNotFound):
                deployment = client.read_deployment_by_name(name)
                own = FlowRunFilter.model_validate({"deployment_id": {"any_": [deployment.id]}, "state": UNFINISHED})
                runs = client.read_flow_runs(flow_run_filter=own)
                lost = [run for run in runs if not _is_alive(run)]
                for run in lost:
                    close_run(run.id)
                closed += len(lost)
                if limit := deployment.global_concurrency_limit:
                    slots = GlobalConcurrencyLimitUpdate(active_slots=len(runs) - len(lost))
                    client.update_global_concurrency_limit(limit.name, slots)
    return closed


def _is_alive(run: FlowRun) -> bool:
    archive = Path(run.parameters.get("archive", ""))
    return is_archive(archive) and run.id in (writing_run(Store(archive), half) for half in ("scans", "corpus"))
