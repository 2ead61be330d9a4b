"""Where the detector is unsure (one glyph or two, writing or dirt), the recognizer and the language model decide.

Each run of a line is a lattice. Node 2 i stands before its detection i, and node 2 i + 1 in the middle of it.
"""

from typing import NamedTuple

import numpy as np

from wenyuan.glyphs.recognizer import Scores, log_sum
from wenyuan.language import ngrams
from wenyuan.language.beam import SKIP, best_path
from wenyuan.layout import boxes as geometry
from wenyuan.layout import groups
from wenyuan.layout.detector import Detections
from wenyuan.layout.lines import Lines
from wenyuan.layout.outputs import Role
from wenyuan.models.reading import Model

# A peak is lowered by doubt about its place as well as its being there. These turn its logit into that of a glyph.
_DETECTOR_SLOPE = 2.2
_DETECTOR_BIAS = 2.6
# Other cuts are tried where a glyph's cost is above this.
_DOUBTFUL = 0.7
# Two neighbours may be one glyph if together they are at most this long, and one may be two if it is this long.
_LONGEST_MERGED = 1.35
_SHORTEST_SPLIT = 1.2
_MERGE_COST = 1.0
_SPLIT_COST = 2.5
# A glyph that nothing fits is still a glyph: its cost is bounded, so that it is guessed and not dropped.
_WORST_FIT = 5.0
# How much of a glyph's doubt between characters counts against its cut.
_DOUBT_WEIGHT = 0.6
_LANGUAGE_WEIGHT = 0.25
# Every character read is credited about what the language model charges for an ordinary one.
_CHARACTER_CREDIT = 6.5
_READINGS = 4
# The cost of keeping two boxes of which one lies wholly in the other.
_OVERLAP_COST = 8.0


class Recuts(NamedTuple):
    """Other cuts: their boxes, and the arc that each is."""

    boxes: np.ndarray  # [M, 4]
    detection: np.ndarray  # [M]: the first that it takes ink from
    nodes: np.ndarray  # [M, 2], counted from the node before that detection
    costs: np.ndarray  # [M]


class Choice(NamedTuple):
    candidates: np.ndarray  # in reading order
    places: np.ndarray  # in the lines, of the first detection that each takes ink from
    is_read: np.ndarray  # [N]: whether each detection's ink was read


def misfits(scores: Scores) -> np.ndarray:
    """In nats, how unlike any one character each candidate is."""
    whole = log_sum(scores.log_probs)[:, 0]
    return np.minimum(_WORST_FIT, -whole + _DOUBT_WEIGHT * (whole - scores.log_probs[:, 0]))


def glyph_log_odds(glyphs: Detections) -> np.ndarray:
    """That each detection is a glyph, by the detector alone."""
    scores = glyphs.scores.clip(0.01, 0.99)
    return _DETECTOR_SLOPE * np.log(scores / (1 - scores)) + _DETECTOR_BIAS


def propose_recuts(lines: Lines, glyphs: Detections, scores: Scores) -> Recuts:
    """Each doubtful glyph merged with a neighbour, if the two are short, and split in two, if it is long."""
    rows = lines.detection
    if not len(rows):
        return Recuts(np.empty((0, 4)), rows, np.empty((0, 2), int), np.empty(0))
    boxes = glyphs.boxes[rows]
    is_unclear = (misfits(scores) + np.logaddexp(0, -glyph_log_odds(glyphs)))[rows] > _DOUBTFUL
    lengths = np.where(lines.horizontal, *geometry.sides(boxes).T)
    # A short run shows its usual length better by its glyphs' longer sides.
    telling = np.where(np.bincount(lines.run)[lines.run] > 4, lengths, geometry.sides(boxes).max(1))
    usual = groups.quantiles(telling, lines.run, 0.65)[lines.run]

    pairs = geometry.union(boxes[:-1], boxes[1:])
    is_short = np.where(lines.horizontal[1:], *geometry.sides(pairs).T) < _LONGEST_MERGED * usual[1:]
    merged = np.flatnonzero((np.diff(lines.run) == 0) & (is_unclear[:-1] | is_unclear[1:]) & is_short)

    split = np.flatnonzero(is_unclear & (lengths > _SHORTEST_SPLIT * usual))
    halves = geometry.sides(boxes[split]) / 2 * np.where(lines.horizontal[split, None], (1, 0), (0, 1))
    first, second = boxes[split], boxes[split]
    first[:, 2:] -= halves
    second[:, :2] += halves

    counts = len(merged), len(split), len(split)
    return Recuts(
        boxes=np.vstack([pairs[merged], first, second]),
        detection=rows[np.concatenate([merged, split, split])],
        nodes=np.repeat([(0, 4), (0, 1), (1, 2)], counts, axis=0),
        costs=np.repeat([_MERGE_COST, _SPLIT_COST / 2, _SPLIT_COST / 2], counts),
    )


def choose_cuts(lines: Lines, glyphs: Detections, recuts: Recuts, scores: Scores, model: Model) -> Choice:
    """Decode the body and the notes as two streams, each running on from column to column."""
    chosen = [np.empty((0, 2), int)]
    is_read = np.zeros(len(glyphs.scores), bool)
    for in_stream in (lines.place == Role.BODY, lines.place != Role.BODY):
        places = np.flatnonzero(in_stream)
        if len(places):
            rows = lines.detection[places]
            read, nodes = _decode(rows, glyphs, recuts, scores, model)
            first, last = nodes[:, 0] // 2, (nodes[:, 1] - 1) // 2
            is_read[rows[first]] = is_read[rows[last]] = True
            chosen.append(np.column_stack([read, places[first]]))
    table = np.concatenate(chosen)
    read, places = table[np.argsort(table[:, 1], kind="stable")].T
    return Choice(read, places, is_read)


def _decode(
    rows: np.ndarray, glyphs: Detections, recuts: Recuts, scores: Scores, model: Model
) -> tuple[np.ndarray, np.ndarray]:
    """The candidates on the best path through these detections, and their nodes."""
    node_of = np.full(len(glyphs.scores), -1)
    node_of[rows] = 2 * np.arange(len(rows))
    others = np.flatnonzero(node_of[recuts.detection] >= 0)
    log_odds = glyph_log_odds(glyphs)[rows]

    # The arcs: each detection left out, each as it is, and the other cuts.
    arcs = np.concatenate([rows, rows, len(glyphs.scores) + others])
    whole = node_of[rows, None] + (0, 2)
    nodes = np.vstack([whole, whole, node_of[recuts.detection[others], None] + recuts.nodes[others]])
    keeping = np.logaddexp(0, -log_odds) + _overlap_costs(glyphs.take(rows))
    costs = np.concatenate([np.logaddexp(0, log_odds), keeping, recuts.costs[others]])
    is_read = np.arange(len(arcs)) >= len(rows)

    classes = scores.classes[arcs, :_READINGS]
    log_probs = scores.log_probs[arcs, :_READINGS]
    reading_costs = misfits(scores)[arcs, None] + log_probs[:, :1] - log_probs
    if model.language is None:
        tokens = np.zeros_like(classes, np.int64)
        tables = ngrams.no_language()
        weight = 0.0
    else:
        tokens = model.encoding.tokens[classes]
        tables = model.language.tables
        weight = _LANGUAGE_WEIGHT
        reading_costs += weight * (model.encoding.form_costs[classes] - _CHARACTER_CREDIT)
    tokens[~is_read] = SKIP
    costs = costs[:, None] + reading_costs * is_read[:, None]

    ranks = np.argsort(nodes[:, 0], kind="stable")
    path = ranks[best_path(nodes[ranks], tokens[ranks], costs[ranks], tables, weight)]
    path = path[is_read[path]]
    return arcs[path], nodes[path]


def _overlap_costs(glyphs: Detections) -> np.ndarray:
    """Of two boxes in a row that claim the same ink, the less sure pays."""
    areas = geometry.sides(glyphs.boxes).prod(1)
    shared = geometry.shared_area(glyphs.boxes[:-1], glyphs.boxes[1:]) / np.minimum(areas[:-1], areas[1:])
    weaker = np.arange(len(shared)) + (glyphs.scores[1:] < glyphs.scores[:-1])
    return np.bincount(weaker, _OVERLAP_COST * shared**2, len(areas))
