"""What a glyph learns from those most like it in the same book. A scribe writes a character much the same way twice.

Candidates are compared by `names` [N, K], which are equal for the forms of one character.
"""

import math
from typing import NamedTuple

import numpy as np

from wenyuan.glyphs.products import Best, byte_product, insert
from wenyuan.glyphs.recognizer import quantize
from wenyuan.runtime.compiled import compiled, compiled_step

_COUNT = 7
# A neighbour counts half at this cosine, and its weight falls by e for each _FALLOFF below.
_ALIKE = 0.76
_FALLOFF = 0.06
# Glyphs that alike are read alike. So each is filed under so many of its likeliest classes, and looks for its
# neighbours under so many. Under a common class it meets only this many, the nearest in the book.
_FILED = 2
_SOUGHT = 4
_MOST_MET = 200
_BLEND = 0.15
# No one context counts for more nats than this.
_MOST_FROM_CONTEXT = 3.0


class Neighbours(NamedTuple):
    rows: np.ndarray  # [N, k], nearest first
    weights: np.ndarray  # [N, k]; 0 where a glyph has fewer


def find_neighbours(embeddings: np.ndarray, classes: np.ndarray) -> Neighbours:
    """For glyphs with these embeddings [N, D] and likeliest classes [N, K]."""
    count = len(embeddings)
    numbers = np.arange(count)[:, None]
    # An entry of the index is a class and a glyph, as one number.
    index = np.sort(classes[:, :_FILED].astype(np.int64) * count + numbers, axis=None)
    sought = classes[:, :_SOUGHT].astype(np.int64) * count
    firsts, places, lasts = (np.searchsorted(index, sought + shift) for shift in (0, numbers, count))
    starts = np.maximum(firsts, np.minimum(places - _MOST_MET // 2, lasts - _MOST_MET))
    ends = np.minimum(lasts, starts + _MOST_MET)
    codes, scales = quantize("codes", embeddings).values()
    scales /= _lengths(embeddings)
    nearest = Best.none_yet(count, _COUNT)
    _compare(codes, scales, index % count, starts, ends, np.full(count, -1), nearest)
    weights = 1 / (1 + np.exp((_ALIKE - nearest.values.clip(-1)) / _FALLOFF))
    return Neighbours(nearest.rows, weights * np.isfinite(nearest.values))


def blended(embeddings: np.ndarray, neighbours: Neighbours) -> np.ndarray:
    """Each embedding moved toward its neighbours, which averages out wear."""
    moved = embeddings.copy()
    _add_neighbours(embeddings, neighbours.rows, _BLEND * neighbours.weights, moved)
    moved *= _lengths(embeddings) / _lengths(moved)
    return moved


def votes(names: np.ndarray, probabilities: np.ndarray, neighbours: Neighbours) -> np.ndarray:
    """For each candidate of each glyph, the weighted number of neighbours that were read as it."""
    total = np.zeros(names.shape, np.float32)
    _add_votes(names, probabilities, neighbours, np.full(names.max() + 1, np.nan), total)
    return total


def context_gains(names: np.ndarray, fitness: np.ndarray, best: np.ndarray, neighbours: Neighbours) -> np.ndarray:
    """By how many nats each candidate would suit the neighbours' contexts better than the glyph's best one does.

    Where a scribe's 字 always looks like 宇, no one context outweighs the shape, but all of them together do.
    """
    total = np.zeros(names.shape, np.float32)
    _add_gains(names, fitness, best, neighbours, np.full(names.max() + 1, np.nan), total)
    return total


def _lengths(embeddings: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("nd,nd->n", embeddings, embeddings))[:, None] + 1e-9


@compiled
def _compare(
    codes: np.ndarray,
    scales: np.ndarray,
    index: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    last_met: np.ndarray,
    nearest: Best,
) -> None:
    for glyph in range(len(codes)):
        last_met[glyph] = glyph
        for sought in range(starts.shape[1]):
            for entry in range(starts[glyph, sought], ends[glyph, sought]):
                other = index[entry]
                if last_met[other] == glyph:
                    continue
                last_met[other] = glyph
                cosine = byte_product(codes[glyph], codes[other]) * scales[glyph, 0] * scales[other, 0]
                insert(nearest.rows[glyph], nearest.values[glyph], other, cosine)


@compiled
def _add_neighbours(embeddings: np.ndarray, rows: np.ndarray, weights: np.ndarray, moved: np.ndarray) -> None:
    for glyph in range(len(moved)):
        for rank in range(_COUNT):
            weight = weights[glyph, rank]
            theirs = embeddings[rows[glyph, rank]]
            for dimension in range(len(theirs)):
                moved[glyph, dimension] += weight * theirs[dimension]


@compiled
def _add_votes(
    names: np.ndarray, probabilities: np.ndarray, neighbours: Neighbours, by_name: np.ndarray, total: np.ndarray
) -> None:
    for glyph in range(len(names)):
        for rank in range(_COUNT):
            other = neighbours.rows[glyph, rank]
            _lay_out(names[other], probabilities[other], by_name)
            for place in range(names.shape[1]):
                if by_name[names[glyph, place]] > 0:
                    total[glyph, place] += neighbours.weights[glyph, rank] * by_name[names[glyph, place]]
            _clear(names[other], by_name)


@compiled
def _add_gains(
    names: np.ndarray,
    fitness: np.ndarray,
    best: np.ndarray,
    neighbours: Neighbours,
    by_name: np.ndarray,
    total: np.ndarray,
) -> None:
    for glyph in range(len(names)):
        for rank in range(_COUNT):
            other = neighbours.rows[glyph, rank]
            _lay_out(names[other], fitness[other], by_name)
            for place in range(names.shape[1]):
                gain = by_name[names[glyph, place]] - by_name[names[glyph, best[glyph]]]
                if not math.isnan(gain):
                    bounded = min(_MOST_FROM_CONTEXT, max(-_MOST_FROM_CONTEXT, gain))
                    total[glyph, place] += neighbours.weights[glyph, rank] * bounded
            _clear(names[other], by_name)


@compiled_step
def _lay_out(names: np.ndarray, values: np.ndarray, by_name: np.ndarray) -> None:
    """Put one glyph's values in a table that is otherwise NaN. A character's best form, the first, stands for it."""
    for place in range(len(names) - 1, -1, -1):
        by_name[names[place]] = values[place]


@compiled_step
def _clear(names: np.ndarray, by_name: np.ndarray) -> None:
    for place in range(len(names)):
        by_name[names[place]] = np.nan
