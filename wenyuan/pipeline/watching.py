"""Whoever a run tells what it is doing."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from wenyuan.io import progress
from wenyuan.pipeline.executors import Executor

if TYPE_CHECKING:
    from wenyuan.pipeline.plan import Plan


class Watcher:
    """This one tells only the progress bar. That of a flow tells the dashboard too."""

    def __init__(self) -> None:
        self.done = 0
        self.total = 0

    def log(self, message: str, is_warning: bool = False) -> None:
        pass

    def step(self, name: str, function: Callable, *arguments: Any) -> Any:
        """Take one of the coordinator's own steps."""
        return function(*arguments)

    def in_parts(self, run: Callable[[Sequence[str]], None], plan: "Plan", executor: Executor) -> None:
        """Have a plan's sections run, all at once or so many at a time."""
        run(list(plan.sections))

    def begin(self, pages: int, done_before: int) -> None:
        """So many pages are to be read, of which an earlier run has drafted some."""
        self.done = done_before
        self.total = pages
        self.advance(0)

    def advance(self, pages: int) -> None:
        self.done += pages
        if self.total:
            progress.report("pages", self.done, self.total)
