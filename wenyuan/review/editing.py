"""From what a proofreader asks for to an edit that the log can hold."""

from collections.abc import Iterable, Sequence

from wenyuan.archive.edits import Edit, Neighbour, Slot
from wenyuan.archive.placing import place_of
from wenyuan.records.errors import InputError
from wenyuan.records.page import Box, NoteHalf
from wenyuan.review.requests import Correction, StaleError
from wenyuan.search.hits import seen
from wenyuan.search.pages import IndexedPage


def edit_of(page: IndexedPage, asked: Correction) -> Edit:
    """Refuses a correction that was made on a stale view."""
    if not asked.replaces:
        check_state(page, asked.state)
    places = [place_on(page, box) for box in asked.replaces]
    if asked.seen != [seen(page, place) for place in places]:
        now = "".join(page.text.chars[place] for place in places)
        raise StaleError(f"nothing was saved: someone has changed or checked this since you saw it. It now reads {now}")
    if not (places or asked.glyphs):
        raise InputError("the correction changes nothing")
    slots = page.text.slots()
    replaced = [slots[place] for place in places]
    glyphs = with_own_boxes(page, asked.glyphs, {slot.box for slot in slots} - {slot.box for slot in replaced})
    half = None
    if places:
        before, after = min(places) - 1, max(places) + 1
        line = replaced[0].line
        if glyphs and [box for _, box in glyphs] != asked.replaces:
            _check_one_run(slots[before + 1 : after], replaced)
    else:
        after, line, half = _insertion(page, slots, asked, glyphs[0][1])
        before = after - 1
    return Edit(
        page.book,
        page.name,
        [slot.box for slot in replaced],
        glyphs,
        scan=page.summary.scan_id,
        page_id=page.lasting_id,
        saw=[slot.char for slot in replaced],
        previous=_neighbour(slots, before, line),
        following=_neighbour(slots, after, line),
        half=half,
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
    width = page.summary.width
    height = page.summary.height
    placed = []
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


def _insertion(
    page: IndexedPage, slots: Sequence[Slot], asked: Correction, box: Box
) -> tuple[int, int, NoteHalf | None]:
    """The place that new glyphs take, their line, and the half of a note that they begin."""
    if beside := asked.after or asked.before:
        place = place_on(page, beside)
        return place + bool(asked.after), slots[place].line, None
    if not slots:
        return 0, 0, None
    place, nearest = place_of(slots, box, page.summary.flow)
    own = slots[nearest]
    across = page.summary.flow.offsets([own], box)[0][0]
    # Beside a half of a note lies its other half, even where that is empty or ends sooner.
    if own.half and abs(across) > min(own.box.right - own.box.left, own.box.bottom - own.box.top) / 2:
        half: NoteHalf = "left" if across > 0 else "right"
        if half != own.half:
            return _place_in_half(slots, nearest, half, box, page), own.line, half
    return place, own.line, None


def _place_in_half(slots: Sequence[Slot], member: int, half: NoteHalf, box: Box, page: IndexedPage) -> int:
    """In the note of which a slot is a `member`. Its right half is read first."""

    def is_joined(place: int) -> bool:
        first, second = slots[place], slots[place + 1]
        return (
            bool(first.half and second.half)
            and first.line == second.line
            and (first.half, second.half) != ("left", "right")
        )

    start = end = member
    while start > 0 and is_joined(start - 1):
        start -= 1
    while end + 1 < len(slots) and is_joined(end):
        end += 1
    note = slots[start : end + 1]
    is_passed = page.summary.flow.offsets(note, box)[1] > 0
    return start + sum(
        passed if slot.half == half else half == "left" for slot, passed in zip(note, is_passed.tolist(), strict=True)
    )


def _neighbour(slots: Sequence[Slot], place: int, line: int) -> Neighbour | None:
    if not 0 <= place < len(slots) or slots[place].line != line:
        return None
    return Neighbour(slots[place].char, slots[place].box, bool(slots[place].entry))
