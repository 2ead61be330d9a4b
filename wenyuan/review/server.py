"""The proofreading app's server. It listens on loopback and answers only its own pages."""

import io
import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from PIL import Image

from wenyuan.errors import InputError, WenyuanError
from wenyuan.review.views import Views
from wenyuan.scans.images import naming_the_cause, to_pixels

_MAX_BODY = 8 << 20
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_QUERIES = ("progress", "contents", "characters", "character", "doubts", "page", "search", "similar")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class ReviewServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, views: Views, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.views, self.index_lock, self.scan_lock = views, threading.Lock(), threading.Lock()
        self.hosts = {f"{host}:{self.server_port}" for host in ("127.0.0.1", "localhost")}
        self.files = {f"/{file.name}": file for file in (resources.files("wenyuan.review") / "static").iterdir()}
        self.files["/"] = self.files["/index.html"]


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 30

    def do_GET(self) -> None:
        self._answer(self._get)

    def do_POST(self) -> None:
        self._answer(self._post)

    def log_message(self, *_: Any) -> None:
        """Every glyph shown is a request; the terminal is kept quiet."""

    def _answer(self, route: Callable[[str, dict[str, str]], Any]) -> None:
        host, address = self.headers.get("Host"), urlsplit(self.path)
        if host not in self.server.hosts or self.headers.get("Origin") not in (None, f"http://{host}"):
            return self._send(403, {"error": "only this app's own pages are answered"})
        try:
            answer = route(address.path, dict(parse_qsl(address.query)))
        except (WenyuanError, ValueError, TypeError, LookupError) as error:
            return self._send(400, {"error": str(error)})
        except OSError as error:
            return self._send(500, {"error": f"nothing was saved: {error}"})
        return self._send(404, {"error": "not found"}) if answer is None else self._send(200, answer)

    def _get(self, path: str, query: dict[str, str]) -> Any:
        if file := self.server.files.get(path):
            return f"{_TYPES[file.name.rpartition('.')[2]]}; charset=utf-8", file.read_bytes()
        if path == "/picture":
            # pdfium must not be entered by two threads at once.
            with self.server.scan_lock:
                return "image/jpeg", self.server.views.picture(**query)
        if path.removeprefix("/api/") in _QUERIES:
            with self.server.index_lock:
                return getattr(self.server.views, path.removeprefix("/api/"))(**query)
        return None

    def _post(self, path: str, query: dict[str, str]) -> Any:
        size = int(self.headers.get("Content-Length", 0))
        if not 0 <= size <= _MAX_BODY:
            raise InputError(f"the request is past the limit of {_MAX_BODY >> 20} MB")
        body = self.rfile.read(size)
        with self.server.index_lock:
            if path == "/api/image":
                with naming_the_cause():
                    pixels = to_pixels(Image.open(io.BytesIO(body)))
                return self.server.views.like_image(pixels)
            if path == "/api/correct":
                return self.server.views.correct(json.loads(body))
            return self.server.views.undo() if path == "/api/undo" else None

    def _send(self, status: int, answer: Any) -> None:
        kind, content = answer if isinstance(answer, tuple) else ("application/json", json.dumps(answer).encode())
        try:
            self.send_response(status)
            for name, value in (_HEADERS | {"Content-Type": kind, "Content-Length": str(len(content))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:
            return  # The reader has moved on to another view.
