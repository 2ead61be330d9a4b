"""Reading one page again, turned as a proofreader says."""

from pathlib import Path

from wenyuan.archive.page_row import Key
from wenyuan.archive.store import Store
from wenyuan.pipeline.executors import processes
from wenyuan.pipeline.runs import Run
from wenyuan.records.errors import InputError

_TIMEOUT = 300


def read_turned(archive: Path, key: Key, quarter_turns: int) -> None:
    """In a process of its own, which takes the models' memory with it."""
    store = Store(archive)
    with store.writing("scans") as writer, processes(1) as pool:
        outcome = Run(store, writer, executor=pool, timeout=_TIMEOUT).turn(*key, quarter_turns)
    if outcome.failures:
        raise InputError(": ".join(outcome.failures[0]))
