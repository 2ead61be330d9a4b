"""Running a stage on many pages, so that a page which fails or hangs takes no other with it."""

import faulthandler
import os
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from wenyuan.io.failures import may_pass
from wenyuan.records.errors import InputError

# Setting the watchdog starts a thread. So it allows this share more, and is set again only once that has passed.
_GRACE = 0.05


class Failure(NamedTuple):
    """It stands in for a page's record in all later stages."""

    cause: str
    trace: str | None = None  # of a failure that may pass


def run_stage(stage: Callable[[Any], Any], records: Sequence[Any], timeout: float | None) -> list[Any]:
    """What a stage makes of each record, within so many seconds for each."""
    results = []
    try:
        for record in records:
            if timeout:
                _WATCHDOG.allow(timeout)
            results.append(record if isinstance(record, Failure) else _attempt(stage, record))
    finally:
        _WATCHDOG.release()
    return results


def _attempt(stage: Callable[[Any], Any], record: Any) -> Any:
    try:
        return stage(record)
    except InputError as error:
        return Failure(str(error), traceback.format_exc() if may_pass(error) else None)
    except Exception as error:
        return Failure(f"reading failed: {type(error).__name__}: {error}", traceback.format_exc())


class _Watchdog:
    """Ends the whole process when a thread overruns: nothing less interrupts native code. Its executor starts another.

    A process has only one timer, which is therefore set to the earliest deadline of all its threads.
    """

    def __init__(self) -> None:
        self._deadlines: dict[int, float] = {}
        self._lock = threading.Lock()

    def allow(self, seconds: float) -> None:
        """Give this thread so long from now."""
        now = time.monotonic()
        if self._deadlines.get(threading.get_ident(), 0) < now + seconds:
            with self._lock:
                self._deadlines[threading.get_ident()] = now + (1 + _GRACE) * seconds
                self._set()

    def release(self) -> None:
        with self._lock:
            if self._deadlines.pop(threading.get_ident(), None):
                self._set()

    def _set(self) -> None:
        faulthandler.cancel_dump_traceback_later()
        if self._deadlines:
            left = min(self._deadlines.values()) - time.monotonic()
            faulthandler.dump_traceback_later(max(left, 1e-3), exit=True, file=self._nowhere)

    @cached_property
    def _nowhere(self) -> int:
        return os.open(os.devnull, os.O_WRONLY)


_WATCHDOG = _Watchdog()
