"""Letting recognition choose among cuts, while recognizing as few candidates as it can.

A candidate that has not been recognized is given the benefit of the doubt: it costs only what its geometry does.
Each round recognizes those on or near the best path. The search ends when that path holds no others.
"""

import numpy as np

from wenyuan.compiled import compiled
from wenyuan.glyphs.normalization import Warp
from wenyuan.glyphs.recognizer import SHORTLIST, Recognizer, Scores, log_sum
from wenyuan.layout.lattice import BODY, unread_cost
from wenyuan.layout.paths import Run, find_runs, near_best
from wenyuan.layout.segment import Layout
from wenyuan.reading import proportions

# Where nothing is recognized, as under a seal, the search would go on through every candidate.
_MOST_ROUNDS = 12
# Where a page's usual glyph fits worse than this, candidates near the best path are recognized too, up to a limit.
_CLEAR, _WIDEST_MARGIN = 0.5, 2.0
# A note of fewer characters than this is compared with the same ink read as body text.
_SHORT_NOTE = 2.2
# A glyph that nothing fits is still a glyph: its cost is bounded, so that it is guessed and not dropped.
# The bound grows with its area in square ems, or several unclear glyphs would be cheaper as one.
_WORST_FIT, _USUAL_AREA = 7.5, 0.75
# How much of a glyph's doubt between characters counts against its cut.
_DOUBT_WEIGHT = 0.5
_SIZE_WEIGHT = 0.5
_LONGEST_MARK, _MARK_COST = 0.7, 0.6
# What is recognized as dirt costs this share of what other unread ink does.
_DIRT_DISCOUNT = 0.7
# On a modern page, a speck or a bar is more often a full stop or 一 than it is dirt.
_CLEAN_PAGE = 3.0
# Ink that fills this much of a box, at least this many characters each way, is a blot or an uncut block (墨釘).
_SOLID_FILL, _SOLID_SIDE = 0.73, 0.6
# A candidate that shares more than this of its ink with a bad one is expected to be up to _SUSPICION as bad.
_LEAST_LIKENESS, _SUSPICION = 0.7, 0.8


class Search:
    """What is known so far of the candidates of one layout."""

    def __init__(self, layout: Layout, recognizer: Recognizer, marks: np.ndarray | None) -> None:
        self.layout, self.recognizer = layout, recognizer
        # Geometry expects a square character. Where the language has marks, any short candidate might be one.
        self._marks = marks
        short = (layout.boxes[:, 2] - layout.boxes[:, 0] < _LONGEST_MARK * layout.size) & (marks is not None)
        self._hopeful = np.where(short, np.minimum(layout.costs, _MARK_COST + 0.1 * layout.costs), layout.costs)
        self.costs = self._hopeful.copy()
        self.runs: list[list[Run]] = [[] for _ in layout.cells]
        self._unsettled = list(range(len(layout.cells)))
        self._round, self._margin = 0, 0.0
        # These have a row for each recognized candidate; `row` finds it.
        self.row = np.full(len(self.costs), -1)
        self.seen = np.empty(0, int)
        width = min(SHORTLIST, len(recognizer.characters))
        self.scores = Scores(np.empty((0, width), np.int32), np.empty((0, width), np.float32), *np.empty((2, 0)))
        self.embeddings: list[np.ndarray] = []
        self.shapes: list[tuple[np.ndarray, Warp]] = []
        self.extents = np.empty((0, 2), np.float32)
        self.fits = self.scores.log_probs
        self.is_dirt = np.empty(0, bool)

    def propose(self) -> np.ndarray:
        """The candidates to recognize next. When there are none, `runs` is final."""
        wanted, unsettled = [np.empty(0, int)], []
        if self._round < _MOST_ROUNDS:
            for index in self._unsettled:
                runs = find_runs(self.layout.cells[index], self.costs, _SHORT_NOTE * self.layout.size)
                near = [run.track.first + near_best(run, self.costs, self._margin) for run in runs]
                unseen = [each[self.row[each] < 0] for each in near]
                if any(map(len, unseen)):
                    wanted += unseen
                    unsettled.append(index)
        self._unsettled, self._round = unsettled, self._round + 1
        if not unsettled and self._round <= _MOST_ROUNDS + 1:
            self._round = _MOST_ROUNDS + 1
            self.costs[self.row < 0] = np.inf
            self.runs = [find_runs(cell, self.costs) for cell in self.layout.cells]
        return np.concatenate(wanted)

    def accept(self, candidates: np.ndarray, embeddings: np.ndarray, scores: Scores) -> None:
        """Take in the recognition of proposed candidates."""
        self.row[candidates] = len(self.seen) + np.arange(len(candidates))
        self.seen = np.r_[self.seen, candidates]
        self.embeddings.append(embeddings)
        self.scores = Scores(*(np.concatenate(pair) for pair in zip(self.scores, scores, strict=True)))
        classes, log_probs, log_dirt, _ = self.scores
        self.extents = self.layout.extents(self.seen) / self.layout.size
        if len(self.recognizer.extents):
            usual, notes = self.recognizer.extents[classes[:, 0]], self.layout.kinds[self.seen] != BODY
            self.extents = proportions.in_ems(self.extents, usual, log_probs[:, 0] > -0.4, notes)
        self.fits = log_probs - _SIZE_WEIGHT * proportions.misfit(self.recognizer, classes, self.extents)
        whole = log_sum(self.fits)[:, 0]
        room = np.maximum(1, self.extents.prod(1) / _USUAL_AREA)
        misfit = np.minimum(_WORST_FIT * room, -whole + _DOUBT_WEIGHT * (whole - self.fits.max(1)))
        self._margin = min(_WIDEST_MARGIN, 2 * max(0.0, float(np.median(misfit)) - _CLEAR))
        spans = self.layout.ink_spans
        inks = np.diff(spans[self.seen])[:, 0]
        is_mark = self._marks is not None and self._marks[classes[np.arange(len(classes)), self.fits.argmax(1)]]
        as_glyph = np.where(is_mark, self._hopeful[self.seen], self.layout.costs[self.seen]) + misfit
        as_dirt = _DIRT_DISCOUNT * unread_cost(inks / self.layout.glyph_ink) - log_dirt
        as_dirt += 0 if self._marks is None else _CLEAN_PAGE
        sides = self.layout.extents(self.seen)
        as_dirt[(inks > _SOLID_FILL * sides.prod(1)) & (sides.min(1) > _SOLID_SIDE * self.layout.size)] = 0
        self.is_dirt = as_dirt < as_glyph
        self.costs = self._hopeful + _suspicion(spans, self.seen, misfit)
        self.costs[self.seen] = np.minimum(as_glyph, as_dirt)


@compiled
def _suspicion(spans: np.ndarray, seen: np.ndarray, misfit: np.ndarray) -> np.ndarray:
    """What each candidate is expected to cost, going by the recognized one that has most nearly the same ink."""
    likeness, expected = np.full(len(spans), _LEAST_LIKENESS), np.zeros(len(spans))
    for row, known in enumerate(seen):
        start, end = spans[known]
        for other in range(np.searchsorted(spans[:, 0], start - (end - start) // 2), len(spans)):
            if spans[other, 0] >= end:
                break
            shared = (min(end, spans[other, 1]) - max(start, spans[other, 0])) / (
                max(end, spans[other, 1]) - min(start, spans[other, 0])
            )
            if shared > likeness[other]:
                likeness[other] = shared
                expected[other] = _SUSPICION * misfit[row] * (shared - _LEAST_LIKENESS) / (1 - _LEAST_LIKENESS)
    return expected
