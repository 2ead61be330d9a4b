"""Running a flow from the command line, against a real server."""

import importlib
import time
from typing import Any

from wenyuan.cli.console import progress_bar, tell
from wenyuan.cli.server import prefect_server
from wenyuan.errors import ServerError

# How long the server is given to store the last task records.
_RECORD_SECONDS = 8


def run_flow(name: str, /, **parameters: Any) -> Any:
    """Run the flow `module:function` of wenyuan.flows, and return its result."""
    with prefect_server() as dashboard:
        import httpx
        from prefect import get_client

        module, function = name.split(":")
        flow, runs = getattr(importlib.import_module(f"wenyuan.flows.{module}"), function), []
        with get_client(sync_client=True) as client:
            if problem := client.api_healthcheck():
                raise ServerError(f"no Prefect server answers at {dashboard} ({problem}): start it, or unset PREFECT_API_URL")
        tell(f"Dashboard: {dashboard}")
        try:
            with progress_bar():
                return flow.with_options(on_running=[lambda flow, flow_run, state: runs.append(flow_run.id)])(**parameters)
        except httpx.HTTPError as error:
            raise ServerError(f"the Prefect server was lost ({error}). Finished work is kept: run the command again") from error
        finally:
            for run in runs[:1]:
                _settle(run)


def _settle(run: Any) -> None:
    """Let the run's records arrive, then close those that never will."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    from wenyuan.tasks import runs

    EventsWorker.drain_all(timeout=_RECORD_SECONDS)
    APILogWorker.drain_all(timeout=_RECORD_SECONDS)
    deadline, before = time.monotonic() + _RECORD_SECONDS, None
    while time.monotonic() < deadline:
        counts = runs.count_task_runs(run)
        if counts is None or (counts == before and counts.all and not counts.unfinished):
            break
        before = counts
        time.sleep(0.5)
    runs.close_run(run)
