"""The routes of the acceptance check."""

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from wenyuan.review import sampling
from wenyuan.review.report import report
from wenyuan.review.requests import SampleAnswer
from wenyuan.review.routes.common import Bench, Body, Who
from wenyuan.search import hits
from wenyuan.search.hits import Answer

router = APIRouter()


@router.get("/api/sample")
def next_sample(bench: Bench, book: str) -> Answer:
    """The line to check, if any is left, and what the answers so far show."""
    with bench.index.current():
        bench.index.chosen(book)
        estimate = sampling.estimate(sampling.samples(bench.index, book))
        due = sampling.next_line(bench.index, book)
        answer = {"estimate": estimate and estimate._asdict(), "page": None}
        if due is None:
            return answer
        page, line = due
        glyphs = [each for each in hits.page_glyphs(page) if each["line"] == line]
        summary = {name: getattr(page.summary, name) for name in ("width", "height", "turns", "vertical")}
        return answer | {"page": hits.cited(page) | summary | {"state": page.state, "glyphs": glyphs}, "line": line}


@router.post("/api/sample")
def answer_sample(bench: Bench, who: Who, body: Body) -> Answer:
    answer = SampleAnswer.model_validate_json(body)
    with bench.editing():
        return bench.add(sampling.sample_entry(bench.index, bench.page(answer), answer, who))


@router.get("/api/report")
def acceptance_report(bench: Bench) -> Response:
    with bench.index.current():
        return HTMLResponse(
            "".join(report(bench.index)), headers={"Content-Disposition": "attachment; filename=report.html"}
        )
