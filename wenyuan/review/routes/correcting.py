"""The routes that correct glyphs and lines, retrace a step, and share out the work."""

from fastapi import APIRouter
from pydantic import TypeAdapter

from wenyuan.archive.corrections import Entry
from wenyuan.records.errors import InputError
from wenyuan.records.page import Box
from wenyuan.review import history
from wenyuan.review.editing import check_state, edit_of
from wenyuan.review.lines import region_edits, whole_page_edit
from wenyuan.review.requests import Author, Claim, Correction, Dismissal, PageChange, StaleError
from wenyuan.review.routes.common import Bench, Body, Who
from wenyuan.review.workbench import Workbench
from wenyuan.search.hits import Answer
from wenyuan.search.pages import IndexedPage

_CORRECTIONS = TypeAdapter(list[Correction])
_SMALLEST_REGION = 8  # pixels
router = APIRouter()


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
            return bench.add(_confirmation(page, who))
        if change.action not in ("turn", "region"):
            return bench.add(Entry([whole_page_edit(page, change)], *who))
    # Reading takes seconds, in which others go on working.
    return _turn(bench, page, change.step) if change.action == "turn" else _read_region(bench, page, change, who)


def _confirmation(page: IndexedPage, who: Author) -> Entry:
    if page.row["checked_by"] is None or page.row["changed_by"] == who.name:
        raise InputError("a page is confirmed after it has been checked, by someone who did not make its last change")
    return Entry((), *who, act="confirm", pages=[page.book, page.name, page.name], page_id=page.lasting_id)


def _turn(bench: Workbench, page: IndexedPage, step: int) -> Answer:
    from wenyuan.pipeline.turning import read_turned

    read_turned(bench.index.store.path, (page.book, page.name), (page.summary.turns + step) % 4)
    with bench.index.current():
        return bench.team.progress()


def _read_region(bench: Workbench, page: IndexedPage, change: PageChange, who: Author) -> Answer:
    from wenyuan.pipeline.regions import Region, read_region

    summary = page.summary
    store = bench.index.store
    left, top, right, bottom = change.boxes[0] if change.boxes else (0, 0, 0, 0)
    box = Box(int(left), int(top), min(int(right), summary.width), min(int(bottom), summary.height))
    if min(box.right - box.left, box.bottom - box.top) < _SMALLEST_REGION:
        raise InputError("the box is empty, or lies outside the page")
    read = read_region(
        store, page.book, Region(summary.scan(store.path), summary.width, box, summary.turns, change.direction)
    )
    with bench.editing():
        page = bench.page(change)
        check_state(page, change.state)
        return bench.add(Entry(region_edits(page, box, read, change.place), *who))


@router.post("/api/dismiss")
def dismiss(bench: Bench, who: Who, body: Body) -> Answer:
    """Keep the scan's text where an e-text differs, without vouching for any glyph."""
    asked = Dismissal.model_validate_json(body)
    with bench.editing():
        page = bench.page(asked)
        on_page = [page.book, page.name]
        return bench.add(
            Entry((), *who, act="dismiss", pages=on_page, page_id=page.lasting_id, details={"key": asked.key})
        )


@router.get("/api/step")
def next_step(bench: Bench, who: Who, direction: history.Direction) -> Answer:
    """The step that would be undone or repeated."""
    with bench.index.current():
        found = history.retracing(bench.index, who, direction)
        return {"step": found and history.described(bench.index, found.step)}


@router.post("/api/step")
def retrace(bench: Bench, who: Who, direction: history.Direction, id: str) -> Answer:
    with bench.editing():
        found = history.retracing(bench.index, who, direction)
        if found is None or found.step.id != id:
            raise StaleError("nothing was saved: that is no longer your last step")
        return bench.add(found.entry)


@router.post("/api/take")
def take(bench: Bench, who: Who, body: Body) -> Answer:
    with bench.editing():
        return bench.add(bench.team.taking(who, Claim.model_validate_json(body)))


@router.post("/api/release")
def release(bench: Bench, who: Who, id: str) -> Answer:
    with bench.editing():
        return bench.add(bench.team.releasing(who, id))
