"""How inner loops are compiled, and where their machine code is kept."""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import register_jitable
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable)

_OPTIONS: dict[str, Any] = {
    # Every fast-math liberty but the assumption of finite values: path costs use infinity.
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_NOT_ALLOCATING: dict[str, Any] = _OPTIONS | {"_nrt": False}
# Only these packages compile code. It takes its functions and constants from its own file, and from those it imports.
_COMPILING = ("glyphs", "language", "layout", "reading", "search", "training")
_IMPORT = re.compile(rb"from wenyuan\.([\w.]+) import")


def compiled(function: Function) -> Function:
    """A loop that fills arrays which it is given, and makes none.

    It then counts no references, and so compiles and runs several times as fast.
    """
    return _kept_on_disk(numba.njit(function, nogil=True, **_NOT_ALLOCATING), _QuickCache)


def compiled_step(function: Function) -> Function:
    """A step of `compiled` loops, which becomes a part of each. Called from Python, it runs as Python."""
    return register_jitable(forceinline=True, **_NOT_ALLOCATING)(function)


def compiled_allocating(function: Function) -> Function:
    """A loop that makes arrays of its own."""
    return _kept_on_disk(numba.njit(function, nogil=True, **_OPTIONS), FunctionCache)


class _QuickCache(FunctionCache):
    """Numba's own first sets up the whole compiler, in half a second. Loops that allocate nothing need none of it."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def _kept_on_disk(dispatcher: Any, kind: type[FunctionCache]) -> Any:
    settings: Any = numba.config
    usual = settings.CACHE_DIR
    settings.CACHE_DIR = str(cache_folder())
    # Where Numba finds no folder that can be written, each process compiles for itself.
    with suppress(RuntimeError):
        dispatcher._cache = kind(dispatcher.py_func)
    settings.CACHE_DIR = usual
    return dispatcher


@cache
def cache_folder() -> Path:
    """Each build of the package has its own.

    Numba notices a change only in a function's own file, and would keep a caller's copy of a function in another.
    """
    package = Path(__file__).parents[1]
    files = (path for folder in _COMPILING for path in (package / folder).rglob("*.py"))
    sources = {path: source for path in files if b"@compiled" in (source := path.read_bytes())}
    imported = {name.decode() for source in sources.values() for name in _IMPORT.findall(source)}
    for path in (package / f"{name.replace('.', '/')}.py" for name in imported):
        if path.exists():
            sources[path] = path.read_bytes()
    digest = hashlib.sha256(b"".join(sources[path] for path in sorted(sources)))
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("wenyuan")) / digest.hexdigest()[:16]


def compiler_lock() -> Any:
    """Held while one process compiles for the others."""
    from filelock import FileLock

    return FileLock(cache_folder() / "compiling.lock", thread_local=False)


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
