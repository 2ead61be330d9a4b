"""The routes of the editor: a page's running text, and decisions on its punctuation, structure and label."""

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from wenyuan.archive.corrections import Entry
from wenyuan.review.requests import Editorial
from wenyuan.review.routes.common import Bench, Body, Page, Who
from wenyuan.review.running_text import editorial_edit
from wenyuan.search.hits import Answer

router = APIRouter()


@router.get("/api/edition")
def running_text(bench: Bench, named: Page) -> Response:
    with bench.index.current():
        return JSONResponse(bench.texts.page(bench.page(named)))


@router.post("/api/edition")
def decide(bench: Bench, who: Who, body: Body) -> Answer:
    asked = Editorial.model_validate_json(body)
    with bench.editing():
        return bench.add(Entry([editorial_edit(bench.page(asked), asked)], *who))
