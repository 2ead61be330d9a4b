"""The routes that change something, or that take a file."""

import io
from typing import Annotated

from fastapi import APIRouter, Depends, Request
from PIL import Image
from pydantic import TypeAdapter

from wenyuan.archive.corrections import Entry
from wenyuan.pipeline.turning import read_turned
from wenyuan.records.errors import InputError
from wenyuan.review import history
from wenyuan.review.editing import check_state, edit_of
from wenyuan.review.lines import whole_page_edit
from wenyuan.review.requests import Claim, Correction, PageChange
from wenyuan.review.views import BATCH, Bench, Who
from wenyuan.scans.decoding import naming_the_cause
from wenyuan.scans.images import to_pixels
from wenyuan.search import shapes
from wenyuan.search.hits import Answer

_MAX_BODY = 8 << 20
_CORRECTIONS = TypeAdapter(list[Correction])
router = APIRouter()


async def _body(request: Request) -> bytes:
    """Whatever type it is said to have."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_BODY:
            raise InputError(f"the request is past the limit of {_MAX_BODY >> 20} MB")
    return bytes(body)


Body = Annotated[bytes, Depends(_body)]


@router.post("/api/correct")
def correct(bench: Bench, who: Who, body: Body) -> Answer:
    """Log some corrections as one step."""
    corrections = _CORRECTIONS.validate_json(body)
    with bench.editing():
        edits = [edit_of(bench.page(each), each) for each in corrections]
        return bench.add(Entry(edits, *who)) if edits else bench.team.progress()


@router.post("/api/page")
def change_page(bench: Bench, who: Who, body: Body) -> Answer:
    change = PageChange.model_validate_json(body)
    with bench.editing():
        page = bench.page(change)
        check_state(page, change.state)
        if change.action == "confirm":
            if page.row["checked_by"] in (None, who.name):
                raise InputError("a page is confirmed by a second person, after the first has checked it")
            pages = [page.book, page.name, page.name]
            return bench.add(Entry(author=who.name, act="confirm", pages=pages, page_id=page.lasting_id))
        if change.action != "turn":
            return bench.add(Entry([whole_page_edit(page, change)], *who))
    read_turned(bench.index.store.path, (page.book, page.name), (page.facts.turns + change.step) % 4)
    with bench.index.current():
        return bench.team.progress()


@router.post("/api/undo")
def undo(bench: Bench, who: Who) -> Answer:
    with bench.editing():
        if steps := history.undoing(bench.index, who):
            return {"undone": len(steps[1].edits)} | bench.add(steps[0])
        return {"undone": 0} | bench.team.progress()


@router.post("/api/redo")
def redo(bench: Bench, who: Who) -> Answer:
    with bench.editing():
        if entry := history.redoing(bench.index, who):
            return {"redone": len(entry.edits)} | bench.add(entry)
        return {"redone": 0} | bench.team.progress()


@router.post("/api/take")
def take(bench: Bench, who: Who, body: Body) -> Answer:
    with bench.editing():
        return bench.add(bench.team.taking(who, Claim.model_validate_json(body)))


@router.post("/api/release")
def release(bench: Bench, who: Who, id: str) -> Answer:
    with bench.editing():
        return bench.add(bench.team.releasing(who, id))


@router.post("/api/image")
def like_image(bench: Bench, body: Body, book: str | None = None) -> Answer:
    with naming_the_cause():
        pixels = to_pixels(Image.open(io.BytesIO(body)))
    places = shapes.like_image(bench.index, pixels, BATCH, book)
    with bench.index.current():
        return bench.glyphs(places)
