"""Serving the proofreading app."""

import socket
import ssl
import threading
from contextlib import suppress
from pathlib import Path

import uvicorn

from wenyuan.records.errors import InputError, WenyuanError
from wenyuan.review.app import create_app
from wenyuan.review.requests import Author
from wenyuan.review.users import TEAM_PORT, Users
from wenyuan.review.workbench import Workbench
from wenyuan.search import phrases
from wenyuan.search.index import Index

_POLL_SECONDS = 3


class ReviewServer:
    """It listens from the moment that it is made. With a `host`, everyone must log in."""

    def __init__(
        self, index: Index, port: int | None = None, host: str | None = None, tls: tuple[Path, Path] | None = None
    ) -> None:
        has_users = bool(Users(index.store.path).listed())
        if host is not None and not has_users:
            raise InputError("with --host everyone must log in, and there is no user: run `wenyuan users add` first")
        self.bench = Workbench(index)
        certificate, key = tls or (None, None)
        app = create_app(self.bench, is_public=host is not None)
        config = uvicorn.Config(
            app, log_level="error", ssl_certfile=certificate, ssl_keyfile=key, timeout_graceful_shutdown=2
        )
        try:
            config.load()
        except ssl.SSLError:
            raise InputError(f"{certificate} and {key} are not a PEM certificate and its key") from None
        self._server = uvicorn.Server(config)
        host = host or "127.0.0.1"
        port = TEAM_PORT * has_users if port is None else port
        self._socket = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        # Without this, each answer waits 40 ms for an acknowledgement. Connections inherit it.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = f"[{host}]" if ":" in host else host
        self.url = f"{'https' if tls else 'http'}://{name}:{self._socket.getsockname()[1]}"
        self._stopped = threading.Event()

    def serve(self) -> None:
        follower = threading.Thread(target=self._follow_archive, daemon=True)
        follower.start()
        try:
            self._server.run([self._socket])
        finally:
            self._stopped.set()

    def stop(self) -> None:
        self._server.should_exit = True

    def _follow_archive(self) -> None:
        """Load what the first views need, and then take in what runs commit, before anyone waits for either."""
        index = self.bench.index
        with suppress(WenyuanError), index.current():
            self.bench.team.doubts(Author(), 1, None)
            phrases.find(index, "之", range(1))
        while not self._stopped.wait(_POLL_SECONDS):
            # The next request meets the same error, and tells it.
            with suppress(WenyuanError, OSError), index.current():
                index.refresh_labels()
