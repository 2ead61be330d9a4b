"""The probability of each candidate in a run of glyphs, given all the others (the forward-backward algorithm)."""

import numpy as np

from wenyuan.compiled import compiled
from wenyuan.language.ngrams import UNKNOWN, Tables, cost

# No context makes up for this many nats of shape.
_HOPELESS = 20.0
# The book's n-grams get up to a share of the probability, and half of that once their context is seen so often.
_BOOK_SHARE, _BIGRAM_TRUST, _TRIGRAM_TRUST = 0.5, 15.0, 2.0
_BASE = 1 << 16


@compiled
def local_costs(tokens: np.ndarray, scores: np.ndarray, guess: np.ndarray, tables: Tables) -> np.ndarray:
    """The cost [N, K] of each candidate and the two glyphs after it, were all other glyphs as in `guess` [N]."""
    read = np.full(len(guess) + 4, UNKNOWN, np.int64)
    read[2:-2] = guess
    costs = np.full(tokens.shape, np.inf)
    for i in range(len(tokens)):
        least = scores[i].max() - _HOPELESS
        for place, token in enumerate(tokens[i]):
            if scores[i, place] > least:
                costs[i, place] = cost(tables, read[i], read[i + 1], token)
                costs[i, place] += cost(tables, read[i + 1], token, read[i + 3])
                costs[i, place] += cost(tables, token, read[i + 3], read[i + 4])
    return costs


@compiled
def posteriors(tokens: np.ndarray, scores: np.ndarray, tables: Tables, weight: float, book: np.ndarray) -> np.ndarray:
    """Probabilities [N, K] of the candidates `tokens` [N, K], given their log-scores by shape.

    The last of a glyph's candidates may score minus infinity, which leaves them out.
    `book` [N] is an earlier reading of the same run, or empty. Its n-grams are mixed into the model, leaving out
    the occurrence that is being judged, so that a phrase is supported only by its repetitions.
    """
    count, most = tokens.shape
    widths = np.ones(count + 2, np.int64)
    choices = np.full((count + 2, most), UNKNOWN, np.int64)
    choices[2:] = tokens
    for i in range(count):
        widths[i + 2] = (scores[i] > -np.inf).sum()
    starts = np.zeros(count + 1, np.int64)
    starts[1:] = np.cumsum(widths[:-2] * widths[1:-1] * widths[2:])
    moves = _moves(choices, widths, starts, scores, tables, weight, book)
    forward = np.zeros((count + 1, most, most), np.float32)
    forward[0, 0, 0] = 1
    for i in range(count):
        for step in range(starts[i + 1] - starts[i]):
            a, b, c = _candidates(step, widths[i + 1], widths[i + 2])
            forward[i + 1, b, c] += forward[i, a, b] * moves[starts[i] + step]
        forward[i + 1] /= forward[i + 1].sum()
    result = np.zeros((count, most))
    backward = np.ones((most, most))
    for i in range(count - 1, -1, -1):
        earlier = np.zeros((most, most))
        for step in range(starts[i + 1] - starts[i]):
            a, b, c = _candidates(step, widths[i + 1], widths[i + 2])
            earlier[a, b] += moves[starts[i] + step] * backward[b, c]
            result[i, c] += forward[i, a, b] * moves[starts[i] + step] * backward[b, c]
        result[i] /= result[i].sum()
        backward = earlier / earlier.sum()
    return result


@compiled
def _candidates(step: int, second_width: int, third_width: int) -> tuple[int, int, int]:
    return step // (second_width * third_width), step // third_width % second_width, step % third_width


@compiled
def _moves(
    choices: np.ndarray,
    widths: np.ndarray,
    starts: np.ndarray,
    scores: np.ndarray,
    tables: Tables,
    weight: float,
    book: np.ndarray,
) -> np.ndarray:
    """The weight of every step from two candidates to a third, glyph after glyph."""
    read = np.concatenate((np.full(2, UNKNOWN, np.int64), book))
    bigrams = np.sort(read[1:-1] * _BASE + read[2:])
    trigrams = np.sort((read[:-2] * _BASE + read[1:-1]) * _BASE + read[2:])
    moves = np.ones(starts[-1], np.float32)
    for i in range(len(scores)):
        at = starts[i]
        if starts[i + 1] == at + 1:
            continue  # With nothing to choose, the step's weight cancels out.
        for first in choices[i, : widths[i]]:
            for second in choices[i + 1, : widths[i + 1]]:
                own_two = len(book) > 0 and read[i + 1] == second
                own_three = own_two and read[i] == first
                after_one, after_two = _followers(bigrams, second), _followers(trigrams, first * _BASE + second)
                for c in range(widths[i + 2]):
                    token = choices[i + 2, c]
                    chance = np.exp(-cost(tables, first, second, token))
                    own = len(book) > 0 and read[i + 2] == token
                    seen = _occurrences(after_one, second * _BASE + token) - (own and own_two)
                    chance = _mixed(chance, seen, len(after_one) - own_two, _BIGRAM_TRUST)
                    seen = _occurrences(after_two, (first * _BASE + second) * _BASE + token) - (own and own_three)
                    chance = _mixed(chance, seen, len(after_two) - own_three, _TRIGRAM_TRUST)
                    moves[at] = np.exp(weight * np.log(chance) + scores[i, c] - scores[i, 0])
                    at += 1
    return moves


@compiled
def _mixed(chance: float, seen: int, context_seen: int, trust: float) -> float:
    return chance + _BOOK_SHARE * (seen - context_seen * chance) / (context_seen + trust)


@compiled
def _followers(ngrams: np.ndarray, context: int) -> np.ndarray:
    return ngrams[np.searchsorted(ngrams, context * _BASE) : np.searchsorted(ngrams, (context + 1) * _BASE)]


@compiled
def _occurrences(ngrams: np.ndarray, ngram: int) -> int:
    return int(np.searchsorted(ngrams, ngram + 1) - np.searchsorted(ngrams, ngram))
