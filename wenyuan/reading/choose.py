"""The final choice of cuts: the near-best paths of a search, judged under the language model."""

from typing import NamedTuple

import numpy as np

from wenyuan.language import ngrams
from wenyuan.language.beam import SKIP, best_path
from wenyuan.layout.lattice import BODY
from wenyuan.layout.paths import Run, near_best
from wenyuan.models import Model
from wenyuan.reading.search import Search

# Cuts this far behind the best by shape can still be preferred for their sense.
_MARGIN = 4.0
_LANGUAGE_WEIGHT = 0.45
# Every character read is credited about what the language model charges for an ordinary one.
_CHARACTER_CREDIT = 6.5
_READINGS = 6
# A cell whose glyphs fit worse than this on average is a seal, a picture or a border, not text.
_WORST_MEAN_FIT = 5.2


class Choice(NamedTuple):
    candidates: np.ndarray  # in reading order
    cells: np.ndarray  # of each
    classes: np.ndarray  # of each, as read so far
    unread: np.ndarray  # [M, 4] on the turned page


class _Arcs(NamedTuple):
    nodes: np.ndarray
    candidates: np.ndarray  # -1 for a piece left unread
    costs: np.ndarray
    places: np.ndarray  # the number of the run on the page


def choose_cuts(search: Search, model: Model) -> Choice:
    """Decode the body and the notes as two streams, each running on from column to column."""
    runs = [(cell, run) for cell, cell_runs in enumerate(search.runs) for run in cell_runs]
    chosen = [np.empty((0, 3), int)]
    for notes in (False, True):
        places = [place for place, (_, run) in enumerate(runs) if (run.track.kind != BODY) == notes]
        if places and len(search.seen):
            chosen.append(_decode(_lattice([runs[place][1] for place in places], places, search), search, model))
    places_of, candidates, classes = np.concatenate(chosen)[np.argsort(np.concatenate(chosen)[:, 0], kind="stable")].T
    cells = np.array([cell for cell, _ in runs], int)[places_of]
    misfit = np.bincount(cells, np.minimum(8, -search.fits[search.row[candidates]].max(1)) - _WORST_MEAN_FIT)
    kept = misfit[cells] < 0
    return Choice(candidates[kept], cells[kept], classes[kept], search.layout.unread(candidates[kept]))


def _lattice(runs: list[Run], places: list[int], search: Search) -> _Arcs:
    parts, offset = [], 0
    for run, place in zip(runs, places, strict=True):
        near, pieces = near_best(run, search.costs, _MARGIN), np.arange(run.start, run.end)
        nodes = np.concatenate([run.track.nodes[near], pieces[:, None] + (0, 1)]) - run.start + offset
        candidates = np.concatenate([near + run.track.first, np.full(len(pieces), -1)])
        costs = np.concatenate([search.costs[near + run.track.first], run.track.skip_costs[pieces]])
        order = np.argsort(nodes[:, 0], kind="stable")
        parts.append((nodes[order], candidates[order], costs[order], np.full(len(order), place)))
        offset += run.end - run.start
    return _Arcs(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _decode(arcs: _Arcs, search: Search, model: Model) -> np.ndarray:
    """The [place, candidate, class] of each glyph on the best path."""
    skipped = arcs.candidates < 0
    candidates = np.where(skipped, search.seen[0], arcs.candidates)
    rows = search.row[candidates]
    classes, fits = search.scores.classes[rows, :_READINGS], search.fits[rows, :_READINGS]
    costs = arcs.costs[:, None] + fits.max(1, keepdims=True) - fits
    skipped |= search.is_dirt[rows]
    tokens, tables, weight = np.zeros_like(classes, np.int64), ngrams.no_language(), 0.0
    if model.language is not None:
        tokens, tables, weight = model.encoding[0][classes], model.language.tables, _LANGUAGE_WEIGHT
        costs[~skipped] += weight * (model.encoding[1][classes[~skipped]] - _CHARACTER_CREDIT)
    tokens[skipped] = SKIP
    path, readings = best_path(arcs.nodes, tokens, costs, tables, weight)
    return np.c_[arcs.places[path], candidates[path], classes[path, readings]][~skipped[path]]
