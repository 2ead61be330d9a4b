"""Running a flow from the command line, against a real server."""

import importlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wenyuan.cli.console import progress_bar, tell
from wenyuan.errors import ServerError

# How long the server is given to store the last task records, and the longest that it holds a batch of them.
_RECORD_SECONDS, _FLUSH_SECONDS = 8, 1.05


@contextmanager
def connected() -> Iterator[None]:
    """Have a server that answers, and say where its dashboard is."""
    from wenyuan.cli.server import prefect_server

    with prefect_server() as dashboard:
        from prefect import get_client

        with get_client(sync_client=True) as client:
            if problem := client.api_healthcheck():
                raise ServerError(
                    f"no Prefect server answers at {dashboard} ({problem}): start it, or unset PREFECT_API_URL"
                )
        tell(f"Dashboard: {dashboard}")
        yield


def load_flow(name: str) -> Any:
    """The flow `module:function` of wenyuan.flows."""
    module, function = name.split(":")
    return getattr(importlib.import_module(f"wenyuan.flows.{module}"), function)


def run_flow(name: str, /, **parameters: Any) -> Any:
    """Run a flow with a progress bar, and return its result."""
    import httpx

    runs = []
    with connected():
        flow = load_flow(name).with_options(on_running=[lambda flow, flow_run, state: runs.append(flow_run.id)])
        try:
            with progress_bar():
                return flow(**parameters)
        except httpx.HTTPError as error:
            raise ServerError(
                f"the Prefect server was lost ({error}). Finished work is kept: run the command again"
            ) from error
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
        time.sleep(_FLUSH_SECONDS)
    runs.close_run(run)
