"""The one rule for failures: which may pass and are tried again, and which are permanent."""

import errno
import io
from collections.abc import Callable
from typing import IO, Any, TypeVar

from wenyuan.records.errors import PassingError

Result = TypeVar("Result")
ATTEMPTS = 3
_FIRST_PAUSE = 1.0
# Windows' "access is denied" and "in use by another process", and how many seconds a reader may take to close a file.
_FILE_IS_OPEN = (5, 32)
_CLOSING_SECONDS = 20


def may_pass(error: BaseException) -> bool:
    """Whether the system or the network failed, and not the input.

    A decoder raises an OSError without a number for a damaged file, or gets EINVAL when that sends it astray.
    """
    if isinstance(error, OSError):
        return isinstance(error, ConnectionError | TimeoutError) or error.errno not in (None, errno.EINVAL)
    return isinstance(error, PassingError | MemoryError)


def retried(attempt: Callable[[], Result]) -> Result:
    """The result of a call, which is made again after a pause if its failure may pass."""
    import tenacity

    def pause(state: Any) -> float:
        return getattr(state.outcome.exception(), "pause", 0) or _FIRST_PAUSE * 2 ** (state.attempt_number - 1)

    again = tenacity.retry_if_exception(may_pass)
    return tenacity.Retrying(retry=again, stop=tenacity.stop_after_attempt(ATTEMPTS), wait=pause, reraise=True)(attempt)


def once_closed(change: Callable[[], Result]) -> Result:
    """Rename, replace or delete a file. Windows refuses that while anyone has it open, as a virus scanner may."""
    try:
        return change()
    except OSError as error:
        if not _is_open(error):
            raise
    import tenacity

    is_open = tenacity.retry_if_exception(_is_open)
    pause = tenacity.wait_exponential(0.005, max=0.25)
    stop = tenacity.stop_after_delay(_CLOSING_SECONDS)
    return tenacity.Retrying(retry=is_open, stop=stop, wait=pause, reraise=True)(change)


def _is_open(error: BaseException) -> bool:
    return getattr(error, "winerror", None) in _FILE_IS_OPEN


class GuardedStream(io.RawIOBase):
    """A file whose failed reads are tried again, and then kept as its `failure`, which a decoder cannot swallow."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.failure: PassingError | None = None

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        content = self.read(len(view))
        view[: len(content)] = content
        return len(content)

    def read(self, size: int | None = -1) -> bytes:
        start = self._stream.tell()

        def attempt() -> bytes:
            try:
                self._stream.seek(start)
                return self._stream.read(-1 if size is None else size)
            except Exception as error:  # Each kind of store has errors of its own, and none says that a file is bad.
                raise PassingError(f"reading it failed: {getattr(error, 'strerror', None) or repr(error)}") from error

        try:
            return retried(attempt)
        except PassingError as error:
            self.failure = error
            raise

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def tell(self) -> int:
        return self._stream.tell()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._stream.close()
        super().close()
