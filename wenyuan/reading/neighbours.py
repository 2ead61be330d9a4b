"""What a glyph learns from those most like it in the same book. A scribe writes a character much the same way twice.

Candidates are compared by `names` [N, K], which are equal for the forms of one character.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wenyuan.compiled import compiled
from wenyuan.glyphs.neural import unit
from wenyuan.glyphs.products import Vectors

_COUNT = 7
# A neighbour counts half at this cosine, and its weight falls by e for each _FALLOFF below.
_ALIKE, _FALLOFF = 0.76, 0.05
_BLEND = 0.2
# No one context counts for more nats than this.
_MOST_FROM_CONTEXT = 3.0


class Neighbours(NamedTuple):
    rows: np.ndarray  # [N, k], nearest first
    weights: np.ndarray  # [N, k]; 0 for the glyph itself

    def by_rank(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Every glyph's nearest [N] with its weight [N, 1], then every glyph's second nearest, and so on."""
        return zip(np.ascontiguousarray(self.rows.T), self.weights.T[..., None], strict=True)


def find_neighbours(points: np.ndarray) -> Neighbours:
    directions = unit(points)
    nearest, cosines = Vectors(directions, np.zeros(len(points))).best(directions, min(_COUNT + 1, len(points)))
    weights = 1 / (1 + np.exp((_ALIKE - cosines) / _FALLOFF))
    return Neighbours(nearest, weights * (nearest != np.arange(len(points))[:, None]))


def blended(points: np.ndarray, neighbours: Neighbours) -> np.ndarray:
    """Each point moved toward its neighbours, which averages out wear."""
    moved = points.copy()
    for rows, weights in neighbours.by_rank():
        moved += _BLEND * weights * points[rows]
    moved *= np.linalg.norm(points, axis=1, keepdims=True) / (np.linalg.norm(moved, axis=1, keepdims=True) + 1e-9)
    return moved


def votes(names: np.ndarray, chances: np.ndarray, neighbours: Neighbours) -> np.ndarray:
    """For each candidate of each glyph, the weighted number of neighbours that were read as it."""
    total = np.zeros(names.shape, np.float32)
    for rows, weights in neighbours.by_rank():
        total += weights * _theirs(names, chances, rows, 0.0)
    return total


def context_gains(names: np.ndarray, fitness: np.ndarray, best: np.ndarray, neighbours: Neighbours) -> np.ndarray:
    """By how many nats each candidate would suit the neighbours' contexts better than the glyph's best one does.

    Where a scribe's 字 always looks like 宇, no one context outweighs the shape, but all of them together do.
    """
    total = np.zeros(names.shape, np.float32)
    for rows, weights in neighbours.by_rank():
        theirs = _theirs(names, fitness, rows, np.nan)
        gains = np.nan_to_num(theirs - np.take_along_axis(theirs, best[:, None], 1))
        total += weights * gains.clip(-_MOST_FROM_CONTEXT, _MOST_FROM_CONTEXT)
    return total


@compiled
def _theirs(names: np.ndarray, values: np.ndarray, others: np.ndarray, missing: float) -> np.ndarray:
    """The value [N, K] that another glyph has for each of a glyph's candidates."""
    found = np.full(names.shape, missing, np.float32)
    for glyph, other in enumerate(others):
        # Backwards, so that a character's best form stands for it.
        for place in range(names.shape[1] - 1, -1, -1):
            for own in range(names.shape[1]):
                if names[glyph, own] == names[other, place]:
                    found[glyph, own] = values[other, place]
    return found
