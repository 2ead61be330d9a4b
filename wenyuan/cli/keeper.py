"""Keeps a Prefect server on loopback alive for as long as any command holds a lease, and no longer."""

import os
import subprocess
import sys
import time

from filelock import FileLock

from wenyuan.cli.server import is_leased, state_folder

_MOST_RESTARTS = 5
# The server shares its cores with the workers. It stores records in batches, and seldom does chores that no run awaits.
_SERVICES = {
    "TASK_RUN_RECORDER_BATCH_SIZE": "100",
    "TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",  # Prefect rounds this down, and spins at 0.
    "EVENT_PERSISTER_BATCH_SIZE": "200",
    **{f"{name}_LOOP_SECONDS": "60" for name in ("CLEANUP_RECONCILER", "FOREMAN", "LATE_RUNS", "PAUSE_EXPIRATIONS")},
}


def keep(port: int) -> None:
    folder = state_folder()
    environment = {f"PREFECT_SERVER_SERVICES_{name}": value for name, value in _SERVICES.items()} | os.environ
    environment |= {"PREFECT_API_URL": f"http://127.0.0.1:{port}/api", "PREFECT_SERVER_UI_API_URL": "/api"}
    # Prefect unpacks its dashboard beside its own code, which a shared install cannot write to.
    environment.setdefault("PREFECT_UI_STATIC_DIRECTORY", str(folder / "dashboard"))
    # A deployment's slot is in the database. Were its lease only in memory, a restart would leave it held for ever.
    environment.setdefault(
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE", "prefect.server.concurrency.lease_storage.filesystem"
    )
    environment.pop("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", None)
    command = [sys.executable, "-m", "prefect", "server", "start", "--host", "127.0.0.1", "--port", str(port)]
    for _ in range(_MOST_RESTARTS):
        server = subprocess.Popen(command, env=environment)
        while server.poll() is None:
            time.sleep(0.5)
            if is_leased(folder):
                continue
            with FileLock(folder / "start.lock"):
                if not is_leased(folder):
                    (folder / "address").unlink(missing_ok=True)
                    _stop(server)
                    return


def _stop(server: subprocess.Popen) -> None:
    server.terminate()
    try:
        server.wait(15)
    except subprocess.TimeoutExpired:
        server.kill()
        server.wait()


if __name__ == "__main__":
    keep(int(sys.argv[1]))
