"""Running a stage on many pages, so that a page which fails or hangs takes no other with it."""

import faulthandler
import os
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from wenyuan.errors import InputError, PassingError


class Failure(NamedTuple):
    """It stands in for a page's record in all later stages."""

    cause: str
    trace: str | None  # of a failure that may pass


def run_stage(stage: Callable[[Any], Any], records: Sequence[Any], timeout: float) -> list[Any]:
    """What a stage makes of each record, within so many seconds for each."""
    return [record if isinstance(record, Failure) else _attempt(stage, record, timeout) for record in records]


def _attempt(stage: Callable[[Any], Any], record: Any, timeout: float) -> Any:
    try:
        with _time_limit(timeout):
            return stage(record)
    except InputError as error:
        return Failure(str(error), traceback.format_exc() if isinstance(error, PassingError) else None)
    except Exception as error:
        return Failure(f"reading failed: {type(error).__name__}: {error}", traceback.format_exc())


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """End the whole process if the block overruns: nothing less interrupts native code. Dask starts another."""
    with Path(os.devnull).open("w") as nowhere:
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
