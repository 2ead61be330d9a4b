"""Running some sections of a long run as a flow run of their own."""

from contextvars import ContextVar

from prefect import flow

from wenyuan.pipeline.jobs import span
from wenyuan.tasks.sections import Coordinator

# Prefect sends a flow to the workers with each of its tasks, so the flow must not hold the coordinator itself.
_COORDINATOR: ContextVar[Coordinator] = ContextVar("coordinator")


def run_as_subflow(coordinator: Coordinator, sections: list[str]) -> None:
    first, last = coordinator.plan.job(sections[0]), coordinator.plan.job(sections[-1])
    token = _COORDINATOR.set(coordinator)
    try:
        _part(span([first.pages[0], last.pages[-1]]), sections)
    finally:
        _COORDINATOR.reset(token)


@flow(name="part of a long run", flow_run_name="{pages}", persist_result=False)
def _part(pages: str, sections: list[str]) -> None:
    _coordinator().run(sections)


def _coordinator() -> Coordinator:
    """A function is sent by its name, but a variable that the flow named would be sent whole."""
    return _COORDINATOR.get()
