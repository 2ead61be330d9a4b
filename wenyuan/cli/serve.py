"""Serving deployments, which run on their schedules or from the dashboard."""

import inspect
import signal
import threading
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from wenyuan.cli.config import Deployment, read_config
from wenyuan.cli.console import tell
from wenyuan.cli.launch import connected, load_flow, without_keys
from wenyuan.records.errors import InputError
from wenyuan.records.naming import counted

app = typer.Typer()


@app.command()
def serve(
    config: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A TOML file of deployments.")],
) -> None:
    """Serve scheduled and on-demand runs, until Ctrl-C."""
    wanted = read_config(config)
    with connected():
        import prefect

        from wenyuan.tasks.deployments import close_lost_runs

        deployments = [_to_prefect(deployment, config) for deployment in wanted]
        if lost := close_lost_runs(each.full_name for each in deployments):
            tell(f"Closed {counted(lost, 'run')} that had been lost.")
        for deployment in wanted:
            schedule = deployment.cron or (
                f"every {deployment.every:g} s" if deployment.every else "from the dashboard"
            )
            tell(f"Serving {deployment.name}: {schedule}")
        interruptions: list[datetime] = []
        signal.signal(signal.SIGINT, partial(_interrupt, interruptions))
        try:
            prefect.serve(*deployments, pause_on_shutdown=False, print_starting_message=False, query_seconds=5)
        finally:
            for moment in interruptions[:1]:
                close_lost_runs((each.full_name for each in deployments), stopped_at=moment)


@app.command()
def dashboard() -> None:
    """Keep the dashboard of all runs open, until Ctrl-C."""
    with connected():
        threading.Event().wait()


def _interrupt(interruptions: list[datetime], *_: Any) -> None:
    """Ctrl-C as usual, but with its time noted."""
    interruptions.append(datetime.now(UTC))
    raise KeyboardInterrupt


def _to_prefect(deployment: Deployment, config: Path) -> Any:
    from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
    from prefect.exceptions import ParameterTypeError
    from prefect.schedules import Cron, Interval
    from prefect.types.entrypoint import EntrypointType

    flow = load_flow(deployment.flow)
    try:
        inspect.signature(flow.fn).bind(**deployment.parameters)
        flow.validate_parameters(deployment.parameters)
        schedule = None
        if deployment.cron:
            schedule = Cron(deployment.cron, timezone=deployment.timezone)
        elif deployment.every:
            schedule = Interval(deployment.every, timezone=deployment.timezone)
        return flow.to_deployment(
            deployment.name,
            parameters=without_keys(deployment.parameters),
            schedule=schedule,
            concurrency_limit=ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW),
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
    except (TypeError, ValueError, ParameterTypeError) as error:
        raise InputError(f"{config}: [{deployment.name}]: {error}") from None
