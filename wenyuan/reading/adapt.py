"""Reading a book's glyphs together, with no labels.

A scribe writes a character much the same way each time. So a glyph borrows from its nearest neighbours in the book:
their shape, which averages out wear, and the readings that their own contexts gave them.
"""

from typing import NamedTuple

import numpy as np

from wenyuan.compiled import compiled
from wenyuan.glyphs.neural import unit
from wenyuan.glyphs.quadratic import largest
from wenyuan.glyphs.recognizer import log_sum
from wenyuan.language.chain import posteriors
from wenyuan.language.ngrams import STEP
from wenyuan.models import Model
from wenyuan.reading import proportions
from wenyuan.reading.draft import Cuts

_NEIGHBOURS = 7
# A neighbour counts half at this cosine, and its weight falls by e for each _FALLOFF below.
_ALIKE, _FALLOFF = 0.76, 0.05
_BLEND = 0.2
_SHAPE_WEIGHT, _SIZE_WEIGHT, _PRIOR_WEIGHT, _LANGUAGE_WEIGHT = 1.5, 0.7, 0.8, 0.9
_VOTE_WEIGHT, _VOTE_FLOOR = 1.1, 0.05
_CONTEXT_WEIGHT, _MOST_FROM_CONTEXT = 0.45, 3.0
_ROUNDS = 2
_CANDIDATES = 12


class Verdicts(NamedTuple):
    classes: np.ndarray  # [N, K], best first
    probabilities: np.ndarray  # [N, K]
    confidence: np.ndarray  # [N]


def read_together(cuts: Cuts, model: Model) -> Verdicts:
    """Decide the characters of consecutive pages of one book."""
    recognizer, points = model.recognizer, (cuts.embedding * cuts.embedding_scale).astype(np.float32)
    neighbours, weights = _nearest(points)
    blended = points + _BLEND * np.einsum("nk,nkd->nd", weights, points[neighbours])
    blended = unit(blended) * np.linalg.norm(points, axis=1, keepdims=True)
    classes, log_probs, _ = recognizer.score(blended)
    is_character = log_sum(log_probs)[:, 0]
    scores = _SHAPE_WEIGHT * log_probs - _SIZE_WEIGHT * proportions.misfit(recognizer, classes, cuts.extent)
    if model.language is not None:
        scores -= _PRIOR_WEIGHT * recognizer.log_priors[classes] + _LANGUAGE_WEIGHT * model.encoding[1][classes]
    streams = np.where(cuts.region == 0, cuts.note > 0, 1 + cuts.region)
    chances = _in_context(classes, scores, streams, model, None)
    if model.language is not None:
        rarity = _LANGUAGE_WEIGHT * STEP * model.language.tables.unigram_costs[model.encoding[0][classes]]
        fitness = np.where(chances > 0, np.log(chances + 1e-300) - scores + rarity, -np.inf)
        scores = scores + _CONTEXT_WEIGHT * _contexts(classes, fitness, chances.argmax(1), neighbours, weights)
        chances = _in_context(classes, scores, streams, model, None)
    for _ in range(_ROUNDS):
        best = np.take_along_axis(classes, chances.argmax(1)[:, None], 1)[:, 0]
        votes = _votes(classes, chances, neighbours, weights)
        chances = _in_context(classes, scores + _VOTE_WEIGHT * np.log(votes + _VOTE_FLOOR), streams, model, best)
    order = np.argsort(-chances, axis=1, kind="stable")
    classes, chances = np.take_along_axis(classes, order, 1), np.take_along_axis(chances, order, 1)
    return Verdicts(classes, chances, np.minimum(1, chances[:, 0] * np.exp(is_character)))


def _nearest(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each glyph's nearest others [N, k], and how much each counts."""
    directions, count = unit(points), min(_NEIGHBOURS, len(points))
    neighbours, cosines = np.empty((len(points), count), np.int32), np.empty((len(points), count), np.float32)
    for start in range(0, len(points), 256):
        rows = slice(start, start + 256)
        every = directions[rows] @ directions.T
        np.fill_diagonal(every[:, start:], -1)
        neighbours[rows] = largest(every, count)
        cosines[rows] = np.take_along_axis(every, neighbours[rows], 1)
    return neighbours, 1 / (1 + np.exp((_ALIKE - cosines) / _FALLOFF))


@compiled
def _votes(classes: np.ndarray, chances: np.ndarray, neighbours: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each candidate of each glyph, the weighted number of neighbours that were read as it."""
    votes = np.zeros(classes.shape)
    for glyph in range(len(classes)):
        for rank, other in enumerate(neighbours[glyph]):
            for theirs in range(classes.shape[1]):
                if chances[other, theirs] > 0.001:
                    for own in range(classes.shape[1]):
                        if classes[glyph, own] == classes[other, theirs]:
                            votes[glyph, own] += weights[glyph, rank] * chances[other, theirs]
    return votes


@compiled
def _contexts(
    classes: np.ndarray, fitness: np.ndarray, best: np.ndarray, neighbours: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """By how many nats each candidate would suit the neighbours' contexts better than the glyph's best one does.

    Where a scribe's 字 always looks like 宇, no one context outweighs the shape, but all of them together do.
    """
    gains = np.zeros(classes.shape)
    for glyph in range(len(classes)):
        theirs = np.empty(classes.shape[1])
        for rank, other in enumerate(neighbours[glyph]):
            theirs[:] = -np.inf
            for place in range(classes.shape[1]):
                if fitness[other, place] > -np.inf:
                    for own in range(classes.shape[1]):
                        if classes[glyph, own] == classes[other, place]:
                            theirs[own] = fitness[other, place]
            for own in range(classes.shape[1]):
                if min(theirs[own], theirs[best[glyph]]) > -np.inf:
                    gain = theirs[own] - theirs[best[glyph]]
                    gains[glyph, own] += weights[glyph, rank] * max(-_MOST_FROM_CONTEXT, min(_MOST_FROM_CONTEXT, gain))
    return gains


def _in_context(
    classes: np.ndarray, scores: np.ndarray, streams: np.ndarray, model: Model, earlier: np.ndarray | None
) -> np.ndarray:
    """The probability of each candidate, with each stream read as one text."""
    if model.language is None:
        return np.exp(scores - log_sum(scores))
    token_of = model.encoding[0]
    rows = np.argsort(streams, kind="stable")[:, None]
    ranks = np.argsort(-scores[rows[:, 0]], axis=1, kind="stable")[:, :_CANDIDATES]
    book = np.empty(0, np.int64) if earlier is None else token_of[earlier[rows[:, 0]]]
    chances = np.zeros(classes.shape)
    chances[rows, ranks] = posteriors(
        token_of[classes[rows, ranks]],
        scores[rows, ranks].astype(np.float64),
        model.language.tables,
        _LANGUAGE_WEIGHT,
        book,
    )
    return chances
