"""From what a proofreader asks for to an edit that the log can hold."""

from collections.abc import Iterable, Sequence

from wenyuan.archive.applying import place_of
from wenyuan.archive.edits import Edit, Neighbour, Slot
from wenyuan.records.errors import InputError
from wenyuan.records.page import Box
from wenyuan.review.requests import Correction, StaleError
from wenyuan.search.hits import seen
from wenyuan.search.pages import IndexedPage


def edit_of(page: IndexedPage, asked: Correction) -> Edit:
    """Refuses a correction that was made on a stale view."""
    if asked.state is not None:
        check_state(page, asked.state)
    places = [place_on(page, box) for box in asked.replaces]
    if asked.seen is not None and asked.seen != [seen(page, place) for place in places]:
        now = "".join(page.text.chars[place] for place in places)
        raise StaleError(f"nothing was saved: someone has changed or checked this since you saw it. It now reads {now}")
    if not (places or asked.glyphs):
        raise InputError("the correction changes nothing")
    slots = page.text.slots()
    replaced = [slots[place] for place in places]
    glyphs = with_own_boxes(page, asked.glyphs, {slot.box for slot in slots} - {slot.box for slot in replaced})
    if places:
        before, after = min(places) - 1, max(places) + 1
        line = replaced[0].line
        if glyphs and [box for _, box in glyphs] != asked.replaces:
            _check_one_run(slots[before + 1 : after], replaced)
    else:
        after, line = _insertion(page, slots, asked, glyphs[0][1])
        before = after - 1
    return Edit(
        page.book,
        page.name,
        [slot.box for slot in replaced],
        glyphs,
        scan=page.facts.scan_id,
        page_id=page.lasting_id,
        saw=[slot.char for slot in replaced],
        previous=_neighbour(slots, before, line),
        following=_neighbour(slots, after, line),
    )


def check_state(page: IndexedPage, state: str) -> None:
    if state != page.state:
        raise StaleError("nothing was saved: the page has changed since you saw it. It is shown as it now is")


def place_on(page: IndexedPage, box: Sequence[float]) -> int:
    place = page.place_of(Box(*map(int, box)))
    if place is None:
        raise StaleError("no glyph has that box: the page has changed since you saw it")
    return place


def with_own_boxes(
    page: IndexedPage, glyphs: Iterable[tuple[str, Sequence[float]]], taken: set[Box]
) -> list[tuple[str, Box]]:
    """Later edits name a glyph by its box, so one that is taken grows by a pixel."""
    width, height, placed = page.facts.width, page.facts.height, []
    for char, sides in glyphs:
        box = Box(*map(int, sides))
        if not (0 <= box.left < box.right <= width and 0 <= box.top < box.bottom <= height):
            raise InputError("the box is empty, or lies outside the page")
        while box in taken:
            grown = Box(
                max(0, box.left - 1), max(0, box.top - 1), min(width, box.right + 1), min(height, box.bottom + 1)
            )
            if grown == box:
                raise InputError("another glyph has that box")
            box = grown
        taken.add(box)
        placed.append((char, box))
    return placed


def _check_one_run(spanned: Sequence[Slot], replaced: Sequence[Slot]) -> None:
    if len(spanned) != len(replaced) or len({(slot.line, slot.half) for slot in replaced}) > 1:
        raise InputError("glyphs can be split or merged only within one column, or one half of a note")


def _insertion(page: IndexedPage, slots: Sequence[Slot], asked: Correction, box: Box) -> tuple[int, int]:
    """The place that new glyphs take, and their line."""
    if beside := asked.after or asked.before:
        place = place_on(page, beside)
        return place + bool(asked.after), slots[place].line
    if not slots:
        return 0, 0
    place, nearest = place_of(slots, box, page.facts.flow)
    return place, slots[nearest].line


def _neighbour(slots: Sequence[Slot], place: int, line: int) -> Neighbour | None:
    if not 0 <= place < len(slots) or slots[place].line != line:
        return None
    return Neighbour(slots[place].char, slots[place].box, bool(slots[place].entry))
