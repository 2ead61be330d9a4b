"""Candidate glyphs. A line is cut into pieces, and every short run of pieces might be a character.

Costs are in nats. Those here come from geometry alone; recognition adds its own.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wenyuan.compiled import compiled
from wenyuan.layout.blots import find_blots
from wenyuan.layout.seams import between, cut_pieces, level_seam
from wenyuan.records import Region

BODY, FIRST_HALF, SECOND_HALF = range(3)

# Leaving a whole character's ink unread costs this; less ink costs by the square root of its share.
_UNREAD = 14.0
# The halves of a note stand this share of the pitch off the line's axis.
_HALF_OFFSET = 0.24
# Body text keeps within this share of the pitch from the axis; ink mostly beyond is cheap to leave unread.
_BODY_REACH, _SIDE_MARK_DISCOUNT = 0.36, 0.4
# The seam between the halves keeps to the axis, or it would skirt the body and miss a short note.
_STRAYING = 0.15
# The longest candidate, in characters.
_LONGEST = 1.55
_CYCLE = 255


class Metrics(NamedTuple):
    """A block's units, in pixels."""

    size: float
    advance: float
    pitch: float
    stroke: float


def glyph_ink(stroke: float, size: float) -> float:
    """The ink of an ordinary character: about four strokes of its own length."""
    return 4 * stroke * size


def unread_cost(share: np.ndarray) -> np.ndarray:
    """The cost of leaving this share of a character's ink unread."""
    return _UNREAD * np.sqrt(share)


@dataclass
class Track:
    """The pieces of a whole line, or of one half of it, and the candidates that they form.

    Node k lies before piece k. Candidate c joins the pieces from node `nodes[c, 0]` to node `nodes[c, 1]`.
    """

    kind: int
    origin: tuple[int, int]  # (x, y) of `labels` on the turned page
    labels: np.ndarray
    pieces: np.ndarray  # [P, 5]: left, top, right, bottom, ink
    skip_costs: np.ndarray  # [P]
    nodes: np.ndarray  # [C, 2], in order of the first
    boxes: np.ndarray  # [C, 4]
    costs: np.ndarray  # [C]
    first: int = 0  # the number of its first candidate among those of the page

    def ink_spans(self) -> np.ndarray:
        """Each candidate as a stretch [C, 2] of the track's ink, counted in pixels from its start."""
        return np.r_[0, self.pieces[:, 4].cumsum()][self.nodes]

    def glyph(self, candidate: int, turned: bool) -> np.ndarray:
        """A candidate's ink; turned back upright if the page was `turned`."""
        return _pixels(self.labels, self.nodes[candidate], self.boxes[candidate], turned)


@dataclass
class Cell:
    """A line, or its stretch between two rules: its body track and, where notes are possible, its two halves."""

    region: Region
    tracks: list[Track]
    # For each half, the node that matches each body node, or -1 where a glyph of that half lies across it.
    junctions: np.ndarray  # [2, P + 1]
    # Whether a blank, too long for one note to hold, lies at each body node.
    breaks: np.ndarray


def build_cell(
    band: np.ndarray, origin: tuple[int, int], axis: int, metrics: Metrics, region: Region, notes: bool
) -> Cell:
    """Cut a line's ink [H, W], whose axis is the row `axis`."""
    severed = np.arange(band.shape[1] + 1) * metrics.stroke
    if notes:
        seam = level_seam(band, axis, round(0.14 * metrics.pitch), _STRAYING)
        severed = np.r_[0, (band[np.minimum(seam, len(band) - 1), np.arange(len(seam))] * (seam < len(band))).cumsum()]
    body = _track(band, BODY, origin, axis, metrics, severed)
    gaps = body.pieces[1:, 0] - np.maximum.accumulate(body.pieces[:-1, 2])
    breaks = np.r_[False, gaps > 1.6 * metrics.advance, False]
    if not notes:
        return Cell(region, [_compact(body)], np.empty((0, 0), np.int64), breaks)
    tracks, junctions = [body], []
    for kind, upper, lower in ((FIRST_HALF, seam * 0, seam), (SECOND_HALF, seam, np.full_like(seam, len(band)))):
        half, top = between(band, upper, lower)
        tracks.append(_track(half, kind, (origin[0], origin[1] + top), axis - top, metrics, severed))
        shares = _ink_of_pieces(body.labels[top:], half, len(body.pieces)).cumsum()
        mismatch = np.abs(shares[:, None] - np.r_[0, tracks[-1].pieces[:, 4].cumsum()])
        junctions.append(
            np.where(mismatch.min(1) < 0.06 * glyph_ink(metrics.stroke, metrics.size), mismatch.argmin(1), -1)
        )
    return Cell(region, list(map(_compact, tracks)), np.array(junctions), breaks)


def _compact(track: Track) -> Track:
    """Labels are most of a page's memory. A candidate has few pieces, so it can do with numbers that repeat."""
    repeating = np.r_[0, np.arange(len(track.pieces)) % _CYCLE + 1].astype(np.uint8)
    return replace(track, labels=_looked_up(repeating, track.labels))


def _track(
    band: np.ndarray, kind: int, origin: tuple[int, int], axis: int, metrics: Metrics, severed: np.ndarray
) -> Track:
    labels, pieces, cuts = cut_pieces(band, max(2, round(0.13 * min(metrics.size, metrics.advance))))
    beside = _trim_side_marks(band, labels, pieces, axis, metrics) if kind == BODY else False
    nodes, boxes, costs = _candidates(pieces, cuts, severed.astype(np.float64), kind, axis, *metrics)
    cut_costs = np.minimum(cuts / metrics.stroke, 2)
    skip_costs = (
        unread_cost(pieces[:, 4] / glyph_ink(metrics.stroke, metrics.size)) + (cut_costs[:-1] + cut_costs[1:]) / 2
    )
    skip_costs *= np.where(beside, _SIDE_MARK_DISCOUNT, 1)
    return Track(kind, origin, labels, pieces, skip_costs.astype(np.float64), nodes, boxes, costs)


def _trim_side_marks(
    band: np.ndarray, labels: np.ndarray, pieces: np.ndarray, axis: int, metrics: Metrics
) -> np.ndarray:
    """Shrink pieces' boxes to leave out readers' marks beside the line. Returns which pieces hold nothing else."""
    blots, reach = find_blots(band), max(_BODY_REACH * metrics.pitch, 0.62 * metrics.size)
    beside = np.abs(blots.top + blots.height / 2 - axis) - blots.height / 4 > reach
    return _shrink(labels, blots.mask(beside), pieces) if beside.any() else np.zeros(len(pieces), bool)


@compiled
def _shrink(labels: np.ndarray, left_out: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    emptied = np.ones(len(pieces), np.bool_)
    for y in range(len(labels)):
        for x in range(labels.shape[1]):
            piece = labels[y, x] - 1
            if piece >= 0 and not left_out[y, x]:
                if emptied[piece]:
                    pieces[piece, 1], emptied[piece] = y, False
                pieces[piece, 3] = y + 1
    return emptied


@compiled
def _beyond(value: float, limit: float, tolerance: float) -> float:
    """No cost up to a limit, and one nat at `tolerance` past it; the cost grows by the square, then steadily."""
    excess = max(0.0, (value - limit) / tolerance)
    return excess**2 if excess < 1 else 2 * excess - 1


@compiled
def _candidates(
    pieces: np.ndarray,
    cuts: np.ndarray,
    severed: np.ndarray,
    kind: int,
    axis: int,
    size: float,
    advance: float,
    pitch: float,
    stroke: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count = len(pieces)
    nodes, boxes, costs = np.empty((count * 16, 2), np.int64), np.empty((count * 16, 4), np.int64), np.empty(count * 16)
    found = 0
    for start in range(count):
        left, top, right, bottom = pieces[start, 0], pieces[start, 1], pieces[start, 2], pieces[start, 3]
        gap = 0
        for end in range(start + 1, min(count, start + 16) + 1):
            piece = pieces[end - 1]
            gap = max(gap, piece[0] - right)
            left, top = min(left, piece[0]), min(top, piece[1])
            right, bottom = max(right, piece[2]), max(bottom, piece[3])
            length, breadth = right - left, bottom - top
            # A title in large characters is as long as it is broad, whatever the page's advance.
            on_axis = severed[right] - severed[left] >= stroke
            full = max(advance, size, min(breadth, 0.8 * pitch) if on_axis else 0.0)
            if length > _LONGEST * full and end > start + 1:
                break
            # The room that the candidate has, up to the middle of the gap on either side.
            before = min(left - pieces[start - 1, 2], advance) if start else advance
            after = min(pieces[end, 0] - right, advance) if end < count else advance
            room = length + (before + after) / 2
            usual = advance if kind == BODY else min(advance, 0.6 * pitch)
            cost = 0.5 if kind == BODY else 0.35
            cost += min(1.5, 0.3 * cuts[start] / stroke) + min(1.5, 0.3 * cuts[end] / stroke)
            cost += _beyond(length / full, 1.0, 0.2) + min(2.5, _beyond(-room / usual, -0.85, 0.25))
            cost += _beyond(gap / size, 0.2, 0.25) + min(
                1.5, _beyond(-max(length, breadth) / min(size, usual), -0.55 if kind == BODY else -0.4, 0.25)
            )
            offset = ((top + bottom) / 2 - axis) / pitch
            if kind == BODY:
                cost += min(4.0, _beyond(abs(offset), 0.1, 0.065)) + min(
                    2.5, _beyond(breadth / max(advance, length), 1.2, 0.25)
                )
                # Ink that fills the line from side to side, and leaves its axis clear, is more often a note.
                if not on_axis:
                    cost += min(3.0, _beyond(breadth / pitch, 0.65, 0.1))
            else:
                outward = -offset if kind == FIRST_HALF else offset
                cost += _beyond(-outward, 0.05 - _HALF_OFFSET, 0.05)
                cost += min(3.0, 0.5 * (severed[right] - severed[left]) / stroke)
            nodes[found, 0], nodes[found, 1], costs[found] = start, end, cost
            boxes[found, 0], boxes[found, 1], boxes[found, 2], boxes[found, 3] = left, top, right, bottom
            found += 1
    return nodes[:found].copy(), boxes[:found].copy(), costs[:found].copy()


@compiled
def _pixels(labels: np.ndarray, nodes: np.ndarray, box: np.ndarray, turned: bool) -> np.ndarray:
    shades = np.zeros(_CYCLE + 1, np.uint8)
    for piece in range(nodes[0], nodes[1]):
        shades[piece % _CYCLE + 1] = 255
    own = labels[box[1] : box[3], box[0] : box[2]]
    return _looked_up(shades, own[::-1].T if turned else own)


@compiled
def _looked_up(table: np.ndarray, labels: np.ndarray) -> np.ndarray:
    found = np.empty(labels.shape, np.uint8)
    for y in range(len(labels)):
        for x in range(labels.shape[1]):
            found[y, x] = table[np.uint16(labels[y, x])]
    return found


@compiled
def _ink_of_pieces(labels: np.ndarray, within: np.ndarray, count: int) -> np.ndarray:
    """How much of each piece's ink lies within a mask, after a 0 for the paper."""
    inks = np.zeros(count + 1, np.int64)
    for y in range(len(within)):
        for x in range(within.shape[1]):
            if within[y, x]:
                inks[labels[y, x]] += 1
    return inks
