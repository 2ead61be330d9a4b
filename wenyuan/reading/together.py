"""Reading a book's glyphs together, with no labels: by shape, by language, and by each glyph's neighbours in shape."""

from typing import NamedTuple

import numpy as np

from wenyuan.glyphs.neural import unit
from wenyuan.glyphs.packing import unpack
from wenyuan.glyphs.recognizer import Scores, log_sum
from wenyuan.language.chain import Chain, local_costs
from wenyuan.language.context import ContextModel
from wenyuan.language.ngrams import STEP, Tables
from wenyuan.models.reading import Model
from wenyuan.models.second_reader import SecondReader
from wenyuan.reading import proportions
from wenyuan.reading.confidence import calibrated
from wenyuan.reading.neighbours import Neighbours, blended, context_gains, find_neighbours, votes
from wenyuan.reading.prose import as_prose
from wenyuan.reading.second_opinion import SecondOpinion, familiar, with_their_classes
from wenyuan.reading.stops import SMALL_GLYPH, with_stops
from wenyuan.records.drafts import Cuts, SecondReadings
from wenyuan.runtime.compiled import compiled

# Shape offers this many characters. The language narrows them to fewer, of which those within so many nats take part.
_OFFERED = 32
_NARROWED = 12
_WITHIN = 11.0
# So many are kept for each glyph.
CANDIDATES = 5
_SHAPE_WEIGHT = 1.9
# A network is far too sure of a running hand, of which it has seen only imitations. There shape keeps this share.
_SHAPE_IN_HANDWRITING = 0.5
_SIZE_WEIGHT = 0.7
_PRIOR_WEIGHT = 0.4
_LANGUAGE_WEIGHT = 0.9
# That of the context network, which shares much of its evidence with the trigrams.
_PROSE_WEIGHT = 0.7
# In a text that is trusted less than this to be prose, shape counts for more: in a mere list, by this share.
_SURELY_PROSE = 0.6
_SHAPE_IN_LISTS = 2.5
# Where shape prefers a variant form by less than this, the standard form is written.
_VARIANT_COST = 6.0
# Type has its forms exactly, so there the language's habits count for this share. But its glyphs are nearer to those
# from which a rare character's prototype was made than to a trained one, which is made up for by so many nats.
_HABIT_IN_TYPE = 0.5
_UNTRAINED_IN_TYPE = 6.0
# The score of a form that has given its own to another.
_MERGED = -1e3
_VOTE_WEIGHT = 1.1
_VOTE_FLOOR = 0.05
_ROUNDS = 2
# A book repeats its phrases, so the neighbours' contexts are not independent, and their sum is bounded.
_CONTEXT_WEIGHT = 0.38
_MOST_FROM_CONTEXTS = 6.0
# Glyphs are scored in groups of this many, which bounds the memory.
_GLYPHS_AT_ONCE = 2048


class Decisions(NamedTuple):
    characters: np.ndarray  # [N, K] of strings, best first
    probabilities: np.ndarray  # [N, K]
    confidence: np.ndarray  # [N]


class _Alphabet(NamedTuple):
    """What decoding needs to know of each class."""

    characters: np.ndarray
    points: np.ndarray  # 0 for one that is given
    tokens: np.ndarray
    form_costs: np.ndarray
    names: np.ndarray  # equal for the forms of one character
    is_variant: np.ndarray
    is_untrained: np.ndarray
    context_tokens: np.ndarray


class _Glyphs(NamedTuple):
    """The glyphs of a section, text by text, with what their shapes say."""

    classes: np.ndarray  # [N, K]
    scores: np.ndarray  # [N, K]
    texts: np.ndarray  # [N]: a number for the body, its notes and each other region; -1 for a sign
    is_typeset: np.ndarray
    neighbours: Neighbours


def read_together(
    cuts: Cuts,
    is_typeset: np.ndarray,
    is_handwritten: np.ndarray,
    model: Model,
    embedding_id: str,
    second_reader: SecondReader | None = None,
) -> Decisions:
    """Decide the characters of consecutive pages of one book, from their embeddings or their stored ink.

    `is_typeset` [N] tells the glyphs of modern pages, and `is_handwritten` [N] those of them in a running hand.
    The cuts hold the embeddings of the network `embedding_id`, and the readings of `second_reader`.
    """
    # The body, the notes and each other region are read as texts of their own, one after another.
    texts = np.where(cuts.region == 0, cuts.note > 0, 1 + cuts.region)
    order = np.argsort(texts, kind="stable")
    extents = cuts.extent[order]
    given = cuts.given[order]
    is_typeset = is_typeset[order]
    second = _second_opinion(cuts, order, second_reader, model) if second_reader else None
    shapes, neighbours = _shapes(_embeddings(cuts, order, model, embedding_id), extents, second, model)
    alphabet, labels = _alphabet(model, given)
    classes = shapes.classes.astype(np.int64)
    scores = _by_shape(shapes, extents, model)
    scores[is_handwritten[order]] *= _SHAPE_IN_HANDWRITING
    if second:
        scores += second.gains(model.points[classes], is_typeset)
    is_given = given > 0
    classes[is_given, 0] = labels[is_given]
    scores[is_given] = np.where(np.arange(scores.shape[1]) == 0, 0, _MERGED)
    if model.language is None:
        probabilities = np.exp(scores - log_sum(scores))
    else:
        glyphs = _Glyphs(classes, scores, np.where(is_given, -1, texts[order]), is_typeset, neighbours)
        classes, probabilities = _by_language(glyphs, alphabet, model.language.tables, model.context)
    classes, probabilities = _best_first(probabilities, classes, probabilities)
    if model.language is None:
        confidence = np.minimum(1, probabilities[:, 0] * np.exp(log_sum(shapes.log_probs)[:, 0]))
    else:
        support = second.support(alphabet.points[classes[:, 0]]) if second else None
        confidence = calibrated(probabilities[:, 0], classes[:, 0], shapes, neighbours, alphabet.names, support)
        probabilities = np.sqrt(probabilities) / np.sqrt(probabilities).sum(1, keepdims=True)
    confidence[is_given] = probabilities[is_given, 0] = cuts.given_probability[order][is_given]
    back = np.argsort(order)
    return Decisions(
        alphabet.characters[classes[back, :CANDIDATES]], probabilities[back, :CANDIDATES], confidence[back]
    )


def _second_opinion(cuts: Cuts, order: np.ndarray, reader: SecondReader, model: Model) -> SecondOpinion:
    readings = SecondReadings(cuts.second_points, cuts.second_probabilities).take(order)
    return SecondOpinion(readings, familiar(reader, model))


def _alphabet(model: Model, given: np.ndarray) -> tuple[_Alphabet, np.ndarray]:
    """The recognizer's classes with one more for each `given` code point [N], and the class [N] of each of those."""
    points, labels = np.unique(given, return_inverse=True)
    added = "".join(map(chr, points.tolist()))
    tokens, form_costs = model.encoding if model.language else np.zeros((2, len(model.characters)), int)
    alphabet = _Alphabet(
        characters=np.append(model.characters, np.array(list(added), object)),
        points=np.pad(model.points, (0, len(added))),
        tokens=np.append(tokens, model.language.encode(added)[0] if model.language else 0 * points),
        form_costs=np.pad(form_costs, (0, len(added))),
        names=np.append(model.names, len(model.names) + np.arange(len(added))),
        is_variant=np.pad(model.is_variant, (0, len(added))),
        is_untrained=np.pad(model.is_untrained, (0, len(added))),
        context_tokens=np.pad(model.context_tokens, (0, len(added))) if model.context else np.empty(0, int),
    )
    return alphabet, len(model.names) + labels


def _embeddings(cuts: Cuts, order: np.ndarray, model: Model, embedding_id: str) -> np.ndarray:
    """Embeddings serve only the network that made them. Any other reads the stored ink."""
    stored = np.multiply(cuts.embedding[order], cuts.embedding_scale[order], dtype=np.float32)
    if model.recognizer.embedding_id() == embedding_id:
        return stored
    ink = list(map(unpack, cuts.ink[order], cuts.shades[order]))
    by_ink = model.recognizer.embed_glyphs(ink)
    if model.cutter is None or model.cutter.embedding_id() != embedding_id:
        return by_ink
    # The ink has lost the scan's greys. The network that a tuned one began as shows what that does to each glyph.
    lost = unit(stored) - model.cutter.embed_glyphs(ink)
    return unit(by_ink + lost)


def _shapes(
    embeddings: np.ndarray, extents: np.ndarray, second: SecondOpinion | None, model: Model
) -> tuple[Scores, Neighbours]:
    """What each glyph looks like, once it has been blended with its neighbours; and those neighbours."""
    parts = [slice(start, start + _GLYPHS_AT_ONCE) for start in range(0, len(embeddings), _GLYPHS_AT_ONCE)]
    offered = np.concatenate([model.recognizer.score(embeddings[part], _OFFERED).classes for part in parts])
    neighbours = find_neighbours(embeddings, offered)
    embeddings = blended(embeddings, neighbours)
    offered = with_their_classes(offered, second.readings, model) if second else offered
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
    glyphs: _Glyphs, alphabet: _Alphabet, tables: Tables, context: ContextModel | None
) -> tuple[np.ndarray, np.ndarray]:
    """The candidates that remain, and their probabilities."""
    classes, scores, texts, is_typeset, neighbours = glyphs
    token_of = alphabet.tokens
    form_costs = alphabet.form_costs
    habit = np.where(is_typeset, _HABIT_IN_TYPE, 1)[:, None]
    scores = scores - habit * _LANGUAGE_WEIGHT * form_costs[classes]
    scores = (scores - _UNTRAINED_IN_TYPE * is_typeset[:, None] * alphabet.is_untrained[classes]).astype(np.float32)
    standard = (scores - habit * _VARIANT_COST * alphabet.is_variant[classes]).astype(np.float32)
    _merge_forms(alphabet.names[classes], scores, standard)
    rarity = np.float32(_LANGUAGE_WEIGHT * STEP) * tables.unigram_costs[token_of]
    guess = _best(token_of[classes], scores - rarity[classes])
    merits = scores - _LANGUAGE_WEIGHT * local_costs(token_of[classes], scores - rarity[classes], guess, tables)
    classes, scores, merits = _best_first(merits, classes, scores, merits, count=_NARROWED)
    scores = scores.astype(np.float64)
    tokens = token_of[classes]
    names = alphabet.names[classes]
    chain = Chain(tokens, (merits >= merits[:, :1] - _WITHIN).sum(1), tables)
    probabilities = chain.posteriors(scores, _LANGUAGE_WEIGHT)
    fitness = np.where(probabilities > 0, np.log(probabilities + 1e-300) - scores + rarity[classes], np.nan)
    if context:
        prose = as_prose(alphabet.context_tokens[classes], probabilities, texts, context)
        scores *= 1 + _SHAPE_IN_LISTS * (1 - prose.trust[:, None] / _SURELY_PROSE).clip(0)
        scores += _PROSE_WEIGHT * prose.gains
        fitness += _PROSE_WEIGHT * prose.gains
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
