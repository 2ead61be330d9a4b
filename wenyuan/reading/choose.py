"""Where the detector is unsure (one glyph or two, writing or dirt), the recognizer and the language model decide.

Each run of a line is a lattice. Node 2 i stands before its detection i, and node 2 i + 1 in the middle of it.
"""

from typing import NamedTuple

import numpy as np

from wenyuan.glyphs.recognizer import log_sum
from wenyuan.language import ngrams
from wenyuan.language.beam import SKIP, best_path
from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import Detections
from wenyuan.layout.order import Order, Run
from wenyuan.layout.outputs import Role
from wenyuan.models import Model
from wenyuan.reading.candidates import Candidates

# A peak is lowered by doubt about its place as well as its being there. These turn its logit into that of a glyph.
_DETECTOR_SLOPE, _DETECTOR_BIAS = 2.2, 2.6
# Other cuts are tried where a glyph's cost is above this.
_DOUBTFUL = 0.7
# Two neighbours may be one glyph if together they are at most this long, and one may be two if it is this long.
_LONGEST_MERGED, _SHORTEST_SPLIT = 1.35, 1.2
_MERGE_COST, _SPLIT_COST = 1.0, 2.5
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
    runs: np.ndarray  # the number on the page of the run of each
    detections: np.ndarray  # the first that each takes ink from
    used: np.ndarray  # [N] bool: the detections whose ink was read


def misfits(candidates: Candidates) -> np.ndarray:
    """In nats, how unlike any one character each candidate is."""
    log_probs = candidates.scores.log_probs
    whole = log_sum(log_probs)[:, 0]
    return np.minimum(_WORST_FIT, -whole + _DOUBT_WEIGHT * (whole - log_probs[:, 0]))


def glyph_log_odds(glyphs: Detections) -> np.ndarray:
    """That each detection is a glyph, by the detector alone."""
    scores = glyphs.scores.clip(0.01, 0.99)
    return _DETECTOR_SLOPE * np.log(scores / (1 - scores)) + _DETECTOR_BIAS


def propose_recuts(order: Order, glyphs: Detections, candidates: Candidates) -> Recuts:
    doubt = misfits(candidates) + np.logaddexp(0, -glyph_log_odds(glyphs))
    parts = [Recuts(np.empty((0, 4)), np.empty(0, int), np.empty((0, 2), int), np.empty(0))]

    def offer(boxes: np.ndarray, rows: np.ndarray, nodes: tuple[int, int], cost: float) -> None:
        parts.append(Recuts(boxes, rows, np.tile(nodes, (len(rows), 1)), np.full(len(rows), cost)))

    for line in order.lines:
        along = 0 if line.horizontal else 1
        for rows in (run.rows for run in line.runs if doubt[run.rows].max() > _DOUBTFUL):
            boxes, unclear = glyphs.boxes[rows], doubt[rows] > _DOUBTFUL
            lengths = geometry.sides(boxes)[:, along]
            usual = np.percentile(lengths if len(rows) > 4 else geometry.sides(boxes).max(1), 65)
            pairs = geometry.union(boxes[:-1], boxes[1:])
            merged = (unclear[:-1] | unclear[1:]) & (geometry.sides(pairs)[:, along] < _LONGEST_MERGED * usual)
            offer(pairs[merged], rows[:-1][merged], (0, 4), _MERGE_COST)
            split = unclear & (lengths > _SHORTEST_SPLIT * usual)
            first, second = boxes[split], boxes[split]
            first[:, 2 + along] = second[:, along] = geometry.centres(boxes[split])[:, along]
            offer(first, rows[split], (0, 1), _SPLIT_COST / 2)
            offer(second, rows[split], (1, 2), _SPLIT_COST / 2)
    return Recuts(*map(np.concatenate, zip(*parts, strict=True)))


def choose_cuts(runs: list[Run], glyphs: Detections, recuts: Recuts, candidates: Candidates, model: Model) -> Choice:
    """Decode the body and the notes as two streams, each running on from column to column."""
    chosen, used = [np.empty((0, 3), int)], np.zeros(len(glyphs.scores), bool)
    for notes in (False, True):
        numbers = [number for number, run in enumerate(runs) if (run.place != Role.BODY) == notes]
        if numbers:
            rows = np.concatenate([runs[number].rows for number in numbers])
            run_of = np.repeat(numbers, [len(runs[number].rows) for number in numbers])
            read, nodes = _decode(rows, glyphs, recuts, candidates, model)
            first, last = nodes[:, 0] // 2, (nodes[:, 1] - 1) // 2
            used[rows[first]] = used[rows[last]] = True
            chosen.append(np.c_[read, run_of[first], rows[first]])
    table = np.concatenate(chosen)
    read, run_of, first = table[np.argsort(table[:, 1], kind="stable")].T
    return Choice(read, run_of, first, used)


def _decode(
    rows: np.ndarray, glyphs: Detections, recuts: Recuts, candidates: Candidates, model: Model
) -> tuple[np.ndarray, np.ndarray]:
    """The candidates on the best path through these detections, and their nodes."""
    node_of = np.full(len(glyphs.scores), -1)
    node_of[rows] = 2 * np.arange(len(rows))
    others = np.flatnonzero(node_of[recuts.detection] >= 0)
    log_odds = glyph_log_odds(glyphs)[rows]
    # The arcs: each detection left out, each as it is, and the other cuts.
    arcs = np.r_[rows, rows, len(glyphs.scores) + others]
    whole = node_of[rows, None] + (0, 2)
    nodes = np.r_[whole, whole, node_of[recuts.detection[others], None] + recuts.nodes[others]]
    keeping = np.logaddexp(0, -log_odds) + _overlap_costs(glyphs.take(rows))
    costs = np.r_[np.logaddexp(0, log_odds), keeping, recuts.costs[others]]
    is_read = np.arange(len(arcs)) >= len(rows)
    scores = candidates.scores
    classes, log_probs = scores.classes[arcs, :_READINGS], scores.log_probs[arcs, :_READINGS]
    reading_costs = misfits(candidates)[arcs, None] + log_probs[:, :1] - log_probs
    tokens, tables, weight = np.zeros_like(classes, np.int64), ngrams.no_language(), 0.0
    if model.language is not None:
        tokens, tables, weight = model.encoding[0][classes], model.language.tables, _LANGUAGE_WEIGHT
        reading_costs += weight * (model.encoding[1][classes] - _CHARACTER_CREDIT)
    tokens[~is_read] = SKIP
    costs = costs[:, None] + reading_costs * is_read[:, None]
    ranks = np.argsort(nodes[:, 0], kind="stable")
    path = ranks[best_path(nodes[ranks], tokens[ranks], costs[ranks], tables, weight)[0]]
    path = path[is_read[path]]
    return arcs[path], nodes[path]


def _overlap_costs(glyphs: Detections) -> np.ndarray:
    """Of two boxes in a row that claim the same ink, the less sure pays."""
    areas = geometry.sides(glyphs.boxes).prod(1)
    shared = geometry.shared_area(glyphs.boxes[:-1], glyphs.boxes[1:]) / np.minimum(areas[:-1], areas[1:])
    weaker = np.arange(len(shared)) + (glyphs.scores[1:] < glyphs.scores[:-1])
    return np.bincount(weaker, _OVERLAP_COST * shared**2, len(areas))
