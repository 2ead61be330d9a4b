"""The first reading on a machine compiles the inner loops. That need not wait for the server."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources

from wenyuan.cli.console import tell
from wenyuan.io.processes import WENYUAN

COMPILING = "Compiling for this machine. This is done once."


@contextmanager
def compiling() -> Iterator[None]:
    """Meanwhile another process reads a sample page, unless the machine code is there. So no worker compiles."""
    from wenyuan.runtime.compiled import cache_folder

    if any(cache_folder().glob("reading_*/*.nbi")):
        yield
        return
    tell(COMPILING)
    page = resources.files("wenyuan.data") / "sample-book" / "page-1.png"
    command = [*WENYUAN, "read", str(page)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as reader:
        try:
            yield
            reader.wait()
        finally:
            reader.kill()
