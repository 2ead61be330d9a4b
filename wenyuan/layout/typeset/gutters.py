"""Parting a page at its gutters into the parts that are read one after another: columns, tiers and facing pages.

Boxes are in the frame of the page's lines, where a gutter is upright.
"""

from typing import NamedTuple, Self

import numpy as np

from wenyuan.layout import boxes as geometry

# In ems: a line of a column is this long, which half a couplet or a cell is not. Prose, and a line beside a rule,
# may be shorter.
_SHORTEST_LINE = 8.6
_SHORTEST_PROSE = 5.5
_SHORTEST_RULED = 3.0
# A line begins within this distance of its gutter, and a line abreast of it lies within this distance across.
_INDENT = 2.6
_ABREAST = 1.6
# So many lines abreast make a gutter. One will do beside a column of so many.
_FEWEST_ABREAST = 3
_FULL_COLUMN = 5


class Pieces(NamedTuple):
    """Phrases, tables, pictures and rules along the lines."""

    boxes: np.ndarray  # [N, 4]
    ems: np.ndarray  # [N]
    lines: np.ndarray  # [N]: how many lines each counts for: 1 for a phrase, more for a picture, 0 for a rule
    is_prose: np.ndarray  # [N]: whether it has a stop within it, so that a sentence runs on from it

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in self))


class Gutter(NamedTuple):
    place: float
    top: float
    bottom: float
    support: float


def find_parts(pieces: Pieces, rules: np.ndarray) -> list[np.ndarray]:
    """The rows of the pieces of each part, in reading order. `rules` [M, 4] cross the lines.

    The longest gutter parts what is above it, to its left, to its right and below it; and so on within each.
    """
    parts = []
    waiting = [np.arange(len(pieces.ems))]
    while waiting:
        rows = waiting.pop()
        gutter = _longest_gutter(pieces.take(rows), rules)
        if gutter is None:
            parts.append(rows)
            continue
        along, across = geometry.centres(pieces.boxes[rows]).T
        side = np.select([across < gutter.top, across > gutter.bottom, along < gutter.place], [0, 3, 1], 2)
        waiting += [rows[side == each] for each in np.unique(side)[::-1]]
    return parts


def _longest_gutter(pieces: Pieces, rules: np.ndarray) -> Gutter | None:
    lengths = geometry.sides(pieces.boxes)[:, 0] / pieces.ems
    is_line = (lengths > _SHORTEST_RULED) & (pieces.lines > 0)
    if is_line.sum() < 2:
        return None
    em = float(np.median(pieces.ems[is_line]))
    places = np.unique(((pieces.boxes[is_line, 0] - 0.3 * em) / (em / 5)).round()) * em / 5
    gutters = [gutter for place in places for gutter in _gutters_at(place, pieces, lengths, rules, em)]
    return max(gutters, key=lambda gutter: (round((gutter.bottom - gutter.top) / em), gutter.support), default=None)


def _gutters_at(place: float, pieces: Pieces, lengths: np.ndarray, rules: np.ndarray, em: float) -> list[Gutter]:
    starts, tops, ends, bottoms = pieces.boxes.T
    middles = (tops + bottoms) / 2
    is_before, is_after = ends < place, starts > place
    if not (is_before.any() and is_after.any()):
        return []
    borders = np.r_[tops.min(), np.sort(middles[~is_before & ~is_after]), bottoms.max()]
    stretch = np.searchsorted(borders, middles)
    is_flush = is_after & (starts < place + _INDENT * em) & (pieces.lines > 0)
    gutters = []
    for number in np.intersect1d(stretch[is_flush], stretch[is_before]):
        top, bottom = borders[number - 1], borders[number]
        near = rules[np.abs(geometry.centres(rules)[:, 0] - place) < 1.2 * em]
        is_ruled = (np.minimum(near[:, 3], bottom) - np.maximum(near[:, 1], top)).clip(0).sum() > (bottom - top) / 2
        shortest = _SHORTEST_RULED if is_ruled else np.where(pieces.is_prose, _SHORTEST_PROSE, _SHORTEST_LINE)
        is_long = (lengths > shortest) & (stretch == number)
        before = is_long & is_before & (pieces.lines > 0)
        after = is_long & is_flush
        apart = np.maximum(tops[after, None] - bottoms[before], tops[before] - bottoms[after, None])
        is_abreast = apart < (_ABREAST - 1) * em
        abreast = min(pieces.lines[after] @ is_abreast.any(1), pieces.lines[before] @ is_abreast.any(0))
        fullest = max(pieces.lines[after].sum(), pieces.lines[before & (ends > place - 2 * _INDENT * em)].sum())
        if abreast >= _FEWEST_ABREAST or (abreast and fullest >= _FULL_COLUMN):
            top = max(top, _first_abreast(pieces, stretch == number, is_before, before | after, em))
            gutters.append(Gutter(place, top, bottom, float(pieces.lines[after].sum())))
    return gutters


def _first_abreast(pieces: Pieces, is_own: np.ndarray, is_before: np.ndarray, is_line: np.ndarray, em: float) -> float:
    """The height at which the columns begin. A title that stands above it belongs to neither."""
    tops = pieces.boxes[:, 1]
    is_written = is_own & (pieces.lines > 0)
    left = tops[is_written & is_before]
    right = tops[is_written & ~is_before]
    paired = np.minimum.outer(left, right)[np.abs(np.subtract.outer(left, right)) < em]
    return float(min(tops[is_line].min(), paired.min(initial=np.inf)))
