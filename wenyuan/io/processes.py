"""Starting and stopping Wenyuan's own commands, in the same way on every system."""

import signal
import subprocess
import sys
from typing import Any

WENYUAN = [sys.executable, "-m", "wenyuan"]


def apart() -> dict[str, Any]:
    """The arguments of `Popen` by which a Ctrl-C at the terminal does not reach the process."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def interrupt(process: subprocess.Popen) -> None:
    """As Ctrl-C would, for a process that was started `apart`."""
    if sys.platform == "win32":
        process.send_signal(signal.CTRL_BREAK_EVENT)
    else:
        process.send_signal(signal.SIGINT)


def heed_interrupts() -> None:
    """Let `interrupt` stop this process, even if it was started with Ctrl-C ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, signal.default_int_handler)
