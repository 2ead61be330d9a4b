"""How inner loops are compiled."""

import importlib
import sys
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable)

# Every fast-math liberty but the assumption of finite values: path costs use infinity.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
_BLAS = "scipy.linalg.cython_blas"


class _Cache(FunctionCache):
    """Numba's own cache readies the whole compiler before it loads anything, which takes a second in each process."""

    waiting: ClassVar[list[Callable[[], None]]] = []

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            if loaded := self._load_overload(sig, target_context):
                return loaded
        while self.waiting:
            self.waiting.pop()()
        return None


def compiled(function: Function, **options: Any) -> Function:
    """Compile with Numba on first use, and keep the machine code on disk."""
    dispatcher: Any = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy", **options)(function)
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def compiled_in_place(function: Function) -> Function:
    """For a function that makes no array. It keeps no count of references, which in a small one is most of the work."""
    return compiled(function, _nrt=False)


def on_first_compile(action: Callable[[], None]) -> None:
    """Call `action` if this process finds some machine code missing."""
    _Cache.waiting.append(action)


def do_without_blas() -> None:
    """Spare a short process the import of SciPy, with which Numba probes for a BLAS that no loop here uses."""
    if _BLAS not in sys.modules:
        sys.modules[_BLAS] = cast(Any, None)
        try:
            importlib.import_module("numba.np.arraymath")
        finally:
            del sys.modules[_BLAS]
