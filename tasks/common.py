"""What all tasks share."""

from collections.abc import Callable
from typing import Any

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import quote


def as_task(function: Callable, name: str, **options: Any) -> Task:
    """The archive's content hashes decide what is done, so Prefect's cache is off."""
    return Task(function, name=name, cache_policy=NO_CACHE, persist_result=False, **options)


def in_place(function: Callable, name: str) -> Callable:
    """Run `function` as a task in this process. Prefect would otherwise walk its arguments and its result."""

    def call(*arguments: Any) -> Any:
        results = []
        task(quote(lambda: results.append(function(*arguments))))
        return results.pop()

    def run(work: Any) -> None:
        (work.unwrap() if isinstance(work, quote) else work)()

    task = as_task(run, name, description=function.__doc__, task_run_name=name)
    return call
