"""How a long run tells whoever started it how far it is."""

from collections.abc import Callable
from contextvars import ContextVar

# Called with what is being counted, how many are done and how many there are.
listener: ContextVar[Callable[[str, int, int | None], None]] = ContextVar("listener", default=lambda *_: None)
# The environment variable that names a file in which a command keeps its latest count, for the app that started it.
PROGRESS_FILE = "WENYUAN_PROGRESS_FILE"


def report(what: str, done: int, total: int | None) -> None:
    listener.get()(what, done, total)
