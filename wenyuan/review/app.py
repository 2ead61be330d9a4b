"""The app: its routes, and how errors are told."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from importlib import resources

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from wenyuan.records.errors import WenyuanError
from wenyuan.review.access import Gate, refusal
from wenyuan.review.requests import ForbiddenError, StaleError
from wenyuan.review.routes import acceptance, correcting, edition, library, viewing
from wenyuan.review.workbench import Workbench

ROUTERS = [module.router for module in (viewing, correcting, edition, library, acceptance)]
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
_STATUSES: dict[type, int] = {StaleError: 409, ForbiddenError: 403}


def create_app(bench: Workbench, is_public: bool) -> FastAPI:
    @asynccontextmanager
    async def running_jobs(_: FastAPI) -> AsyncIterator[None]:
        bench.jobs.start()
        yield
        await run_in_threadpool(bench.jobs.stop)

    app = FastAPI(openapi_url=None, lifespan=running_jobs)
    app.state.workbench = bench
    gate = Gate(bench.index.store.path, is_public)

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        try:
            response = gate.answer(request) or await answer(request)
        except (WenyuanError, ValueError, OSError, ClientDisconnect) as error:
            response = _told(request, error)
        response.headers.update(_HEADERS)
        return response

    app.add_exception_handler(RequestValidationError, _told)
    app.add_exception_handler(HTTPException, _told)
    for router in ROUTERS:
        app.include_router(router)
    app.mount("/", StaticFiles(directory=str(resources.files("wenyuan.review") / "static"), html=True))
    return app


def _told(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        field = next((f"{part}: " for part in reversed(first["loc"]) if isinstance(part, str)), "")
        return refusal(400, str(first["ctx"]["error"]) if first["type"] == "value_error" else field + first["msg"])
    if isinstance(error, HTTPException):
        return refusal(404 if error.status_code == 405 else error.status_code, "not found")
    if isinstance(error, OSError):
        return refusal(500, f"nothing was saved: {error}")
    return refusal(_STATUSES.get(type(error), 400), str(error))
