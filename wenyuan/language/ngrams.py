"""A character trigram model with interpolated Kneser-Ney smoothing, stored in back-off form."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wenyuan.runtime.compiled import compiled, compiled_step

# Log-probabilities are stored in a byte each, in steps of this many nats.
STEP = 1 / 8
UNKNOWN = 0
_BIGRAM_DISCOUNT = 0.8
_TRIGRAM_DISCOUNT = 0.9
_CODE_POINTS = 0x110000
_MOST_TOKENS = 0xFFFF


class Tables(NamedTuple):
    """Costs (negative log-probabilities) in STEPs. The followers of each context are a sorted run."""

    unigram_costs: np.ndarray  # [V]
    unigram_backoffs: np.ndarray  # [V]
    bigram_starts: np.ndarray  # [V + 1]
    bigram_tokens: np.ndarray  # [B]
    bigram_costs: np.ndarray
    bigram_backoffs: np.ndarray
    trigram_starts: np.ndarray  # [B + 1]
    trigram_tokens: np.ndarray  # [T]
    trigram_costs: np.ndarray


@dataclass
class LanguageModel:
    """Variant forms share a token, so that they share their statistics; `form_costs` then tells them apart.

    Token 0 stands for any unknown character, and for the start of a text.
    """

    forms: np.ndarray  # [F] sorted code points
    form_tokens: np.ndarray  # [F]
    form_costs: np.ndarray  # [F]: -log P(form | token)
    tables: Tables

    def encode(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        """The token of each character, and the cost of its form."""
        points = code_points(text)
        places = np.minimum(np.searchsorted(self.forms, points), len(self.forms) - 1)
        known = self.forms[places] == points
        return np.where(known, self.form_tokens[places], UNKNOWN).astype(np.int64), self.form_costs[places] * known

    def cost(self, text: str) -> float:
        """The negative log-probability of a text, in nats."""
        tokens, form_costs = self.encode(text)
        history = np.r_[UNKNOWN, UNKNOWN, tokens]
        return float(form_costs.sum()) + sum(cost(self.tables, *history[i : i + 3]) for i in range(len(tokens)))

    def arrays(self) -> dict[str, np.ndarray]:
        tables = self.tables._asdict()
        # Lengths compress far better than the offsets that they add up to.
        tables |= {name: np.diff(tables[name]).astype(np.uint16) for name in ("bigram_starts", "trigram_starts")}
        return {"forms": self.forms, "form_tokens": self.form_tokens, "form_costs": self.form_costs, **tables}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        tables = {name: arrays[name] for name in Tables._fields}
        tables |= {name: _starts(tables[name]) for name in ("bigram_starts", "trigram_starts")}
        return cls(arrays["forms"], arrays["form_tokens"], arrays["form_costs"], Tables(**tables))


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.int32)


@compiled_step
def bisect(values: np.ndarray, low: int, high: int, value: float) -> int:
    """The first place in the sorted `values[low:high]` that holds no less than `value`; else `high`."""
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@compiled_step
def _find(starts: np.ndarray, tokens: np.ndarray, context: int, token: int) -> int:
    """The place of a token among the followers of a context, or -1."""
    high = starts[context + 1]
    place = bisect(tokens, starts[context], high, token)
    return place if place < high and tokens[place] == token else -1


@compiled_step
def find_bigram(tables: Tables, first: int, second: int) -> int:
    """Its place in the tables, or -1 if it was never seen."""
    return _find(tables.bigram_starts, tables.bigram_tokens, first, second)


@compiled_step
def cost_after(tables: Tables, context: int, second: int, token: int, bigram: int) -> float:
    """The cost of a token, given the places of two bigrams: the `context` before it, and its own with `second`."""
    backoff = 0.0
    if context >= 0:
        trigram = _find(tables.trigram_starts, tables.trigram_tokens, context, token)
        if trigram >= 0:
            return STEP * tables.trigram_costs[trigram]
        backoff = STEP * tables.bigram_backoffs[context]
    if bigram >= 0:
        return backoff + STEP * tables.bigram_costs[bigram]
    return backoff + STEP * tables.unigram_backoffs[second] + STEP * tables.unigram_costs[token]


@compiled_step
def cost(tables: Tables, first: int, second: int, token: int) -> float:
    """-log P(token | first, second)."""
    return cost_after(tables, find_bigram(tables, first, second), second, token, find_bigram(tables, second, token))


def association(tables: Tables, tokens: np.ndarray) -> np.ndarray:
    """For each token but the first, by how many nats its predecessor makes it likelier."""
    gains = np.empty(len(tokens) - 1)
    _fill_gains(tables, tokens, gains)
    return gains


@compiled
def _fill_gains(tables: Tables, tokens: np.ndarray, gains: np.ndarray) -> None:
    for i in range(len(gains)):
        gains[i] = cost(tables, UNKNOWN, UNKNOWN, tokens[i + 1]) - cost(tables, UNKNOWN, tokens[i], tokens[i + 1])


def fit(texts: Iterable[str], variants: Sequence[str] = (), min_trigram_count: int = 1) -> LanguageModel:
    """Count the characters of texts. White space parts contexts; each string of `variants` is one group of forms."""
    text = "".join(" ".join(text.split()) + " " for text in texts)
    points = code_points(f"  {text}")
    counts = np.bincount(points, minlength=_CODE_POINTS)
    counts[ord(" ")] = 0
    if not counts.any():
        raise ValueError("there is no text to learn from")
    forms, form_tokens, form_costs = _vocabulary(counts, variants)
    token_of = np.zeros(_CODE_POINTS, np.int64)
    token_of[forms] = form_tokens
    return LanguageModel(forms, form_tokens, form_costs, _tables(token_of[points], min_trigram_count))


def no_language() -> Tables:
    """Tables for a model that has no language: every token is UNKNOWN."""
    return _tables(np.array([0, 0, 1]), 1)


def _vocabulary(counts: np.ndarray, variants: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    head = np.arange(_CODE_POINTS)
    for group in variants:
        head[[ord(form) for form in group]] = ord(group[0])
    totals = np.bincount(head, counts, _CODE_POINTS)
    # Common tokens get small numbers, which compress well.
    ranked = np.argsort(-totals, kind="stable")[: min(np.count_nonzero(totals), _MOST_TOKENS - 1)]
    token_of_head = np.zeros(_CODE_POINTS, np.uint16)
    token_of_head[ranked] = np.arange(1, len(ranked) + 1)
    forms = np.flatnonzero(token_of_head[head])
    # Books differ in the forms that they favour, so the corpus's own habit counts only by its square root.
    weights = np.sqrt(counts[forms] + 1.0)
    shares = weights / np.bincount(head[forms], weights, _CODE_POINTS)[head[forms]]
    return forms.astype(np.int32), token_of_head[head[forms]], -np.log(shares).astype(np.float32)


def _tables(tokens: np.ndarray, min_trigram_count: int) -> Tables:
    size = int(tokens.max()) + 1
    trigrams, counts = np.unique((tokens[:-2] * size + tokens[1:-1]) * size + tokens[2:], return_counts=True)
    real = trigrams % size != UNKNOWN
    trigrams = trigrams[real]
    counts = counts[real]
    # Kneser-Ney: lower orders count the contexts in which they were seen, not their occurrences.
    bigrams, lower, contexts = np.unique(trigrams % size**2, return_inverse=True, return_counts=True)
    unigram = np.bincount(bigrams % size, minlength=size) + 0.3
    unigram /= unigram.sum()
    everything = np.ones(len(bigrams), bool)
    bigram, unigram_backoffs = _interpolate(
        bigrams // size, contexts, everything, unigram[bigrams % size], size, _BIGRAM_DISCOUNT
    )
    within = trigrams // size % size != UNKNOWN
    history = np.searchsorted(bigrams, trigrams[within] // size)
    kept = counts[within] >= min_trigram_count
    trigram, bigram_backoffs = _interpolate(
        history, counts[within], kept, bigram[lower[within]], len(bigrams), _TRIGRAM_DISCOUNT
    )
    return Tables(
        _steps(unigram),
        _steps(unigram_backoffs),
        _starts(np.bincount(bigrams // size, minlength=size)),
        (bigrams % size).astype(np.uint16),
        _steps(bigram),
        _steps(bigram_backoffs),
        _starts(np.bincount(history[kept], minlength=len(bigrams))),
        (trigrams[within][kept] % size).astype(np.uint16),
        _steps(trigram[kept]),
    )


def _interpolate(
    history: np.ndarray, counts: np.ndarray, kept: np.ndarray, lower: np.ndarray, histories: int, discount: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each n-gram's probability, and the weight that each history leaves to the lower order."""
    totals = np.maximum(np.bincount(history, counts, histories), 1)
    own = (counts - discount) * kept / totals[history]
    left = 1 - np.bincount(history, own, histories)
    return own + left[history] * lower, left


def _steps(probabilities: np.ndarray) -> np.ndarray:
    return np.clip(np.round(-np.log(probabilities) / STEP), 0, 255).astype(np.uint8)


def _starts(lengths: np.ndarray) -> np.ndarray:
    starts = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, dtype=np.int32, out=starts[1:])
    return starts
