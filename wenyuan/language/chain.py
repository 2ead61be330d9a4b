"""The probability of each candidate in a run of glyphs, given all the others (the forward-backward algorithm)."""

from typing import NamedTuple

import numpy as np

from wenyuan.compiled import compiled, compiled_inline
from wenyuan.language.ngrams import UNKNOWN, Tables, bisect, cost

# No context makes up for this many nats of shape.
_HOPELESS = 20.0
# The book's n-grams get up to a share of the probability, and half of that once their context is seen so often.
_BOOK_SHARE, _BIGRAM_TRUST, _TRIGRAM_TRUST = 0.5, 15.0, 2.0
_BASE = 1 << 16


def local_costs(tokens: np.ndarray, scores: np.ndarray, guess: np.ndarray, tables: Tables) -> np.ndarray:
    """The cost [N, K] of each candidate and the two glyphs after it, were all other glyphs as in `guess` [N]."""
    costs = np.where(scores > scores.max(1, keepdims=True) - _HOPELESS, 0, np.inf)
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
        _fill_costs(costs, self._trellis, tables)
        self._chances = np.exp(-costs)

    def posteriors(self, scores: np.ndarray, weight: float, book: np.ndarray | None = None) -> np.ndarray:
        """Probabilities [N, K] of the candidates, given their log-scores by shape and the language's weight.

        `book` [N] is an earlier reading of the same run. Its n-grams are mixed into the model, leaving out the
        occurrence that is being judged, so that a phrase is supported only by its repetitions.
        """
        chances = self._chances.copy()
        if book is not None:
            read = np.r_[UNKNOWN, UNKNOWN, book]
            bigrams = read[1:-1] * _BASE + read[2:]
            _mix_in(chances, self._trellis, read, np.sort(bigrams), np.sort(read[:-2] * _BASE**2 + bigrams))
        shapes = np.exp(scores - scores.max(1, keepdims=True))
        found = _forward_backward(self._trellis, np.exp(np.float32(weight) * np.log(chances)), shapes)
        return found / found.sum(1, keepdims=True)


@compiled_inline
def _add_local_costs(costs: np.ndarray, tokens: np.ndarray, read: np.ndarray, tables: Tables) -> None:
    for i in range(len(tokens)):
        for place, token in enumerate(tokens[i]):
            if costs[i, place] < np.inf:
                costs[i, place] += cost(tables, read[i], read[i + 1], token)
                costs[i, place] += cost(tables, read[i + 1], token, read[i + 3])
                costs[i, place] += cost(tables, token, read[i + 3], read[i + 4])


@compiled_inline
def _fill_costs(costs: np.ndarray, trellis: _Trellis, tables: Tables) -> None:
    (tokens, widths, _), step = trellis, 0
    for i in range(len(tokens) - 2):
        for first in tokens[i, : widths[i]]:
            for second in tokens[i + 1, : widths[i + 1]]:
                for token in tokens[i + 2, : widths[i + 2]]:
                    costs[step] = cost(tables, first, second, token)
                    step += 1


@compiled_inline
def _mix_in(
    chances: np.ndarray, trellis: _Trellis, read: np.ndarray, bigrams: np.ndarray, trigrams: np.ndarray
) -> None:
    tokens, widths, starts = trellis
    for i in range(len(tokens) - 2):
        for b, second in enumerate(tokens[i + 1, : widths[i + 1]]):
            low, high = _run(bigrams, 0, len(bigrams), second * _BASE, _BASE)
            for a, first in enumerate(tokens[i, : widths[i]]):
                context = (first * _BASE + second) * _BASE
                begin, end = _run(trigrams, 0, len(trigrams), context, _BASE)
                own_two = read[i + 1] == second
                own_three = own_two and read[i] == first
                for c, token in enumerate(tokens[i + 2, : widths[i + 2]]):
                    step, own = starts[i] + (a * widths[i + 1] + b) * widths[i + 2] + c, read[i + 2] == token
                    seen = _run(bigrams, low, high, second * _BASE + token, 1)
                    chance = _mixed(chances[step], seen, own and own_two, high - low - own_two, _BIGRAM_TRUST)
                    seen = _run(trigrams, begin, end, context + token, 1)
                    chances[step] = _mixed(chance, seen, own and own_three, end - begin - own_three, _TRIGRAM_TRUST)


@compiled_inline
def _mixed(chance: float, seen: tuple[int, int], own: bool, context_seen: int, trust: float) -> float:
    return chance + _BOOK_SHARE * (seen[1] - seen[0] - own - context_seen * chance) / (context_seen + trust)


@compiled_inline
def _run(ngrams: np.ndarray, low: int, high: int, first: int, count: int) -> tuple[int, int]:
    """Where `count` values from `first` on begin and end in the sorted `ngrams[low:high]`."""
    begin = bisect(ngrams, low, high, first)
    if begin == high or ngrams[begin] >= first + count:
        return begin, begin
    return begin, bisect(ngrams, begin, high, first + count)


@compiled
def _forward_backward(trellis: _Trellis, moves: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """The weight [N, K] of the paths through each candidate, to a scale that differs from glyph to glyph."""
    (_, widths, starts), (count, most) = trellis, shapes.shape
    forward = np.zeros((count + 1, most, most), np.float32)
    forward[0, 0, 0], total = 1, 1.0
    for i in range(count):
        step, scale, total = starts[i], 1 / total, 0.0
        for a in range(widths[i]):
            for b in range(widths[i + 1]):
                for c in range(widths[i + 2]):
                    flow = scale * forward[i, a, b] * moves[step] * shapes[i, c]
                    forward[i + 1, b, c] += flow
                    step, total = step + 1, total + flow
    found, later, earlier, total = np.zeros((count, most)), np.ones((most, most)), np.ones((most, most)), 1.0
    for i in range(count - 1, -1, -1):
        step, scale, total = starts[i], 1 / total, 0.0
        for a in range(widths[i]):
            for b in range(widths[i + 1]):
                earlier[a, b] = 0
                for c in range(widths[i + 2]):
                    flow = scale * later[b, c] * moves[step] * shapes[i, c]
                    earlier[a, b] += flow
                    found[i, c] += forward[i, a, b] * flow
                    step, total = step + 1, total + flow
        later, earlier = earlier, later
    return found
