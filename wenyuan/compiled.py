"""The one way in which inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable)

# Every fast-math liberty but the assumption of finite values: path costs use infinity.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


class _Cache(FunctionCache):
    """Numba's own cache readies the whole compiler before it loads anything, which takes a second in each process."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def compiled(function: Function) -> Function:
    """Compile with Numba on first use, and keep the machine code on disk."""
    dispatcher: Any = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)
