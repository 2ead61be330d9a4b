"""Where a box lies among the glyphs of a page."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wenyuan.archive.edits import Slot
from wenyuan.records.page import Box

# Two boxes are one glyph if they share this much of the larger, and hold the same ink if this much of the smaller.
SAME_GLYPH = 0.6
_SAME_INK = 0.5


class Flow(NamedTuple):
    """How lines run on a scan."""

    vertical: bool
    turns: int = 0  # quarter turns anticlockwise that put it upright

    def offsets(self, slots: Sequence[Slot], box: Box) -> tuple[np.ndarray, np.ndarray]:
        """How far a box lies from each slot: toward the following lines, and along the line."""
        boxes = _boxes(slots)
        offsets = (np.add(box[:2], box[2:]) - boxes[:, :2] - boxes[:, 2:]) / 2
        for _ in range(self.turns):
            offsets = offsets[:, ::-1] * (1, -1)
        right, down = offsets.T
        return (-right, down) if self.vertical else (down, right)


def place_of(slots: Sequence[Slot], box: Box, flow: Flow) -> tuple[int, int]:
    """Where a new glyph belongs in the reading order, and the slot whose line and note it joins."""
    across, along = flow.offsets(slots, box)
    nearest = int((4 * np.abs(across) + np.abs(along)).argmin())
    runs = np.cumsum([0, *(first[2:5] != second[2:5] for first, second in zip(slots, slots[1:], strict=False))])
    run = np.flatnonzero(runs == runs[nearest])
    return int(run[0] + (along[run] > 0).sum()), nearest


def holds_ink(slots: Sequence[Slot], box: Box) -> np.ndarray:
    return overlap(slots, box, np.minimum) > _SAME_INK


def overlap(slots: Sequence[Slot], box: Box, which: np.ufunc) -> np.ndarray:
    """The area that each shares with `box`, as a share of the smaller or the larger of the two."""
    boxes = _boxes(slots)
    shared = np.maximum(0, np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])).prod(1)
    return shared / np.maximum(1, which((boxes[:, 2:] - boxes[:, :2]).prod(1), (box[2] - box[0]) * (box[3] - box[1])))


def _boxes(slots: Sequence[Slot]) -> np.ndarray:
    return np.array([slot.box for slot in slots], int).reshape(-1, 4)
