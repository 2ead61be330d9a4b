"""The routes that show something."""

from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import TypeAdapter

from wenyuan.records.errors import InputError
from wenyuan.review import editing
from wenyuan.review.differences import open_differences
from wenyuan.review.requests import Author, OnPage, Sides
from wenyuan.review.workbench import Workbench
from wenyuan.search import hits, phrases, rankings, shapes
from wenyuan.search.traits import points_of

BATCH = 120
_LOOK_ALIKES, _WORST_PAGES = 24, 200
_SIDES = TypeAdapter(Sides)
router = APIRouter()


async def _workbench(request: Request) -> Workbench:
    return request.app.state.workbench


async def _author(request: Request) -> Author:
    return Author(request.state.user, request.headers.get("X-Tab", "")[:64])


async def _on_page(page: int | None = None, book: str | None = None, name: str | None = None) -> OnPage:
    return OnPage(page=page, book=book, name=name)


Bench = Annotated[Workbench, Depends(_workbench)]
Who = Annotated[Author, Depends(_author)]
Page = Annotated[OnPage, Depends(_on_page)]
Offset = Annotated[int, Query(ge=0, lt=2**31)]
Count = Annotated[int, Query(ge=0, le=10_000)]


@router.get("/api/progress")
def progress(bench: Bench) -> Response:
    with bench.index.current():
        return JSONResponse(bench.team.progress())


@router.get("/api/contents")
def contents(bench: Bench) -> Response:
    with bench.index.current():
        return JSONResponse({"name": bench.index.store.path.name, "pages": bench.numbering.every_key()})


@router.get("/api/books")
def books(bench: Bench, who: Who) -> Response:
    with bench.index.current():
        return JSONResponse({"name": bench.index.store.path.name, "user": who.name, "books": bench.team.by_book()})


@router.get("/api/team")
def team(bench: Bench) -> Response:
    with bench.index.current():
        taken = [{"id": entry.id, "by": entry.author, "pages": entry.pages} for entry, _ in bench.team.taken()]
        return JSONResponse({"books": bench.team.by_book(), "people": bench.team.by_person(), "taken": taken})


@router.get("/api/pages")
def pages(bench: Bench, book: str | None = None, order: Literal["book", "worst"] = "book") -> Response:
    """A book's pages in order; or the unchecked pages that are expected to have most errors for their length."""
    with bench.index.current():
        chosen = bench.index.chosen(book)
        listed = "SELECT book, name, label, (checked + expected_right) / glyphs AS expected FROM pages WHERE NOT failed"
        if order == "book":
            rows = bench.index.database.execute(f"{listed} AND book = ? ORDER BY place", chosen[:1])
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
    bench: Bench, who: Who, book: str | None = None, most: Annotated[int, Query(ge=1, le=BATCH)] = BATCH
) -> Response:
    with bench.index.current():
        return JSONResponse(bench.glyphs(bench.team.doubts(who, most, book)))


@router.get("/api/differences")
def differences(bench: Bench, book: str | None = None, offset: Offset = 0) -> Response:
    with bench.index.current():
        found = islice(open_differences(bench.index, book), offset, offset + BATCH)
        return JSONResponse({"glyphs": bench.numbered(found)})


@router.get("/api/page")
def page(bench: Bench, named: Page) -> Response:
    with bench.index.current():
        shown = bench.page(named)
        facts = shown.facts
        answer: dict[str, Any] = {
            name: getattr(facts, name) for name in ("width", "height", "unread", "turns", "flags")
        }
        # Of the scan as it is, where a quarter turn lays the columns down.
        answer["vertical"] = facts.vertical != facts.turns % 2
        answer |= {name: shown.row[name] for name in ("checked_by", "confirmed_by")}
        answer |= {"state": shown.state, "expected_accuracy": facts.expected_accuracy} | hits.cited(shown)
        glyphs = bench.numbered(hits.glyph_answer(shown, place) for place in range(len(shown.text.chars)))
        return JSONResponse(answer | {"glyphs": glyphs, "total": len(glyphs)})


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
        answers = bench.numbered(hits.hit_answer(bench.index, hit) for hit in found.hits)
        return JSONResponse({"glyphs": answers, "total": found.total})


@router.get("/api/similar")
def similar(
    bench: Bench,
    named: Page,
    box: str,
    other_than: str | None = None,
    within: str | None = None,
    also: Annotated[list[str] | None, Query(max_length=BATCH)] = None,
) -> Response:
    """Glyphs like this one and those named in `also`, each as `PAGE:BOX`; `within` one book, or in all."""
    with bench.index.current():
        examples = [(bench.page(named), box)]
        for number, _, sides in (each.partition(":") for each in also or ()):
            examples.append((bench.page(OnPage.model_validate({"page": number})), sides))
        glyphs = [(own, editing.place_on(own, _box(sides))) for own, sides in examples]
    places = shapes.like_glyphs(bench.index, glyphs, _LOOK_ALIKES if other_than else BATCH, within, other_than)
    with bench.index.current():
        return JSONResponse(bench.glyphs(places))


@router.get("/picture")
def picture(bench: Bench, named: Page, box: str | None = None, upright: bool = False) -> Response:
    """A page or a part of it, as JPEG. Only the archive's own scans can be asked for."""
    with bench.index.current():
        facts = bench.page(named).facts
    return Response(bench.pictures.jpeg(facts, _box(box) if box else None, upright), media_type="image/jpeg")


def _box(sides: str) -> Any:
    if sides.count(",") != 3:
        raise InputError("a box is left,top,right,bottom")
    return _SIDES.validate_python([side if not side.startswith("-") else 0 for side in sides.split(",")])
