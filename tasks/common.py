"""What all tasks share."""

from collections.abc import Callable
from typing import Any

from prefect import Task
from prefect.cache_policies import NO_CACHE


def as_task(function: Callable, name: str) -> Task:
    """A task that calls `work()`, under the name and description of `function`.

    Prefect walks every argument and result, but cannot look inside a callable. Its cache is off, because the
    archive's content hashes decide what is done.
    """
    options: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False, "task_run_name": "{title}"}
    return Task(_call, name=name, description=function.__doc__, **options)


def _call(title: str, work: Callable) -> Any:
    return work()


def in_place(function: Callable, name: str) -> Callable:
    """`function`, run as a task in the calling process."""
    task = as_task(function, name)

    def call(*arguments: Any) -> Any:
        # Prefect keeps a task's parameters alive after it has ended, so they must not hold on to a batch of pages.
        passed = [arguments]
        task(name, lambda: passed.append(function(*passed.pop())))
        return passed.pop()

    return call
