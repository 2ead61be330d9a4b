"""What routes ask for by the types of their parameters."""

from typing import Annotated

from fastapi import Depends, Query, Request

from wenyuan.records.errors import InputError
from wenyuan.review.requests import Author, ForbiddenError, OnPage
from wenyuan.review.workbench import Workbench

BATCH = 120
_LARGEST_BODY = 8 << 20


async def _workbench(request: Request) -> Workbench:
    return request.app.state.workbench


async def _author(request: Request) -> Author:
    return Author(request.state.user.name, request.headers.get("X-Tab", "")[:64])


async def _lead(request: Request) -> str:
    if not request.state.user.is_lead:
        raise ForbiddenError("only a lead may add, read again or remove books")
    return request.state.user.name


async def _on_page(book: str, name: str) -> OnPage:
    return OnPage(book=book, name=name)


async def _body(request: Request) -> bytes:
    """Whatever type it is said to have."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LARGEST_BODY:
            raise InputError(f"the request is past the limit of {_LARGEST_BODY >> 20} MB")
    return bytes(body)


Bench = Annotated[Workbench, Depends(_workbench)]
Who = Annotated[Author, Depends(_author)]
Lead = Annotated[str, Depends(_lead)]
Page = Annotated[OnPage, Depends(_on_page)]
Body = Annotated[bytes, Depends(_body)]
Offset = Annotated[int, Query(ge=0, lt=2**31)]
