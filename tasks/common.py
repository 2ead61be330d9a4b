"""What all tasks share."""

from collections.abc import Callable
from typing import Any

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.logging import get_run_logger
from prefect.utilities.annotations import quote

from wenyuan.io.credentials import without_secrets
from wenyuan.io.failures import may_pass


def _may_pass(task: Task, task_run: Any, state: Any) -> bool:
    return may_pass(state.result(raise_on_failure=False))


# For a task that is safe to repeat, and that a disk, a network or a shortage of memory may fail for a moment.
RETRIED: dict[str, Any] = {"retries": 2, "retry_delay_seconds": [1, 5], "retry_condition_fn": _may_pass}


def as_task(function: Callable, name: str, **options: Any) -> Task:
    """`function` as a task. Prefect's cache is off, because the archive's content hashes decide what is done."""
    options.setdefault("task_run_name", name)
    return Task(function, name=name, cache_policy=NO_CACHE, persist_result=False, **options)


def in_place(function: Callable, name: str, **options: Any) -> Callable:
    """`function`, run as a task in the calling process. Its arguments are quoted, or Prefect would walk them all."""
    task = as_task(function, name, **options)
    return lambda *arguments: task(*map(quote, arguments))


def log(message: str, is_warning: bool = False) -> None:
    """Write to the current run's log on the dashboard."""
    logger = get_run_logger()
    (logger.warning if is_warning else logger.info)("%s", without_secrets(message))
