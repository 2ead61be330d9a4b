"""Phrases that stand abreast make a line, and lines that are alike make a block."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout.frames import in_frame
from wenyuan.layout.outputs import Role
from wenyuan.layout.typeset.phrases import Phrase
from wenyuan.records.page import BlockKind, Cell

# In ems: the phrases of a line lie this near its axis. The halves of a note are smaller, and at least this far off it.
_ON_AXIS = 0.5
_NOTE_SIZE = 0.75
_NOTE_ASIDE = 0.12


class Row(NamedTuple):
    """A line, with its phrases in reading order."""

    phrases: list[Phrase]
    places: list[Role]  # BODY, RIGHT or LEFT
    cell: Cell | None = None

    @property
    def horizontal(self) -> bool:
        return self.phrases[0].horizontal

    @property
    def box(self) -> np.ndarray:
        """On the page."""
        return enclosing([phrase.box for phrase in self.phrases])

    @property
    def em(self) -> float:
        return float(np.average([each.em for each in self.phrases], weights=[len(each.boxes) for each in self.phrases]))

    @property
    def text(self) -> str:
        return " ".join(phrase.text for phrase in self.phrases)


class RowBlock(NamedTuple):
    """The rows of one block."""

    kind: BlockKind
    rows: list[Row]
    head: float | None = None  # the place along its lines from which their indents count, if that is not its own

    @property
    def box(self) -> np.ndarray:
        return enclosing([row.box for row in self.rows])

    @property
    def em(self) -> float:
        return float(np.average([row.em for row in self.rows], weights=[len(row.text) for row in self.rows]))


def enclosing(boxes: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.min(boxes, 0)[:2], np.max(boxes, 0)[2:]])


def clusters(phrases: Sequence[Phrase], reach: float) -> list[list[Phrase]]:
    """The groups of phrases that lie within so many ems of each other."""
    groups = list[list[Phrase]]()
    for phrase in phrases:
        are_near = [
            any(geometry.distance(phrase.box, each.box) < reach * phrase.em for each in group) for group in groups
        ]
        joined = [each for group, is_near in zip(groups, are_near, strict=True) if is_near for each in group]
        groups = [group for group, is_near in zip(groups, are_near, strict=True) if not is_near] + [[*joined, phrase]]
    return groups


def rows_of(phrases: Sequence[Phrase]) -> list[Row]:
    """The lines of some phrases, in order. Those that cross the first one's direction come after the others."""
    directions = dict.fromkeys(phrase.horizontal for phrase in phrases)
    return [row for each in directions for row in _rows([phrase for phrase in phrases if phrase.horizontal == each])]


def _rows(phrases: list[Phrase]) -> list[Row]:
    boxes = in_frame(np.array([phrase.box for phrase in phrases]), phrases[0].horizontal)
    across = (boxes[:, 1] + boxes[:, 3]) / 2
    ems = np.array([phrase.em for phrase in phrases])
    anchor_of = np.full(len(phrases), -1)
    for anchor in np.argsort(-ems * (boxes[:, 2] - boxes[:, 0]) ** 0.2):
        if anchor_of[anchor] < 0:
            anchor_of[(anchor_of < 0) & (np.abs(across - across[anchor]) < _ON_AXIS * ems[anchor])] = anchor
    rows = []
    for anchor in sorted(set(anchor_of.tolist()), key=lambda anchor: across[anchor]):
        own = np.flatnonzero(anchor_of == anchor)
        is_small = (ems[own] < _NOTE_SIZE * ems[anchor]) & (not phrases[0].horizontal)
        places, starts = _note_halves(boxes[own], is_small * (across[own] - across[anchor]) / ems[anchor])
        order = np.argsort(starts, kind="stable")
        rows.append(Row([phrases[row] for row in own[order]], [Role(place) for place in places[order]]))
    return rows


def _note_halves(boxes: np.ndarray, asides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each phrase's place, and where along the line it is read. A left half is read when its right half has ended."""
    is_beside = (boxes[:, :1] < boxes[:, 2]) & (boxes[:, 0] < boxes[:, 2:3])
    are_halves = is_beside & (asides[:, None] < -_NOTE_ASIDE) & (asides > _NOTE_ASIDE)
    places = np.select([are_halves.any(1), are_halves.any(0)], [Role.RIGHT, Role.LEFT], Role.BODY)
    right_starts = np.where(are_halves, boxes[:, :1] + 1, -np.inf).max(0)
    return places, np.maximum(boxes[:, 0], right_starts)
