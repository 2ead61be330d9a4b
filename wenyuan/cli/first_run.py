"""The first reading on a machine compiles the inner loops. That is done while the server and the workers start."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from threading import Thread

from wenyuan.cli.console import tell
from wenyuan.io.processes import WENYUAN

COMPILING = "Compiling for this machine. This is done once."


@contextmanager
def compiling() -> Iterator[None]:
    """Meanwhile another process reads a sample page, unless the machine code is there. Workers wait for its lock."""
    from wenyuan.runtime.compiled import cache_folder, compiler_lock

    if any(cache_folder().glob("reading_*/*.nbi")):
        yield
        return
    tell(COMPILING)
    page = resources.files("wenyuan.data") / "sample-book" / "page-1.png"
    command = [*WENYUAN, "read", str(page)]
    lock = compiler_lock()
    with suppress(OSError):  # Another command is compiling, or the folder cannot be written.
        lock.acquire(blocking=False)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as reader:

        def release_when_done() -> None:
            reader.wait()
            lock.release()

        Thread(target=release_when_done, daemon=True).start()
        try:
            yield
        finally:
            reader.kill()
