"""The probability of each candidate in a run of glyphs, given all the others (the forward-backward algorithm)."""

from typing import NamedTuple, Self

import numpy as np

from wenyuan.language.ngrams import UNKNOWN, Tables, bisect, cost_after, find_bigram
from wenyuan.runtime.compiled import compiled, compiled_step

# No context makes up for this many nats of shape.
_HOPELESS = 20.0
# The book's n-grams get up to a share of the probability, and half of that once their context is seen so often.
_BOOK_SHARE = 0.5
_BIGRAM_TRUST = 15.0
_TRIGRAM_TRUST = 2.0
_BASE = 1 << 16


def local_costs(tokens: np.ndarray, scores: np.ndarray, guess: np.ndarray, tables: Tables) -> np.ndarray:
    """The cost [N, K] of each candidate and the two glyphs after it, were all other glyphs as in `guess` [N]."""
    costs = np.where(scores > scores.max(1, keepdims=True) - _HOPELESS, np.float32(0), np.float32(np.inf))
    _add_local_costs(costs, tokens, np.pad(guess, 2, constant_values=UNKNOWN), tables)
    return costs


class _Trellis(NamedTuple):
    """A step leads from candidates of two glyphs to one of the third. Two unknown glyphs stand before the first."""

    tokens: np.ndarray  # [N + 2, K]
    widths: np.ndarray  # [N + 2]: how many candidates each has
    starts: np.ndarray  # [N + 1]: where the steps to each glyph begin


class Chain:
    """A run of glyphs, each of which is one of the first `widths` [N] of its `tokens` [N, K]."""

    def __init__(self, tokens: np.ndarray, widths: np.ndarray, tables: Tables) -> None:
        widths = np.r_[1, 1, widths]
        starts = np.r_[0, np.cumsum(widths[:-2] * widths[1:-1] * widths[2:])]
        self._trellis = _Trellis(np.pad(tokens, ((2, 0), (0, 0)), constant_values=UNKNOWN), widths, starts)
        costs = np.empty(starts[-1], np.float32)
        _fill_costs(costs, self._trellis, tables, np.full((2, tokens.shape[1], tokens.shape[1]), -1))
        self._probabilities = np.exp(-costs)

    def posteriors(self, scores: np.ndarray, weight: float, book: np.ndarray | None = None) -> np.ndarray:
        """Probabilities [N, K] of the candidates, given their log-scores by shape and the language's weight.

        `book` [N] is an earlier reading of the same run. Its n-grams are mixed into the model, leaving out the
        occurrence that is being judged, so that a phrase is supported only by its repetitions.
        """
        moves = self._probabilities.copy()
        if book is not None:
            read = np.concatenate([[UNKNOWN, UNKNOWN], book])
            _mix_in(moves, self._trellis, read, _Phrases.of(read, self._trellis.tokens.max()))
        moves = np.exp(np.float32(weight) * np.log(moves))
        shapes = np.exp(scores - scores.max(1, keepdims=True))
        count, most = shapes.shape
        widths = self._trellis.widths
        pairs = np.concatenate([[0], np.cumsum(widths[:-1] * widths[1:])])
        forward, backward = np.zeros((2, pairs[-1]))
        forward[0] = backward[pairs[-2] :] = 1
        found = np.zeros((count, most))
        _forward_backward(self._trellis, pairs, moves, shapes, forward, backward, found)
        return found / found.sum(1, keepdims=True)


class _Phrases(NamedTuple):
    """The n-grams of a book, each as one number, in order."""

    bigrams: np.ndarray
    bigram_starts: np.ndarray  # [V + 1]: where those that begin with each token do
    trigrams: np.ndarray
    trigram_starts: np.ndarray

    @classmethod
    def of(cls, read: np.ndarray, last_token: int) -> Self:
        bigrams = read[1:-1] * _BASE + read[2:]
        trigrams = np.sort(read[:-2] * _BASE**2 + bigrams)
        bigrams.sort()
        tokens = np.arange(last_token + 2)
        return cls(bigrams, bigrams.searchsorted(tokens * _BASE), trigrams, trigrams.searchsorted(tokens * _BASE**2))


@compiled
def _add_local_costs(costs: np.ndarray, tokens: np.ndarray, read: np.ndarray, tables: Tables) -> None:
    for i in range(len(tokens)):
        before = find_bigram(tables, read[i], read[i + 1])
        after = find_bigram(tables, read[i + 3], read[i + 4])
        for place in range(tokens.shape[1]):
            if costs[i, place] < np.inf:
                token = tokens[i, place]
                entering = find_bigram(tables, read[i + 1], token)
                leaving = find_bigram(tables, token, read[i + 3])
                costs[i, place] += cost_after(tables, before, read[i + 1], token, entering)
                costs[i, place] += cost_after(tables, entering, token, read[i + 3], leaving)
                costs[i, place] += cost_after(tables, leaving, read[i + 3], read[i + 4], after)


@compiled
def _fill_costs(costs: np.ndarray, trellis: _Trellis, tables: Tables, bigrams: np.ndarray) -> None:
    """`bigrams` [2, K, K] is room for the places of the pairs that end at a glyph, and at the one before it."""
    tokens, widths, _ = trellis
    step = 0
    for i in range(len(tokens) - 2):
        contexts = bigrams[i % 2]
        own = bigrams[1 - i % 2]
        for b in range(widths[i + 1]):
            for c in range(widths[i + 2]):
                own[b, c] = find_bigram(tables, tokens[i + 1, b], tokens[i + 2, c])
        for a in range(widths[i]):
            for b in range(widths[i + 1]):
                for c in range(widths[i + 2]):
                    costs[step] = cost_after(tables, contexts[a, b], tokens[i + 1, b], tokens[i + 2, c], own[b, c])
                    step += 1


@compiled
def _mix_in(moves: np.ndarray, trellis: _Trellis, read: np.ndarray, phrases: _Phrases) -> None:
    tokens, widths, starts = trellis
    bigrams, bigram_starts, trigrams, trigram_starts = phrases
    for i in range(len(tokens) - 2):
        for b in range(widths[i + 1]):
            second = tokens[i + 1, b]
            own_two = read[i + 1] == second
            low, high = bigram_starts[second], bigram_starts[second + 1]
            for c in range(widths[i + 2]):
                token = tokens[i + 2, c]
                seen = _count(bigrams, low, high, second * _BASE + token) - (own_two and read[i + 2] == token)
                for a in range(widths[i]):
                    step = starts[i] + (a * widths[i + 1] + b) * widths[i + 2] + c
                    moves[step] = _mixed(moves[step], seen, high - low - own_two, _BIGRAM_TRUST)
            for a in range(widths[i]):
                first = tokens[i, a]
                own_three = own_two and read[i] == first
                context = (first * _BASE + second) * _BASE
                begin = bisect(trigrams, trigram_starts[first], trigram_starts[first + 1], context)
                end = bisect(trigrams, begin, trigram_starts[first + 1], context + _BASE)
                for c in range(widths[i + 2] if end > begin else 0):
                    token = tokens[i + 2, c]
                    seen = _count(trigrams, begin, end, context + token) - (own_three and read[i + 2] == token)
                    step = starts[i] + (a * widths[i + 1] + b) * widths[i + 2] + c
                    moves[step] = _mixed(moves[step], seen, end - begin - own_three, _TRIGRAM_TRUST)


@compiled_step
def _mixed(probability: float, seen: int, context_seen: int, trust: float) -> float:
    return probability + _BOOK_SHARE * (seen - context_seen * probability) / (context_seen + trust)


@compiled_step
def _count(ngrams: np.ndarray, low: int, high: int, ngram: int) -> int:
    """How often one stands in the sorted `ngrams[low:high]`."""
    begin = bisect(ngrams, low, high, ngram)
    return bisect(ngrams, begin, high, ngram + 1) - begin if begin < high and ngrams[begin] == ngram else 0


@compiled
def _forward_backward(
    trellis: _Trellis,
    pairs: np.ndarray,
    moves: np.ndarray,
    shapes: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
    found: np.ndarray,
) -> None:
    """Add up the weight [N, K] of the paths through each candidate, to a scale that differs from glyph to glyph.

    `forward` and `backward` have a value for each pair of candidates of two neighbouring glyphs, from `pairs` on.
    """
    _, widths, starts = trellis
    total = 1.0
    for i in range(len(shapes)):
        step = starts[i]
        scale = 1 / total
        total = 0.0
        for a in range(widths[i]):
            for b in range(widths[i + 1]):
                arriving = scale * forward[pairs[i] + a * widths[i + 1] + b]
                for c in range(widths[i + 2]):
                    flow = arriving * moves[step] * shapes[i, c]
                    forward[pairs[i + 1] + b * widths[i + 2] + c] += flow
                    total += flow
                    step += 1
    total = 1.0
    for i in range(len(shapes) - 1, -1, -1):
        step = starts[i]
        scale = 1 / total
        total = 0.0
        for a in range(widths[i]):
            for b in range(widths[i + 1]):
                pair = pairs[i] + a * widths[i + 1] + b
                for c in range(widths[i + 2]):
                    flow = scale * backward[pairs[i + 1] + b * widths[i + 2] + c] * moves[step] * shapes[i, c]
                    backward[pair] += flow
                    found[i, c] += forward[pair] * flow
                    total += flow
                    step += 1
