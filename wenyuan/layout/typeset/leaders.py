"""Leader dots and rules in a line. They are no text, though a piece of one looks like an ellipsis or a dash."""

import numpy as np

from wenyuan.layout.frames import on_page
from wenyuan.layout.typeset.outputs import CLASSES
from wenyuan.layout.typeset.strips import Items

# A leader has more dots than an ellipsis, and a rule is longer than a dash, in ems.
_FEWEST_DOTS = 8
_SHORTEST_RULE = 2.6
# In ems: at a line's end they are sought over this length. They keep this clear of the glyphs beside them.
_BEYOND = 2.0
_CLEARANCE = 0.1
_DOTS = np.array([{"…": 3, "·": 1, ".": 1}.get(each, 0) for each in CLASSES])
_IS_PIECE = np.array([each in "…·.—-" for each in CLASSES])


def without_leaders(items: Items, ink: np.ndarray) -> Items:
    is_piece = _IS_PIECE[items.classes]
    is_kept = np.ones(len(is_piece), bool)
    for first, after in np.flatnonzero(np.diff(is_piece, prepend=False, append=False)).reshape(-1, 2):
        start = items.boxes[first, 0] - _BEYOND * items.em
        end = items.boxes[after - 1, 2] + _BEYOND * items.em
        start = max(start, items.boxes[first - 1, 2]) if first else start
        end = min(end, items.boxes[after, 0]) if after < len(is_piece) else end
        lengths = _marks_between(start, end, items, first, ink)
        dots = max(len(lengths), int(_DOTS[items.classes[first:after]].sum()))
        is_kept[first:after] = dots < _FEWEST_DOTS and lengths.max(initial=0) < _SHORTEST_RULE
    return items.take(is_kept)


def has_leader(items: Items, place: int, ink: np.ndarray) -> bool:
    """Whether dots fill the gap after an item."""
    start, end = items.boxes[place, 2], items.boxes[place + 1, 0]
    return len(_marks_between(start, end, items, place, ink)) >= max(4, (end - start) / items.em)


def _marks_between(start: float, end: float, items: Items, near: int, ink: np.ndarray) -> np.ndarray:
    """The lengths, in ems, of the separate marks on a stretch of the line that passes the item `near`."""
    axis = items.axis[near]
    em = items.em
    stretch = np.array([[start + _CLEARANCE * em, axis - 0.2 * em, end - _CLEARANCE * em, axis + 0.42 * em]])
    left, top, right, bottom = on_page(stretch, items.horizontal)[0].round().clip(0).astype(int)
    is_inked = ink[top:bottom, left:right].any(0 if items.horizontal else 1)
    edges = np.flatnonzero(np.diff(is_inked, prepend=False, append=False))
    return (edges[1::2] - edges[::2]) / em
