"""Carrying corrections over to another scan of their page, by the text around them.

When a page is scanned again, its two readings are aligned, and the glyphs that agree are kept as *anchors*. An edit is
carried over each time that it is applied, so it does not matter whether it was saved before the rescan or during it.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from rapidfuzz.distance import Levenshtein

from wenyuan.archive.edits import Edit
from wenyuan.archive.page_row import EarlierScan, PageRow
from wenyuan.records.page import Box

# Two readings agree where they share so many characters in a row, and between two such runs of equal distance.
_SHORTEST_RUN = 2
# A box is carried over only if an anchor lies within so many of its own size.
_REACH = 2.5


class ScanHistory(NamedTuple):
    """What decides where a page's edits now lie."""

    scan_id: str
    earlier: Sequence[EarlierScan]
    set_aside: Sequence[str]  # the entries that format 2 set aside
    width: int
    height: int

    @classmethod
    def of(cls, row: PageRow) -> Self:
        return cls(row.scan_id, row.earlier_scans or [], row.set_aside or [], row.width or 0, row.height or 0)


class _UnplacedError(Exception):
    """The text around an edit is not on the new scan."""


def find_anchors(
    before: Sequence[str], old_boxes: np.ndarray, after: Sequence[str], boxes: np.ndarray
) -> list[list[int]]:
    """From the characters and boxes [N, 4] of a page's glyphs on each of two scans."""
    blocks = list(Levenshtein.opcodes(before, after))
    is_run = [block.tag == "equal" and block.src_end - block.src_start >= _SHORTEST_RUN for block in blocks]
    pairs: list[tuple[int, int]] = []
    for number, block in enumerate(blocks):
        is_between = all(is_run[each] for each in (number - 1, number + 1) if 0 <= each < len(blocks))
        if is_run[number] or (block.tag in ("equal", "replace") and is_between):
            pairs += zip(range(block.src_start, block.src_end), range(block.dest_start, block.dest_end), strict=True)
    return [[*old_boxes[old].tolist(), *boxes[new].tolist()] for old, new in pairs]


def in_force(edits: Iterable[tuple[str, Edit]], history: ScanHistory) -> list[tuple[str, Edit]]:
    """A page's edits, with their boxes on its present scan. Those that cannot be placed there are left out."""
    placed = ((entry, on_present_scan(entry, edit, history)) for entry, edit in edits)
    return [(entry, edit) for entry, edit in placed if edit]


def on_present_scan(entry: str, edit: Edit, history: ScanHistory) -> Edit | None:
    if entry in history.set_aside:
        return None
    if edit.scan == history.scan_id or edit.label is not None:
        return edit
    # An edit that names no scan, or one that format 2 replaced, lies on the first.
    first = max((number for number, each in enumerate(history.earlier) if each["scan_id"] == edit.scan), default=0)
    try:
        for earlier in history.earlier[first:]:
            edit = _carried(edit, np.array(earlier["anchors"], float).reshape(-1, 8))
    except _UnplacedError:
        return None
    middles = [np.add(box[:2], box[2:]) / 2 for box in (*edit.replaces, *(box for _, box in edit.glyphs))]
    is_cropped = history.earlier and any(
        (each < 0).any() or (each > (history.width, history.height)).any() for each in middles
    )
    return None if is_cropped else edit


def _carried(edit: Edit, anchors: np.ndarray) -> Edit:
    if not len(anchors):
        raise _UnplacedError
    old = (anchors[:, 0:2] + anchors[:, 2:4]) / 2
    new = (anchors[:, 4:6] + anchors[:, 6:8]) / 2
    linear = _similarity(old, new)
    sizes = (anchors[:, 2:4] - anchors[:, 0:2]).max(1)

    def moved(box: Box, reach: float = _REACH) -> Box:
        corners = np.reshape(box, (2, 2))
        distances = np.linalg.norm(old - corners.mean(0), axis=1)
        nearest = distances.argmin()
        if tuple(anchors[nearest, :4]) == box:
            return Box(*anchors[nearest, 4:].astype(int).tolist())
        if distances[nearest] > reach * max(sizes[nearest], np.median(sizes)):
            raise _UnplacedError
        corners = np.sort((corners - old[nearest]) @ linear.T + new[nearest], axis=0)
        return Box(*corners.round().astype(int).ravel().tolist())

    annotations = []
    for annotation in edit.annotations:
        with suppress(_UnplacedError):
            annotations.append(annotation._replace(box=moved(annotation.box)))
    if edit.annotations and not annotations:
        raise _UnplacedError
    return replace(
        edit,
        annotations=annotations,
        replaces=list(map(moved, edit.replaces)),
        glyphs=[(char, moved(box)) for char, box in edit.glyphs],
        previous=edit.previous and edit.previous._replace(box=moved(edit.previous.box, np.inf)),
        following=edit.following and edit.following._replace(box=moved(edit.following.box, np.inf)),
        whole=edit.whole and [slot._replace(box=moved(slot.box, np.inf)) for slot in edit.whole],
    )


def _similarity(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The turn and scale [2, 2] that best take one set of points [N, 2] to another, by least squares."""
    before, after = ((points - points.mean(0)) @ (1, 1j) for points in (old, new))
    factor = np.vdot(before, after) / np.vdot(before, before) if before.any() else 1
    return np.array([[factor.real, -factor.imag], [factor.imag, factor.real]])
