"""Running a stage on many pages, so that a page which fails or hangs takes no other with it."""

import faulthandler
import math
import os
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from wenyuan.records.errors import InputError, PassingError

# Setting the watchdog starts a thread. So it allows this share more, and is set again only once that has passed.
_GRACE = 0.05


class Failure(NamedTuple):
    """It stands in for a page's record in all later stages."""

    cause: str
    trace: str | None  # of a failure that may pass


def run_stage(stage: Callable[[Any], Any], records: Sequence[Any], timeout: float) -> list[Any]:
    """What a stage makes of each record, within so many seconds for each."""
    results = []
    with _watchdog(timeout) as reset:
        for record in records:
            reset()
            results.append(record if isinstance(record, Failure) else _attempt(stage, record))
    return results


def _attempt(stage: Callable[[Any], Any], record: Any) -> Any:
    try:
        return stage(record)
    except InputError as error:
        return Failure(str(error), traceback.format_exc() if isinstance(error, PassingError) else None)
    except Exception as error:
        return Failure(f"reading failed: {type(error).__name__}: {error}", traceback.format_exc())


@contextmanager
def _watchdog(seconds: float) -> Iterator[Callable[[], None]]:
    """Ends the whole process unless it is reset in time: nothing less interrupts native code. Dask starts another."""
    last_set = -math.inf

    def reset() -> None:
        nonlocal last_set
        if time.monotonic() - last_set > _GRACE * seconds:
            last_set = time.monotonic()
            faulthandler.dump_traceback_later((1 + _GRACE) * seconds, exit=True, file=nowhere)

    with Path(os.devnull).open("w") as nowhere:
        try:
            yield reset
        finally:
            faulthandler.cancel_dump_traceback_later()
