"""Changes to a page's lines. Each is logged as the whole page, as its author left it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from wenyuan.archive.edits import Annotation, Edit, Slot
from wenyuan.archive.placing import Flow
from wenyuan.records.errors import InputError
from wenyuan.records.page import Box, NoteHalf, Page
from wenyuan.review.editing import place_on, with_own_boxes
from wenyuan.review.requests import PageChange
from wenyuan.search.pages import IndexedPage

Lines = list[list[Slot]]
_TIER_GAP = 1.5  # in glyphs
_ORIGIN = Box(0, 0, 0, 0)


def whole_page_edit(page: IndexedPage, change: PageChange) -> Edit:
    slots = page.text.slots()
    flow = page.summary.flow
    lines = _lines(slots)
    chosen = {slots[place_on(page, box)].box for box in change.boxes}
    if change.action == "role":
        lines = _gathered(lines, chosen, flow) if change.role == "note" else lines
        lines = [part for line in lines for part in _with_role(line, chosen, change.role, flow)]
    elif change.action == "move":
        _move(lines, chosen, change.step)
    elif change.action == "add":
        glyphs = with_own_boxes(page, change.glyphs, {slot.box for slot in slots})
        if not glyphs:
            raise InputError("type the column's text")
        added = [Slot(char, box, entry="added") for char, box in glyphs]
        lines.insert(_place_by_position(lines, added, flow), added)
    return _edit(page, lines, checked=change.action == "check")


def region_edits(page: IndexedPage, region: Box, read: Page, place: int | None) -> list[Edit]:
    """What was `read` in a region takes the place of the glyphs there, before the line with the number `place`."""

    def is_inside(box: Box) -> bool:
        x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
        return region.left <= x < region.right and region.top <= y < region.bottom

    slots = page.text.slots()
    if any(slot.entry and is_inside(slot.box) for slot in slots):
        raise InputError("the region holds glyphs that were corrected or checked: draw it around the others")
    lines = list(filter(None, ([slot for slot in line if not is_inside(slot.box)] for line in _lines(slots))))
    taken = {slot.box for line in lines for slot in line}
    added = []
    for line in read.lines:
        boxes = with_own_boxes(page, [(glyph.char, glyph.box) for glyph in line.glyphs], taken)
        added.append([Slot(char, box, half=glyph.note) for (char, box), glyph in zip(boxes, line.glyphs, strict=True)])
    if not added:
        raise InputError("no writing was found in the region")
    at = (
        _place_by_position(lines, added[0], page.summary.flow)
        if place is None
        else sum(line[0].line < place for line in lines)
    )
    whole = _edit(page, [*lines[:at], *added, *lines[at:]])
    settings = [Annotation(line[0].box, "kind", "text") for line in added]
    settings += [Annotation(line[0].box, "direction", read.direction) for line in added]
    return [whole, replace(whole, whole=None, annotations=settings)]


def _lines(slots: list[Slot]) -> Lines:
    return [list(members) for _, members in groupby(slots, key=lambda slot: (slot.line, slot.region))]


def _edit(page: IndexedPage, lines: Lines, checked: bool = False) -> Edit:
    whole = [slot._replace(line=number) for number, line in enumerate(filter(None, lines)) for slot in line]
    return Edit(page.book, page.name, scan=page.summary.scan_id, whole=whole, checked=checked, page_id=page.lasting_id)


def _gathered(lines: Lines, chosen: set[Box], flow: Flow) -> Lines:
    """A half of a note that was taken for a line of its own joins the line of the other half."""
    gathered: Lines = []
    for line in lines:
        last = gathered[-1] if gathered else []
        halves = [[slot for slot in each if slot.box in chosen] for each in (last, line)]
        if all(halves) and (len(halves[0]) == len(last) or len(halves[1]) == len(line)):
            (first, _), (second, _) = (_positions(half, flow) for half in halves)
            if abs(first.mean() - second.mean()) < _TIER_GAP * _size(halves[0]):
                last += line
                continue
        gathered.append(list(line))
    return gathered


def _size(slots: list[Slot]) -> float:
    return float(np.median([max(slot.box.right - slot.box.left, slot.box.bottom - slot.box.top) for slot in slots]))


def _positions(slots: list[Slot], flow: Flow) -> tuple[np.ndarray, np.ndarray]:
    """How far each lies toward the following lines, and along its own."""
    across, along = flow.offsets(slots, _ORIGIN)
    return -across, -along


def _with_role(line: list[Slot], chosen: set[Box], role: str, flow: Flow) -> Lines:
    """The line, and beside it any glyphs that leave its region."""
    own = [slot for slot in line if slot.box in chosen]
    if not own:
        return [line]
    if (role == "margin") == (line[0].region == "body"):
        moved = [slot._replace(region="margin" if role == "margin" else "body", half=None) for slot in own]
        others = [slot for slot in line if slot.box not in chosen]
        return [others, *_with_role(moved, chosen, role, flow)]
    across, along = _positions(line, flow)
    in_note = np.array([role == "note" if slot.box in chosen else slot.half is not None for slot in line])
    axis = np.median(across[~in_note]) if (~in_note).any() else across.mean()
    ordered: list[Slot] = []
    for is_note, members in groupby(np.argsort(along, kind="stable").tolist(), key=lambda place: in_note[place]):
        places = list(members)
        stretch = [line[place] for place in places]
        halves = _halves(across[places], axis, _size(stretch)) if is_note else [None] * len(stretch)
        stretch = [slot._replace(half=half) for slot, half in zip(stretch, halves, strict=True)]
        ordered += sorted(stretch, key=lambda slot: slot.half == "left")
    return [ordered]


def _halves(across: np.ndarray, axis: float, size: float) -> Sequence[NoteHalf | None]:
    """A note in two rows is parted between them. One in a single row is a left half only if it stands to the left."""
    middle = (across.min() + across.max()) / 2 if np.ptp(across) > size / 2 else axis + size / 4
    return ["left" if each > middle else "right" for each in across.tolist()]


def _move(lines: Lines, chosen: set[Box], step: int) -> None:
    number = next((number for number, line in enumerate(lines) if any(slot.box in chosen for slot in line)), None)
    if number is None or not 0 <= number + step < len(lines):
        raise InputError("the column cannot move any further")
    lines.insert(number + step, lines.pop(number))


def _place_by_position(lines: Lines, added: list[Slot], flow: Flow) -> int:
    """A new line comes next to the nearest line of the body."""
    across, along = _positions(added, flow)
    size = min(added[0].box.right - added[0].box.left, added[0].box.bottom - added[0].box.top)
    places = []
    for number, line in enumerate(lines):
        own_across, own_along = _positions(line, flow)
        # Lines of another tier come after any that the new one stands beside.
        is_apart = min(along.max() - own_along.min(), own_along.max() - along.min()) < -_TIER_GAP * size
        distance = is_apart, abs(own_across.mean() - across.mean())
        places.append((line[0].region != "body", distance, number + (across.mean() > own_across.mean())))
    return int(min(places)[2]) if places else 0
