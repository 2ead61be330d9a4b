"""Reading a book's glyphs together, with no labels: by shape, by sense, and by each glyph's neighbours in shape."""

from typing import NamedTuple

import numpy as np

from wenyuan.compiled import compiled_inline
from wenyuan.drafts import Cuts
from wenyuan.glyphs.ink import unpack
from wenyuan.glyphs.recognizer import Scores, log_sum
from wenyuan.language.chain import Chain, local_costs
from wenyuan.language.ngrams import STEP
from wenyuan.models import Model
from wenyuan.reading import proportions
from wenyuan.reading.confidence import calibrated
from wenyuan.reading.neighbours import Neighbours, blended, context_gains, find_neighbours, votes
from wenyuan.reading.stops import SMALL_GLYPH, with_stops

# Shape offers this many characters. Sense narrows them to fewer, of which those within so many nats take part.
_OFFERED, _CANDIDATES, _WITHIN = 32, 12, 11.0
_SHAPE_WEIGHT, _SIZE_WEIGHT, _PRIOR_WEIGHT, _LANGUAGE_WEIGHT = 1.8, 0.7, 0.4, 0.9
# Where shape prefers a variant form by less than this, the standard form is written.
_VARIANT_COST = 6.0
# The score of a form that has given its own to another.
_MERGED = -1e3
_VOTE_WEIGHT, _VOTE_FLOOR, _ROUNDS = 1.1, 0.05, 2
# A book repeats its phrases, so the neighbours' contexts are not independent, and their sum is bounded.
_CONTEXT_WEIGHT, _MOST_FROM_CONTEXTS = 0.45, 6.0


class Verdicts(NamedTuple):
    classes: np.ndarray  # [N, K], best first
    probabilities: np.ndarray  # [N, K]
    confidence: np.ndarray  # [N]


def read_together(cuts: Cuts, model: Model, from_ink: bool) -> Verdicts:
    """Decide the characters of consecutive pages of one book, from their embeddings or their stored ink."""
    # The body, the notes and each other region are read as texts of their own, one after another.
    order = np.argsort(np.where(cuts.region == 0, cuts.note > 0, 1 + cuts.region), kind="stable")
    if not from_ink:
        points = (cuts.embedding * cuts.embedding_scale).astype(np.float32)[order]
    else:
        points = model.recognizer.points(list(map(unpack, cuts.ink[order], cuts.shades[order])))
    neighbours = find_neighbours(points)
    points, is_small = blended(points, neighbours), cuts.extent[order].max(1) < SMALL_GLYPH
    shapes = with_stops(model.recognizer.score(points, _OFFERED), points, is_small, model.recognizer)
    del points
    classes, scores = shapes.classes, _by_shape(shapes, cuts.extent[order], model)
    if model.language is None:
        chances = np.exp(scores - log_sum(scores))
    else:
        classes, chances = _by_sense(classes, scores, neighbours, model)
    ranks, back = np.argsort(-chances, axis=1, kind="stable"), np.argsort(order)
    classes, chances = np.take_along_axis(classes, ranks, 1), np.take_along_axis(chances, ranks, 1)
    if model.language is None:
        confidence = np.minimum(1, chances[:, 0] * np.exp(log_sum(shapes.log_probs)[:, 0]))
    else:
        confidence = calibrated(chances[:, 0], classes[:, 0], shapes, neighbours, model)
        chances = np.sqrt(chances) / np.sqrt(chances).sum(1, keepdims=True)
    return Verdicts(classes[back], chances[back], confidence[back])


def _by_shape(shapes: Scores, extents: np.ndarray, model: Model) -> np.ndarray:
    """Log-scores [N, K]. The clearer a glyph is, the more its shape counts."""
    priors = model.recognizer.log_priors[shapes.classes]
    scores = _SHAPE_WEIGHT * np.sqrt(shapes.clarity)[:, None] * (shapes.log_probs - priors)
    scores -= _SIZE_WEIGHT * proportions.misfit(model.recognizer, shapes.classes, extents)
    return scores + _PRIOR_WEIGHT * priors


def _by_sense(
    classes: np.ndarray, scores: np.ndarray, neighbours: Neighbours, model: Model
) -> tuple[np.ndarray, np.ndarray]:
    """The candidates that remain, and their probabilities."""
    assert model.language is not None
    tables, (token_of, form_costs) = model.language.tables, model.encoding
    scores = (scores - _LANGUAGE_WEIGHT * form_costs[classes]).astype(np.float64)
    _merge_forms(model.names[classes], scores, scores - _VARIANT_COST * model.is_variant[classes])
    rarity = _LANGUAGE_WEIGHT * STEP * tables.unigram_costs[token_of]
    guess = _best(token_of[classes], scores - rarity[classes])
    merits = scores - _LANGUAGE_WEIGHT * local_costs(token_of[classes], scores - rarity[classes], guess, tables)
    ranks = np.argsort(-merits, axis=1, kind="stable")[:, :_CANDIDATES]
    classes, scores, merits = (np.take_along_axis(each, ranks, 1) for each in (classes, scores, merits))
    tokens, names = token_of[classes], model.names[classes]
    chain = Chain(tokens, (merits >= merits[:, :1] - _WITHIN).sum(1), tables)
    chances = chain.posteriors(scores, _LANGUAGE_WEIGHT)
    fitness = np.where(chances > 0, np.log(chances + 1e-300) - scores + rarity[classes], np.nan)
    gains = _CONTEXT_WEIGHT * context_gains(names, fitness, chances.argmax(1), neighbours)
    scores += gains.clip(-_MOST_FROM_CONTEXTS, _MOST_FROM_CONTEXTS)
    chances = chain.posteriors(scores, _LANGUAGE_WEIGHT)
    for _ in range(_ROUNDS):
        support = _VOTE_WEIGHT * np.log(votes(names, chances, neighbours) + _VOTE_FLOOR)
        chances = chain.posteriors(scores + support, _LANGUAGE_WEIGHT, _best(tokens, chances))
    return classes, chances


def _best(candidates: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return candidates[np.arange(len(scores)), scores.argmax(1)]


@compiled_inline
def _merge_forms(names: np.ndarray, scores: np.ndarray, merits: np.ndarray) -> None:
    """Give each character's form of most merit the score of all its forms, so that they do not compete."""
    for glyph, own in enumerate(scores):
        for place in range(len(own)):
            for other in range(place + 1, len(own)):
                if names[glyph, other] == names[glyph, place] and min(own[place], own[other]) > _MERGED:
                    kept, lost = (place, other) if merits[glyph, place] >= merits[glyph, other] else (other, place)
                    own[kept], own[lost] = np.logaddexp(own[kept], own[lost]), _MERGED
