"""Put on PYTHONPATH by the fault tests. It makes real processes crash, hang or fill the disk at chosen points."""

import ctypes
import errno
import os
import sys
import time
from pathlib import Path

FOLDER = Path(os.environ["WENYUAN_TEST_FAULTS"])


def misbehave(event, arguments):
    if event != "open" or not isinstance(arguments[0], str | os.PathLike):
        return
    path = Path(arguments[0])
    if path.name == "crash.png":
        os.abort()
    if path.name == "hang.png":
        ctypes.PyDLL(None).sleep(600)  # native code that holds the interpreter lock
    if path.name == "page-4.png" and (FOLDER / "hold").exists():
        (FOLDER / f"holding-{os.getpid()}").touch()
        while (FOLDER / "hold").exists():
            time.sleep(0.05)
    if path.parent.name == "features" and path.suffix == ".partial" and (FOLDER / "full").exists():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))


sys.addaudithook(misbehave)
