"""Running a flow from the command line, against a real server."""

import importlib
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from wenyuan.cli.console import progress_bar, tell
from wenyuan.cli.first_run import compiling
from wenyuan.io.credentials import concealed
from wenyuan.records.errors import NothingReadError, ServerError

# How long the server is given to store the last task records, and the longest that it holds a batch of them.
_RECORD_SECONDS = 8
_FLUSH_SECONDS = 1.05


@contextmanager
def connected(meanwhile: Callable[[], object] = lambda: None) -> Iterator[str]:
    """Have a server that answers, and say where its dashboard is."""
    from wenyuan.cli.server import prefect_server

    with prefect_server(meanwhile) as dashboard:
        import httpx
        from prefect import get_client

        try:
            with get_client(sync_client=True) as client:
                # `/health` answers without the password.
                client.request("POST", "/flows/count", json={})
        except httpx.HTTPError as error:
            if isinstance(error, httpx.HTTPStatusError) and error.response.status_code in (401, 403):
                remedy = "set PREFECT_API_AUTH_STRING to USER:PASSWORD"
                raise ServerError(f"the Prefect server at {dashboard} wants its password: {remedy}") from None
            remedy = "start it, or unset PREFECT_API_URL"
            raise ServerError(f"no Prefect server answers at {dashboard} ({error}): {remedy}") from None
        tell(f"Dashboard: {dashboard}")
        yield dashboard


def load_flow(name: str) -> Any:
    """The flow `module:function` of wenyuan.flows."""
    module, function = name.split(":")
    return getattr(importlib.import_module(f"wenyuan.flows.{module}"), function)


def without_keys(parameters: dict[str, Any]) -> dict[str, Any]:
    """A flow's parameters as the dashboard may show them."""

    def shown(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(shown, value))
        return concealed(value) if isinstance(value, str) else value

    return {name: shown(value) for name, value in parameters.items()}


def run_flow(name: str, /, **parameters: Any) -> Any:
    """Run a flow with a progress bar, and return its result."""
    import httpx

    runs = []
    is_cancelled = False

    def announce(flow: Any, flow_run: Any, state: Any) -> None:
        runs.append(flow_run.id)
        tell(f"This run: {dashboard}/v2/runs/flow-run/{flow_run.id} (Ctrl-C cancels it; finished work is kept)")

    def while_the_server_starts() -> None:
        tell("Starting the Prefect server. `wenyuan dashboard` keeps it up between commands.")
        load_flow(name)

    with ExitStack() as stack:
        if name.startswith("digitize:"):
            stack.enter_context(compiling())
        dashboard = stack.enter_context(connected(while_the_server_starts))
        flow = load_flow(name).with_options(on_running=[announce])
        try:
            with progress_bar():
                return flow(**without_keys(parameters))
        except KeyboardInterrupt:
            is_cancelled = True
            raise
        except NothingReadError as error:
            return error.result  # The command lists the failures.
        except httpx.HTTPError as error:
            raise ServerError(
                f"the Prefect server was lost ({error}). Finished work is kept: run the command again"
            ) from error
        finally:
            for run in runs[:1]:
                _settle(run, is_cancelled)
                tell("To see this run again, start `wenyuan dashboard` and open its address.")


def _settle(run: Any, is_cancelled: bool) -> None:
    """Let the run's records arrive, then close those that never will."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    from wenyuan.tasks import runs

    EventsWorker.drain_all(timeout=_RECORD_SECONDS)
    APILogWorker.drain_all(timeout=_RECORD_SECONDS)
    deadline = time.monotonic() + _RECORD_SECONDS
    before = None
    while time.monotonic() < deadline:
        counts = runs.count_task_runs(run)
        if counts is None or (counts == before and counts.all and not counts.unfinished):
            break
        before = counts
        time.sleep(_FLUSH_SECONDS)
    runs.close_run(run, is_cancelled)
