"""Starting or reusing a Prefect server. Prefect itself is imported only once its settings are in the environment."""

import os
import socket
import subprocess
import sys
import time
import tomllib
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from wenyuan.io.processes import apart
from wenyuan.records.errors import ServerError

_START_SECONDS = 240
_STOP_SECONDS = 30
_LOG = "server.log"
_QUIET = {
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW": "ignore",
    "PREFECT_SILENCE_API_URL_MISCONFIGURATION": "true",
}


def state_folder() -> Path:
    """Holds the server's address and log, and a locked lease for each command that is using it."""
    return Path(os.environ.get("PREFECT_HOME", "~/.prefect")).expanduser() / "wenyuan"


def is_healthy(api: str) -> bool:
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{api}/health", timeout=10) as answer:
            return answer.read(16) == b"true"
    except (OSError, ValueError):
        return False


def is_leased(folder: Path) -> bool:
    """Whether any living process holds a lease."""
    for lease in folder.glob("*.lease"):
        try:
            FileLock(lease, timeout=0).acquire().lock.release()
        except Timeout:
            return True
    return False


def _clear_leases(folder: Path) -> None:
    """When none is held, and the lock on starting keeps any from being taken."""
    for lease in folder.glob("*.lease"):
        with suppress(OSError):
            lease.unlink()


@contextmanager
def prefect_server(meanwhile: Callable[[], object] = lambda: None) -> Iterator[str]:
    """Yield the dashboard's address: that of PREFECT_API_URL, in the environment or a profile, or one on loopback.

    A server started here is shared by all commands, and stops when the last of them ends, however it ends.
    `meanwhile` is called while it starts, and may import Prefect.
    """
    for name, value in _QUIET.items():
        os.environ.setdefault(name, value)
    if given := os.environ.get("PREFECT_API_URL") or _profile_address():
        yield given.rstrip("/").removesuffix("/api")
        return
    folder = state_folder()
    folder.mkdir(parents=True, exist_ok=True)
    lease = FileLock(folder / f"{os.getpid()}.lease")
    keeper = None
    try:
        with FileLock(folder / "start.lock"):
            lease.acquire()
            api, keeper = _find_or_start(folder)
            os.environ["PREFECT_API_URL"] = api
            os.environ["no_proxy"] = ",".join(filter(None, (os.environ.get("no_proxy"), "127.0.0.1")))
            if keeper:
                meanwhile()
                _wait_until_up(api, keeper, folder)
        yield api.removesuffix("/api")
    finally:
        os.environ.pop("PREFECT_API_URL", None)
        with FileLock(folder / "start.lock"):
            lease.release()
            last = not is_leased(folder)
            if last:
                _clear_leases(folder)
        if keeper and last:
            _wait_for(keeper)


def _profile_address() -> str | None:
    """PREFECT_API_URL of the active profile. Prefect would know, but once imported it takes no other address."""
    path = Path(os.environ.get("PREFECT_PROFILES_PATH") or state_folder().parent / "profiles.toml").expanduser()
    try:
        settings = tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise ServerError(f"{path} is not valid TOML: {error}") from None
    profile = os.environ.get("PREFECT_PROFILE") or settings.get("active")
    return settings.get("profiles", {}).get(profile, {}).get("PREFECT_API_URL")


def _find_or_start(folder: Path) -> tuple[str, subprocess.Popen | None]:
    address = folder / "address"
    if address.exists() and is_healthy(address.read_text()):
        return address.read_text(), None
    port = int(os.environ.get("WENYUAN_PORT", 4200))
    if not _is_free(port):
        if is_healthy(f"http://127.0.0.1:{port}/api"):
            return f"http://127.0.0.1:{port}/api", None
        port = 0
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    api = f"http://127.0.0.1:{port}/api"
    with (folder / _LOG).open("w") as output:
        command = [sys.executable, "-m", "wenyuan.cli.keeper", str(port)]
        keeper = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **apart())
    return api, keeper


def _wait_until_up(api: str, keeper: subprocess.Popen, folder: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not is_healthy(api):
        if keeper.poll() is not None or time.monotonic() > deadline:
            raise ServerError(f"the Prefect server did not start: see {folder / _LOG}")
        time.sleep(0.2)
    (folder / "address").write_text(api)


def _is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def _wait_for(keeper: subprocess.Popen) -> None:
    try:
        keeper.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        return  # Another command has taken a lease in the meantime.
