"""Reading a book's glyphs together, with no labels: by shape, by language, and by each glyph's neighbours in shape."""

from typing import NamedTuple

import numpy as np

from wenyuan.compiled import compiled
from wenyuan.drafts import Cuts
from wenyuan.glyphs.packing import unpack
from wenyuan.glyphs.recognizer import Scores, log_sum
from wenyuan.language.chain import Chain, local_costs
from wenyuan.language.ngrams import STEP
from wenyuan.models import Model
from wenyuan.reading import proportions
from wenyuan.reading.confidence import calibrated
from wenyuan.reading.neighbours import Neighbours, blended, context_gains, find_neighbours, votes
from wenyuan.reading.stops import SMALL_GLYPH, with_stops

# Shape offers this many characters. The language narrows them to fewer, of which those within so many nats take part.
_OFFERED, _CANDIDATES, _WITHIN = 32, 12, 11.0
_SHAPE_WEIGHT, _SIZE_WEIGHT, _PRIOR_WEIGHT, _LANGUAGE_WEIGHT = 1.9, 0.7, 0.4, 0.9
# Where shape prefers a variant form by less than this, the standard form is written.
_VARIANT_COST = 6.0
# The score of a form that has given its own to another.
_MERGED = -1e3
_VOTE_WEIGHT, _VOTE_FLOOR, _ROUNDS = 1.1, 0.05, 2
# A book repeats its phrases, so the neighbours' contexts are not independent, and their sum is bounded.
_CONTEXT_WEIGHT, _MOST_FROM_CONTEXTS = 0.38, 6.0
# Glyphs are scored in groups of this many, which bounds the memory.
_GLYPHS_AT_ONCE = 2048


class Decisions(NamedTuple):
    classes: np.ndarray  # [N, K], best first
    probabilities: np.ndarray  # [N, K]
    confidence: np.ndarray  # [N]


def read_together(cuts: Cuts, model: Model, from_ink: bool) -> Decisions:
    """Decide the characters of consecutive pages of one book, from their embeddings or their stored ink."""
    # The body, the notes and each other region are read as texts of their own, one after another.
    order = np.argsort(np.where(cuts.region == 0, cuts.note > 0, 1 + cuts.region), kind="stable")
    extents = cuts.extent[order]
    shapes, neighbours = _shapes(_embeddings(cuts, order, model, from_ink), extents, model)
    classes, scores = shapes.classes, _by_shape(shapes, extents, model)
    if model.language is None:
        probabilities = np.exp(scores - log_sum(scores))
    else:
        classes, probabilities = _by_language(classes, scores, neighbours, model)
    classes, probabilities = _best_first(probabilities, classes, probabilities)
    if model.language is None:
        confidence = np.minimum(1, probabilities[:, 0] * np.exp(log_sum(shapes.log_probs)[:, 0]))
    else:
        confidence = calibrated(probabilities[:, 0], classes[:, 0], shapes, neighbours, model)
        probabilities = np.sqrt(probabilities) / np.sqrt(probabilities).sum(1, keepdims=True)
    back = np.argsort(order)
    return Decisions(classes[back], probabilities[back], confidence[back])


def _embeddings(cuts: Cuts, order: np.ndarray, model: Model, from_ink: bool) -> np.ndarray:
    if from_ink:
        return model.recognizer.embed_glyphs(list(map(unpack, cuts.ink[order], cuts.shades[order])))
    return np.multiply(cuts.embedding[order], cuts.embedding_scale[order], dtype=np.float32)


def _shapes(embeddings: np.ndarray, extents: np.ndarray, model: Model) -> tuple[Scores, Neighbours]:
    """What each glyph looks like, once it has been blended with its neighbours; and those neighbours."""
    parts = [slice(start, start + _GLYPHS_AT_ONCE) for start in range(0, len(embeddings), _GLYPHS_AT_ONCE)]
    offered = np.concatenate([model.recognizer.score(embeddings[part], _OFFERED).classes for part in parts])
    neighbours = find_neighbours(embeddings, offered)
    embeddings = blended(embeddings, neighbours)
    scored = [model.recognizer.score_among(embeddings[part], offered[part]) for part in parts]
    shapes = Scores(*map(np.concatenate, zip(*scored, strict=True)))
    del scored
    return with_stops(shapes, embeddings, extents.max(1) < SMALL_GLYPH, model.recognizer), neighbours


def _best_first(merits: np.ndarray, *columns: np.ndarray, count: int | None = None) -> list[np.ndarray]:
    """Arrays [N, K] with each row put in order of its merits [N, K], and cut to `count`."""
    ranks = np.argsort(-merits, axis=1, kind="stable")[:, :count]
    places = ranks + merits.shape[1] * np.arange(len(merits))[:, None]
    return [column.take(places) for column in columns]


def _by_shape(shapes: Scores, extents: np.ndarray, model: Model) -> np.ndarray:
    """Log-scores [N, K]. The clearer a glyph is, the more its shape counts."""
    priors = model.recognizer.log_priors[shapes.classes]
    scores = _SHAPE_WEIGHT * np.sqrt(shapes.clarity)[:, None] * (shapes.log_probs - priors)
    scores -= _SIZE_WEIGHT * proportions.misfit(model.recognizer, shapes.classes, extents)
    return scores + _PRIOR_WEIGHT * priors


def _by_language(
    classes: np.ndarray, scores: np.ndarray, neighbours: Neighbours, model: Model
) -> tuple[np.ndarray, np.ndarray]:
    """The candidates that remain, and their probabilities."""
    assert model.language is not None
    tables = model.language.tables
    token_of, form_costs = model.encoding
    scores = (scores - _LANGUAGE_WEIGHT * form_costs[classes]).astype(np.float32)
    _merge_forms(model.names[classes], scores, scores - np.float32(_VARIANT_COST) * model.is_variant[classes])
    rarity = np.float32(_LANGUAGE_WEIGHT * STEP) * tables.unigram_costs[token_of]
    guess = _best(token_of[classes], scores - rarity[classes])
    merits = scores - _LANGUAGE_WEIGHT * local_costs(token_of[classes], scores - rarity[classes], guess, tables)
    classes, scores, merits = _best_first(merits, classes, scores, merits, count=_CANDIDATES)
    scores = scores.astype(np.float64)
    tokens, names = token_of[classes], model.names[classes]
    chain = Chain(tokens, (merits >= merits[:, :1] - _WITHIN).sum(1), tables)
    probabilities = chain.posteriors(scores, _LANGUAGE_WEIGHT)
    fitness = np.where(probabilities > 0, np.log(probabilities + 1e-300) - scores + rarity[classes], np.nan)
    gains = _CONTEXT_WEIGHT * context_gains(names, fitness, probabilities.argmax(1), neighbours)
    scores += gains.clip(-_MOST_FROM_CONTEXTS, _MOST_FROM_CONTEXTS)
    probabilities = chain.posteriors(scores, _LANGUAGE_WEIGHT)
    for _ in range(_ROUNDS):
        support = _VOTE_WEIGHT * np.log(votes(names, probabilities, neighbours) + _VOTE_FLOOR)
        probabilities = chain.posteriors(scores + support, _LANGUAGE_WEIGHT, _best(tokens, probabilities))
    return classes, probabilities


def _best(candidates: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return candidates[np.arange(len(scores)), scores.argmax(1)]


@compiled
def _merge_forms(names: np.ndarray, scores: np.ndarray, merits: np.ndarray) -> None:
    """Give each character's form of most merit the score of all its forms, so that they do not compete."""
    for glyph in range(len(scores)):
        own = scores[glyph]
        for place in range(len(own)):
            for other in range(place + 1, len(own)):
                if names[glyph, other] == names[glyph, place] and min(own[place], own[other]) > _MERGED:
                    kept, lost = (place, other) if merits[glyph, place] >= merits[glyph, other] else (other, place)
                    own[kept] = np.logaddexp(own[kept], own[lost])
                    own[lost] = _MERGED
