"""Telling the dashboard what a run is doing: its log, its progress, its steps, and the parts of a long run."""

import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from prefect import artifacts, flow

from wenyuan.pipeline.executors import Executor
from wenyuan.pipeline.jobs import span
from wenyuan.pipeline.plan import Plan
from wenyuan.pipeline.watching import Watcher
from wenyuan.tasks.artifacts import best_effort, clear_artifacts
from wenyuan.tasks.common import in_place, log

# A longer run is split into subflows, so that none holds more than a few thousand tasks for each dozen workers.
SECTIONS_PER_RUN = 100
_UPDATE_SECONDS = 15
# Prefect sends a flow to the workers with each of its tasks, so the flow must not hold the run itself.
_RUN: ContextVar[Callable[[Sequence[str]], None]] = ContextVar("run")


class DashboardWatcher(Watcher):
    def __init__(self) -> None:
        super().__init__()
        self._card: Any = None
        self._started = self._updated = time.monotonic()
        self._done_before = 0
        # A run that is retried keeps its id, and would show the cards of its last attempt.
        clear_artifacts()

    def log(self, message: str, is_warning: bool = False) -> None:
        log(message, is_warning)

    def step(self, name: str, function: Callable, *arguments: Any) -> Any:
        return in_place(function, name)(*arguments)

    def in_parts(self, run: Callable[[Sequence[str]], None], plan: Plan, executor: Executor) -> None:
        sections = list(plan.sections)
        if len(sections) <= SECTIONS_PER_RUN:
            run(sections)
            return
        size = max(SECTIONS_PER_RUN, 8 * executor.count)
        token = _RUN.set(run)
        try:
            for start in range(0, len(sections), size):
                part = sections[start : start + size]
                _part(span([plan.job(part[0]).pages[0], plan.job(part[-1]).pages[-1]]), part)
        finally:
            _RUN.reset(token)

    def begin(self, pages: int, done_before: int) -> None:
        self._started = time.monotonic()
        self._done_before = done_before
        super().begin(pages, done_before)
        if done_before:
            log(f"Going on from {done_before:,} pages that are already cut.")
        if pages:
            self._show(f"{done_before:,} of {pages:,} pages")

    def advance(self, pages: int) -> None:
        super().advance(pages)
        if pages and (time.monotonic() - self._updated >= _UPDATE_SECONDS or self.done == self.total):
            text = progress_text(self.done, self.total, self.done - self._done_before, time.monotonic() - self._started)
            log(text)
            self._show(text)

    def _show(self, text: str) -> None:
        self._updated = time.monotonic()
        with best_effort():
            if isinstance(self._card, UUID):
                artifacts.update_progress_artifact(self._card, 100 * self.done / self.total, text)
            else:
                self._card = artifacts.create_progress_artifact(100 * self.done / self.total, "progress", text)


def progress_text(done: int, total: int, fresh: int, seconds: float) -> str:
    """`fresh` pages were done in these seconds. The time left comes first, as a card shows only the start."""
    rate = fresh / max(seconds, 1e-3)
    pace = f"{60 * rate:,.0f} a minute" if rate >= 0.1 else f"{1 / rate:,.0f} s each"
    left = (total - done) / rate
    time_left = f"{left:.0f} s" if left < 100 else f"{left / 60:.0f} min" if left < 6000 else f"{left / 3600:.1f} h"
    return (f"{time_left} left; " if done < total else "") + f"{done:,} of {total:,} pages, {pace}"


@flow(name="part of a long run", flow_run_name="{title}", persist_result=False)
def _part(title: str, sections: list[str]) -> None:
    _run()(sections)


def _run() -> Callable[[Sequence[str]], None]:
    """A function is sent by its name, but a variable that the flow named would be sent whole."""
    return _RUN.get()
