"""How inner loops are compiled, and where their machine code is kept."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable)

# Every fast-math liberty but the assumption of finite values: path costs use infinity.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
# Compiled code takes its functions and constants from these packages alone.
_COMPILED_FROM = ("glyphs", "language", "layout", "search", "training/synthesis")


def compiled(function: Function, **options: Any) -> Function:
    """Compile with Numba on first use, and keep the machine code on disk."""
    settings: Any = numba.config
    usual, settings.CACHE_DIR = settings.CACHE_DIR, str(cache_folder())
    try:
        compile = numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy", **options)
        return cast(Function, compile(function))
    finally:
        settings.CACHE_DIR = usual


def compiled_inline(function: Function) -> Function:
    """For a small function that takes arrays, whose call would cost more than its work."""
    return compiled(function, forceinline=True)


@cache
def cache_folder() -> Path:
    """Each build of the package has its own.

    Numba notices a change only in a function's own file, and would keep a caller's copy of a function in another.
    """
    package, digest = Path(__file__).parent, hashlib.sha256(Path(__file__).read_bytes())
    for path in sorted(path for folder in _COMPILED_FROM for path in (package / folder).glob("*.py")):
        digest.update(path.read_bytes())
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("wenyuan")) / digest.hexdigest()[:16]


class _FirstCompile(event.Listener):
    def __init__(self, action: Callable[[], None]) -> None:
        self._waiting = [action]

    def on_start(self, _: event.Event) -> None:
        while self._waiting:
            self._waiting.pop()()

    def on_end(self, _: event.Event) -> None:
        pass


def on_first_compile(action: Callable[[], None]) -> None:
    """Call `action` if this process finds some machine code missing."""
    event.register("numba:compile", _FirstCompile(action))
