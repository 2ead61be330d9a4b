"""Put on PYTHONPATH by the fault tests. It makes real processes crash, hang or fill the disk at chosen points."""

import ctypes
import errno
import multiprocessing
import os
import sys
import time
from pathlib import Path

FOLDER = Path(os.environ["WENYUAN_TEST_FAULTS"])
UNSEEN = list(filter(None, os.environ.get("WENYUAN_TEST_UNSEEN", "").split(os.pathsep)))


def misbehave(event, arguments):
    if event != "open" or not isinstance(arguments[0], str | os.PathLike):
        return
    path = Path(arguments[0])
    if any(path.is_relative_to(folder) for folder in UNSEEN):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    # The coordinator may take a scan's digest, but only a worker reads it.
    is_read_again = path.name.startswith("blank-") and (FOLDER / "blanks-crash").exists()
    if path.name == "crash.png" or (is_read_again and multiprocessing.parent_process()):
        (FOLDER / f"crashed-{os.getpid()}").touch()
        os.abort()
    # A worker looks its own version up only while it reads a section together.
    is_version = path.name == "METADATA" and path.parent.name.startswith("wenyuan")
    if is_version and (FOLDER / "reading-crashes").exists() and multiprocessing.parent_process():
        os.abort()
    if path.name == "hang.png":
        ctypes.PyDLL(None).sleep(600)  # native code that holds the interpreter lock
    if path.name == "page-4.png" and (FOLDER / "hold").exists():
        (FOLDER / f"holding-{os.getpid()}").touch()
        while (FOLDER / "hold").exists():
            time.sleep(0.05)
    if path.parent.name == "features" and path.suffix == ".partial" and (FOLDER / "full").exists():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))


def stat(path, *, _stat=os.stat, **options):
    if isinstance(path, str | os.PathLike) and any(Path(path).is_relative_to(folder) for folder in UNSEEN):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    return _stat(path, **options)


sys.addaudithook(misbehave)
if UNSEEN:
    os.stat = stat
