"""With one heap, what a thread or a library frees is there for the next that asks."""

import ctypes
import platform

ONE_HEAP = {"ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_ARENA_MAX": "1"}
_M_ARENA_MAX = -8


def use_one_heap() -> None:
    """For this process, before it starts threads. ONE_HEAP in the environment does the same for a new process."""
    import pyarrow as pa

    pa.set_memory_pool(pa.system_memory_pool())
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
