"""The proofreading app: who is answered, and how errors are told."""

import hashlib
from collections.abc import Awaitable, Callable
from importlib import resources
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from wenyuan.records.errors import WenyuanError
from wenyuan.review import actions, views
from wenyuan.review.requests import StaleError
from wenyuan.review.users import Users
from wenyuan.review.workbench import Workbench

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
_LOGIN_SECONDS = 365 * 24 * 3600


def create_app(bench: Workbench, needs_login: bool) -> FastAPI:
    """Unless it `needs_login`, the app answers only under the names of loopback."""
    app, users = FastAPI(openapi_url=None), Users(bench.index.store.path)
    app.state.workbench = bench
    # A browser keeps one cookie of a name for all the ports of a host.
    cookie = f"wenyuan-{hashlib.sha256(bytes(bench.index.store.path)).hexdigest()[:8]}"

    def admit(request: Request) -> Response | None:
        """The answer for a request that goes no further."""
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        is_loopback = host.rpartition(":")[0] in ("127.0.0.1", "localhost")
        if not (needs_login or is_loopback) or (origin is not None and urlsplit(origin).netloc != host):
            return _error(403, "only this app's own pages are answered")
        is_login = request.url.path == "/login"
        token = request.query_params.get("token", "") if is_login else request.cookies.get(cookie, "")
        user = users.owner(token) if token else None
        if user is None and (needs_login or is_login):
            return _error(401, "open your personal link to log in. If it no longer works, ask for a new one")
        request.state.user = user or ""
        if not is_login:
            return None
        welcome = RedirectResponse("/", 303)
        welcome.set_cookie(cookie, token, _LOGIN_SECONDS, secure=request.url.scheme == "https", httponly=True)
        return welcome

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        try:
            response = admit(request) or await answer(request)
        except (WenyuanError, ValueError, OSError) as error:
            response = _told(request, error)
        response.headers.update(_HEADERS)
        return response

    app.add_exception_handler(RequestValidationError, _told)
    app.add_exception_handler(HTTPException, _told)
    app.include_router(views.router)
    app.include_router(actions.router)
    app.mount("/", StaticFiles(directory=str(resources.files("wenyuan.review") / "static"), html=True))
    return app


def _told(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        field = next((f"{part}: " for part in reversed(first["loc"]) if isinstance(part, str)), "")
        return _error(400, str(first["ctx"]["error"]) if first["type"] == "value_error" else field + first["msg"])
    if isinstance(error, HTTPException):
        return _error(404 if error.status_code == 405 else error.status_code, "not found")
    if isinstance(error, OSError):
        return _error(500, f"nothing was saved: {error}")
    return _error(409 if isinstance(error, StaleError) else 400, str(error))


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status)
