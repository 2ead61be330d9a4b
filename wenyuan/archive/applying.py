"""Applying edits to a page, which may have been cut differently since they were made.

An edit says what stands between two neighbours. Whatever the model now finds there gives way to it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from wenyuan.archive.annotating import annotated, label_of, with_regions
from wenyuan.archive.edits import Annotation, Edit, Neighbour, Slot
from wenyuan.archive.placing import SAME_GLYPH, Flow, holds_ink, overlap, place_of
from wenyuan.records.page import Box, Glyph, Line, Page, quarter_turns

# Between an edit's neighbours, a new cut may find this many more glyphs than the edit has.
_SURPLUS = 1


def apply(read: Sequence[Slot], edits: Iterable[tuple[str, Edit]], flow: Flow, unsure: float = 0.0) -> list[Slot]:
    """The model's glyphs after some edits, each of which comes with the id of its entry.

    A corrected glyph has the confidence 1. One that is neither corrected nor the model's is as sure as `unsure`.
    """
    slots = list(read)
    annotations = list[Annotation]()
    for entry, edit in edits:
        if edit.is_editorial:
            annotations += edit.annotations
            slots = with_regions(slots, edit.annotations, flow)
        elif edit.whole is None:
            slots = _spliced(slots, entry, edit, flow)
        else:
            slots = [_with_source(slot, read, entry if edit.checked else "") for slot in edit.whole]
    confidences = {slot.source: slot.confidence for slot in read} | {-1: unsure}
    slots = [slot._replace(confidence=1.0 if slot.entry else confidences[slot.source]) for slot in slots]
    return annotated(slots, annotations, flow)


def corrected(page: Page, edits: Sequence[tuple[str, Edit]]) -> Page:
    """The page after the edits. A corrected glyph has no other candidate."""
    if not edits:
        return page
    glyphs = page.glyphs
    placed = ((glyph, number, line.region) for number, line in enumerate(page.lines) for glyph in line.glyphs)
    read = [
        Slot(glyph.char, glyph.box, line, region, glyph.note, glyph.gap, "", source, glyph.confidence)
        for source, (glyph, line, region) in enumerate(placed)
    ]
    slots = apply(read, edits, Flow(page.direction == "vertical", quarter_turns(page.skew)), page.expected_accuracy)

    def glyph(slot: Slot) -> Glyph:
        if slot.source >= 0 and not slot.entry:
            return replace(glyphs[slot.source], box=slot.box, note=slot.half, gap=slot.gap, editing=slot.editing)
        candidates = ((slot.char, slot.confidence),)
        return Glyph(
            slot.char, slot.box, slot.confidence, slot.half, candidates, bool(slot.entry), slot.gap, slot.editing
        )

    homes = [line for line in page.lines for _ in line.glyphs]
    lines = list[Line]()
    for (_, region), members in groupby(slots, key=lambda slot: (slot.line, slot.region)):
        own = list(members)
        # A line stays in its block and its cell. One that a proofreader added joins the line before it.
        home = next((homes[slot.source] for slot in own if slot.source >= 0), lines[-1] if lines else None)
        line = Line(tuple(map(glyph, own)), region)
        if kind := own[0].editing.kind:
            line = replace(line, setting=(home or line).setting._replace(kind=kind))
            line = replace(line, cell=home.cell if home and kind == "table" else None)
        elif home and home.region == region:
            line = replace(home, glyphs=line.glyphs)
        if direction := own[0].editing.direction:
            line = replace(line, setting=line.setting._replace(direction=direction))
        lines.append(line)
    return replace(page, lines=tuple(lines), unread=still_unread(page.unread, slots), label=label_of(edits))


def still_unread(unread: Iterable[Box], slots: Sequence[Slot]) -> tuple[Box, ...]:
    added = [slot for slot in slots if slot.entry]
    return tuple(box for box in unread if not holds_ink(added, box).any())


def _spliced(slots: list[Slot], entry: str, edit: Edit, flow: Flow) -> list[Slot]:
    places = {slot.box: place for place, slot in enumerate(slots)}
    if edit.replaces and all(box in places for box in edit.replaces):
        gone = sorted({places[box] for box in edit.replaces})
        before: list[tuple[str, Box, str]] = []
        after: list[tuple[str, Box, str]] = []
        place = like = gone[0]
    else:
        gone, before, after, place, like = _recut_window(slots, edit, flow)
    model = slots[like] if slots else Slot("", Box(0, 0, 0, 0))
    model = model._replace(half=edit.half or model.half)
    removed = [slots[each] for each in gone]
    written = [*before, *((char, box, entry) for char, box in edit.glyphs), *after]
    new = [
        model._replace(char=char, box=box, entry=own, gap=0, source=_source(removed, box)) for char, box, own in written
    ]
    if new and gone and place == gone[0]:
        new[0] = new[0]._replace(gap=removed[0].gap)
    kept = [(each, slot) for each, slot in enumerate(slots) if each not in gone]
    return [slot for each, slot in kept if each < place] + new + [slot for each, slot in kept if each >= place]


_Written = list[tuple[str, Box, str]]


def _recut_window(slots: list[Slot], edit: Edit, flow: Flow) -> tuple[list[int], _Written, _Written, int, int]:
    """The slots that go, the neighbours to put back on each side, the edit's place, and a slot of its line."""
    is_open = np.array([not slot.entry for slot in slots], bool)
    gone = np.zeros(len(slots), bool)
    for box in edit.replaces:
        gone |= np.array([slot.box == box for slot in slots], bool) | (is_open & holds_ink(slots, box))
    if not (edit.replaces or edit.previous or edit.following):
        for _, box in edit.glyphs:
            gone |= overlap(slots, box, np.maximum) > SAME_GLYPH
    first, before = _anchor(slots, edit.previous, gone)
    last, after = _anchor(slots, edit.following, gone)
    line = next((slots[each].line for each in (first, last, *np.flatnonzero(gone)) if each is not None), None)
    own = np.flatnonzero([slot.line == line for slot in slots])
    if first is not None and last is not None:
        between = np.arange(first + 1, last)
    else:
        # At a line's end, an insertion stands for as many glyphs as it has.
        count = 0 if edit.replaces else len(edit.glyphs)
        between = own[own > first][:count] if first is not None and not edit.following else own[:0]
        between = own[own < last][::-1][:count] if last is not None and not edit.previous else between
    between = between[is_open[between]]
    if len(between) <= len(edit.replaces) + len(edit.glyphs) + len(before) + len(after) + _SURPLUS:
        gone[between] = True
    places = np.flatnonzero(gone).tolist()
    if places:
        return places, before, after, places[0], places[0]
    if anchors := [each for each in (first, last) if each is not None]:
        # Between the text and a note, a new glyph joins whichever it stands in line with.
        nearest = place_of([slots[each] for each in anchors], edit.glyphs[0][1], flow)[1] if edit.glyphs else 0
        return [], before, after, anchors[0] + (first is not None), anchors[nearest]
    return [], [], [], *(place_of(slots, edit.glyphs[0][1], flow) if slots and edit.glyphs else (0, 0))


def _anchor(slots: list[Slot], neighbour: Neighbour | None, gone: np.ndarray) -> tuple[int | None, _Written]:
    """The slot that a neighbour now is. One that the new cut has merged or split goes too, and is put back as seen."""
    if neighbour is None or not slots:
        return None, []
    likeness = overlap(slots, neighbour.box, np.maximum)
    best = int(likeness.argmax())
    if likeness[best] > SAME_GLYPH and not gone[best]:
        return best, []
    parts = np.flatnonzero(holds_ink(slots, neighbour.box))
    if neighbour.is_corrected or not len(parts) or any(slots[part].entry for part in parts):
        return None, []
    gone[parts] = True
    return int(parts[0]), [(neighbour.char, neighbour.box, "")]


def _with_source(slot: Slot, read: Sequence[Slot], checked_by: str) -> Slot:
    """A glyph of a page that an edit holds whole. Until someone has checked it, it takes the model's latest reading."""
    slot = slot._replace(source=_source(read, slot.box), entry=slot.entry or checked_by)
    return slot if slot.entry or slot.source < 0 else slot._replace(char=read[slot.source].char)


def _source(slots: Sequence[Slot], box: Box) -> int:
    for slot in slots:
        if slot.box == box:
            return slot.source
    likeness = overlap(slots, box, np.maximum)
    return slots[int(likeness.argmax())].source if (likeness > SAME_GLYPH).any() else -1
