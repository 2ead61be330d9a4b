"""Changes to a page's lines. Each is logged as the whole page, as its author left it."""

from itertools import groupby

import numpy as np

from wenyuan.archive.applying import Flow
from wenyuan.archive.edits import Edit, Slot
from wenyuan.records.errors import InputError
from wenyuan.records.page import Box, NoteHalf
from wenyuan.review.editing import place_on, with_own_boxes
from wenyuan.review.requests import PageChange
from wenyuan.search.pages import IndexedPage

Lines = list[list[Slot]]
_TIER_GAP = 1.5  # in glyphs
_ORIGIN = Box(0, 0, 0, 0)


def whole_page_edit(page: IndexedPage, change: PageChange) -> Edit:
    slots, flow = page.text.slots(), page.facts.flow
    lines = [list(members) for _, members in groupby(slots, key=lambda slot: (slot.line, slot.region))]
    chosen = {slots[place_on(page, box)].box for box in change.boxes}
    if change.action == "role":
        lines = [part for line in lines for part in _with_role(line, chosen, change.role, flow)]
    elif change.action == "move":
        _move(lines, chosen, change.step)
    elif change.action == "add":
        glyphs = with_own_boxes(page, change.glyphs, {slot.box for slot in slots})
        _add(lines, [Slot(char, box, entry="added") for char, box in glyphs], flow)
    whole = [slot._replace(line=number) for number, line in enumerate(filter(None, lines)) for slot in line]
    is_check = change.action == "check"
    return Edit(page.book, page.name, scan=page.facts.scan_id, whole=whole, checked=is_check, page_id=page.lasting_id)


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
    middle = np.median(across[~in_note]) if (~in_note).any() else (across.min() + across.max()) / 2
    ordered: list[Slot] = []
    for is_note, members in groupby(np.argsort(along, kind="stable").tolist(), key=lambda place: in_note[place]):
        stretch = [
            line[place]._replace(half=_half(line[place], across[place] - middle) if is_note else None)
            for place in members
        ]
        ordered += sorted(stretch, key=lambda slot: slot.half == "left")
    return [ordered]


def _half(slot: Slot, offset: float) -> NoteHalf:
    # A small glyph that stands in the middle of its column is read with the right half.
    return slot.half or ("left" if offset > (slot.box.right - slot.box.left) / 4 else "right")


def _move(lines: Lines, chosen: set[Box], step: int) -> None:
    number = next((number for number, line in enumerate(lines) if any(slot.box in chosen for slot in line)), None)
    if number is None or not 0 <= number + step < len(lines):
        raise InputError("the column cannot move any further")
    lines.insert(number + step, lines.pop(number))


def _add(lines: Lines, added: list[Slot], flow: Flow) -> None:
    """A new line comes next to the nearest line of the body."""
    if not added:
        raise InputError("type the column's text")
    across, along = _positions(added, flow)
    size = min(added[0].box.right - added[0].box.left, added[0].box.bottom - added[0].box.top)
    places = []
    for number, line in enumerate(lines):
        own_across, own_along = _positions(line, flow)
        # Lines of another tier come after any that the new one stands beside.
        is_apart = min(along.max() - own_along.min(), own_along.max() - along.min()) < -_TIER_GAP * size
        distance = is_apart, abs(own_across.mean() - across.mean())
        places.append((line[0].region != "body", distance, number + (across.mean() > own_across.mean())))
    lines.insert(int(min(places)[2]) if places else 0, added)
