"""The routes that show pages and glyphs."""

import io
from collections import Counter
from functools import lru_cache
from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import TypeAdapter

from wenyuan.records.errors import InputError
from wenyuan.review.differences import OUTDATED, answer_of, open_differences
from wenyuan.review.editing import place_on
from wenyuan.review.requests import Example, LookAlikes, Sides
from wenyuan.review.routes.common import BATCH, Bench, Body, Offset, Page, Who
from wenyuan.review.uploads import LARGEST_FILE
from wenyuan.search import hits, phrases, rankings
from wenyuan.search.attributes import points_of

_LOOK_ALIKES = 24
_WORST_PAGES = 200
_SIDES = TypeAdapter(Sides)
_EXAMPLES = TypeAdapter(list[Example])
Count = Annotated[int, Query(ge=0, le=10_000)]
router = APIRouter()


@router.get("/api/session")
def session(bench: Bench, request: Request) -> Response:
    user = request.state.user
    index = bench.index
    with index.current():
        rights = {"user": user.name, "is_lead": user.is_lead and not index.is_limited, "largest_file": LARGEST_FILE}
        return JSONResponse({"name": index.store.path.name, "books": list(index.books)} | rights)


@router.get("/api/progress")
def progress(bench: Bench, book: str | None = None) -> Response:
    with bench.index.current():
        return JSONResponse(bench.team.progress(book))


@router.get("/api/team")
def team(bench: Bench, book: str | None = None) -> Response:
    with bench.index.current():
        chosen = bench.index.chosen(book)
        claims = (entry for entry, _ in bench.team.taken() if entry.pages[0] in chosen)
        taken = [{"id": entry.id, "by": entry.author, "pages": entry.pages} for entry in claims]
        books = [each for each in bench.team.by_book() if each["book"] in chosen]
        return JSONResponse({"books": books, "people": bench.team.by_person(book), "taken": taken})


@router.get("/api/pages")
def pages(bench: Bench, book: str | None = None, order: Literal["book", "worst"] = "book") -> Response:
    """A book's pages in order; or the unchecked pages that are expected to have most errors for their length."""
    with bench.index.current():
        chosen = bench.index.chosen(book)
        listed = "SELECT book, name, label, (checked + expected_right) / glyphs AS expected FROM pages WHERE NOT failed"
        if order == "book":
            rows = bench.index.database.execute(f"{listed} AND book = ? ORDER BY place", chosen[:1] or [""])
            return JSONResponse({"pages": list(map(dict, rows))})
        rows = bench.index.database.execute(f"{listed} AND checked_by IS NULL AND glyphs ORDER BY expected")
        names = set(chosen)
        return JSONResponse({"pages": list(islice((dict(row) for row in rows if row["book"] in names), _WORST_PAGES))})


@router.get("/api/characters")
def characters(bench: Bench, book: str | None = None) -> Response:
    with bench.index.current():
        return JSONResponse({"characters": [each[:3] for each in rankings.characters(bench.index, book)]})


@router.get("/api/character")
def character(
    bench: Bench, char: Annotated[str, Query(min_length=1)], offset: Offset = 0, book: str | None = None
) -> Response:
    with bench.index.current():
        found = rankings.read_as(bench.index, points_of([char])[0], range(offset, offset + BATCH), book)
        return JSONResponse(bench.glyphs(*found))


@router.get("/api/doubts")
def doubts(
    bench: Bench, who: Who, book: str | None = None, most: Annotated[int, Query(ge=1, le=10 * BATCH)] = BATCH
) -> Response:
    with bench.index.current():
        return JSONResponse(bench.glyphs(bench.team.doubts(who, most, book)))


@router.get("/api/differences")
def differences(
    bench: Bench, book: str | None = None, kind: str = "", offset: Offset = 0, most: Count = BATCH
) -> Response:
    """Those of one `kind` or verdict, or all; and how many of each there are."""
    with bench.index.current():
        every = list(open_differences(bench.index, book))
        current = [each for each in every if each.kind != OUTDATED]
        counts = Counter(each.kind for each in every) + Counter(each.finding.verdict for each in current)
        chosen = [each for each in current if kind in ("", each.kind, each.finding.verdict)]
        listed = [answer_of(bench.index, each) for each in chosen[offset : offset + most]]
        return JSONResponse({"glyphs": listed, "total": len(chosen), "counts": counts})


@router.get("/api/page")
def page(bench: Bench, named: Page, glyphs: bool = True) -> Response:
    with bench.index.current():
        shown = bench.page(named)
        answer: dict[str, Any] = hits.cited(shown) | {"state": shown.state}
        summary = "width", "height", "unread", "turns", "flags", "vertical", "expected_accuracy"
        answer |= {name: getattr(shown.summary, name) for name in summary}
        answer |= {name: shown.row[name] for name in ("checked_by", "confirmed_by", "changed_by")}
        return JSONResponse(answer | {"glyphs": hits.page_glyphs(shown) if glyphs else []})


@router.get("/api/search")
def search(
    bench: Bench,
    query: str = "",
    most: Count = BATCH,
    offset: Offset = 0,
    book: str | None = None,
    layer: phrases.Layer = "all",
    documents: bool = False,
) -> Response:
    with bench.index.current():
        found = phrases.find(bench.index, query, range(offset, offset + most), book, layer, documents)
        return JSONResponse({"glyphs": hits.hit_answers(bench.index, found.hits), "total": found.total})


@router.post("/api/glyphs")
def glyphs_now(bench: Bench, body: Body) -> Response:
    """Each of some glyphs as it now is; None for one that is gone."""
    with bench.index.current():
        page_named = lru_cache(bench.index.page_named)
        named = ((page_named(each.book, each.name), each.box) for each in _EXAMPLES.validate_json(body)[:BATCH])
        placed = ((page, page.place_of(box)) for page, box in named)
        return JSONResponse(
            {"glyphs": [None if place is None else hits.glyph_answer(page, place) for page, place in placed]}
        )


@router.post("/api/similar")
def similar(bench: Bench, body: Body) -> Response:
    from wenyuan.search import shapes

    asked = LookAlikes.model_validate_json(body)
    with bench.index.current():
        examples = [(page, place_on(page, each.box)) for each in asked.examples for page in [bench.page(each)]]
    count = _LOOK_ALIKES if asked.other_than else BATCH
    places = shapes.like_glyphs(bench.index, examples, count, asked.within, asked.other_than)
    with bench.index.current():
        return JSONResponse(bench.glyphs(places))


@router.post("/api/image")
def like_image(bench: Bench, body: Body, book: str | None = None) -> Response:
    from PIL import Image

    from wenyuan.scans.decoding import naming_the_cause
    from wenyuan.scans.images import to_pixels
    from wenyuan.search import shapes

    with naming_the_cause():
        pixels = to_pixels(Image.open(io.BytesIO(body)))
    places = shapes.like_image(bench.index, pixels, BATCH, book)
    with bench.index.current():
        return JSONResponse(bench.glyphs(places))


@router.get("/picture")
def picture(bench: Bench, named: Page, box: str | None = None) -> Response:
    """A page or a part of it, upright, as JPEG. Only the archive's own scans can be asked for."""
    with bench.index.current():
        summary = bench.page(named).summary
    return Response(bench.pictures.jpeg(summary, _box(box) if box else None), media_type="image/jpeg")


def _box(sides: str) -> Any:
    if sides.count(",") != 3:
        raise InputError("a box is left,top,right,bottom")
    return _SIDES.validate_python([side if not side.startswith("-") else 0 for side in sides.split(",")])
