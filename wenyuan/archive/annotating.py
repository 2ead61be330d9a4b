"""Putting an editor's decisions on a page's glyphs, which may have been cut or corrected since they were made."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from wenyuan.archive.edits import Annotation, Edit, Slot
from wenyuan.archive.placing import SAME_GLYPH, Flow, holds_ink, overlap, place_of
from wenyuan.records.page import REGION_OF_KIND

_OF_LINES = "kind", "direction"


def annotated(slots: Sequence[Slot], annotations: Sequence[Annotation], flow: Flow) -> list[Slot]:
    """Of several decisions that come to one glyph, the last stands."""
    slots = list(slots)
    for places, field, value in _placed(slots, annotations, flow):
        for place in places:
            # A line that has since been moved to another region is of that region's kind.
            if field != "kind" or REGION_OF_KIND[value] == slots[place].region:
                slots[place] = slots[place]._replace(editing=slots[place].editing._replace(**{field: value}))
    return slots


def with_regions(slots: Sequence[Slot], annotations: Sequence[Annotation], flow: Flow) -> list[Slot]:
    """A line that is given a kind goes to the region of that kind."""
    slots = list(slots)
    for places, _, kind in _placed(slots, [each for each in annotations if each.field == "kind"], flow):
        for place in places:
            slots[place] = slots[place]._replace(region=REGION_OF_KIND[kind])
    return slots


def label_of(edits: Iterable[tuple[str, Edit]]) -> str:
    """The last that was set."""
    labels = [edit.label for _, edit in edits if edit.label is not None]
    return labels[-1] if labels else ""


def _placed(
    slots: Sequence[Slot], annotations: Sequence[Annotation], flow: Flow
) -> Iterator[tuple[list[int], str, Any]]:
    """The slots for which each annotation holds, with its field and value."""
    exact = {slot.box: place for place, slot in enumerate(slots)} if annotations else {}
    if not slots:
        return
    for annotation in annotations:
        place = exact[annotation.box] if annotation.box in exact else _nearest(slots, annotation, flow)
        if place is None:
            continue
        places = [place]
        if annotation.field in _OF_LINES:
            places = [each for each, slot in enumerate(slots) if slot.line == slots[place].line]
        yield places, annotation.field, annotation.value


def _nearest(slots: Sequence[Slot], annotation: Annotation, flow: Flow) -> int | None:
    """A mark follows all that its glyph has become, and anything else comes before it."""
    box = annotation.box
    follows = annotation.field == "mark"
    parts = np.flatnonzero(holds_ink(slots, box))
    likeness = overlap(slots, box, np.maximum)
    if likeness.max() > SAME_GLYPH:
        return int(likeness.argmax())
    if len(parts):
        return int(parts[-1] if follows else parts[0])
    # The glyph is gone. What stood at it passes to its neighbour, unless that was nothing.
    if not annotation.value or annotation.field in _OF_LINES:
        return None
    place = place_of(slots, box, flow)[0] - follows
    return place if 0 <= place < len(slots) else None
