"""From texts to counts of terms: words, character n-grams and the text's form.

A term is written `w:足球` (word), `c:足球` (n-gram), `b:` or `e:` (n-gram at an end) or `n:31` (length).
Width and case are folded, and digits count as 0 in n-grams.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse

from wenyuan.language.variants import search_folding
from wenyuan.records.han import is_han

# Mark a text's two ends, so that n-grams know how it begins and how it ends.
_START, _END = "\x02", "\x03"
_POINT_BITS = 21
# Desks keep headlines to a house length, so length is a term too, in two sets of bins this ratio wide.
_LENGTH_BIN = 1.1
# Leads and sign-offs tell a subject better than the characters between them.
_OPENING = 100
_ENDING = 60
_FUNCTION_WORDS = re.compile(
    "an|and|are|as|at|be|but|by|for|from|had|has|have|he|her|his|in|is|it|its|not|of|on|or|she|that|the|their|they|"
    "this|to|was|we|were|which|will|with|you"
)
# A longer text is counted in pieces, which bounds memory.
_PIECE = 2_000_000


class TermCounts(NamedTuple):
    terms: pa.Array  # [T] distinct strings
    counts: scipy.sparse.csr_array  # [documents, T]

    def over(self, vocabulary: pa.Array) -> scipy.sparse.csr_array:
        """The counts of a vocabulary's terms, in its order."""
        columns = pc.fill_null(pc.index_in(self.terms, vocabulary), -1).to_numpy()[self.counts.indices]
        known = columns >= 0
        starts = np.r_[0, known.cumsum()][self.counts.indptr].astype(np.int32)
        return scipy.sparse.csr_array(
            (self.counts.data[known], columns[known], starts), (len(starts) - 1, len(vocabulary))
        )

    def plus(self, other: "TermCounts") -> "TermCounts":
        terms = pc.unique(pa.concat_arrays([self.terms, other.terms]))
        return TermCounts(terms, self.over(terms) + other.over(terms))

    def totals(self) -> np.ndarray:
        return self.counts.sum(1)


@dataclass(frozen=True)
class Analyzer:
    words: bool = True
    ngrams: int = 2  # the longest; 0 for none, 3 at most
    form: bool = True  # whether length, opening and ending count
    user_words: tuple[tuple[str, int | None], ...] = ()
    folds_forms: bool = False  # whether variant and traditional forms count as simplified ones

    def folded(self, text: str) -> str:
        """It is as long as the text."""
        return _translated(text, _form_table() if self.folds_forms else _width_table())

    def count(self, texts: Sequence[str]) -> TermCounts:
        counted = self._count([text[:_PIECE] for text in texts])
        for start in range(_PIECE, max(map(len, texts), default=0), _PIECE):
            counted = counted.plus(replace(self, form=False)._count([text[start : start + _PIECE] for text in texts]))
        return counted

    def _count(self, texts: Sequence[str]) -> TermCounts:
        whole = self.folded("".join(texts))
        ends = accumulate(map(len, texts), initial=0)
        folded = [" ".join(whole[start:end].split()) for start, end in pairwise(ends)]
        user_words = tuple((self.folded(word), frequency) for word, frequency in self.user_words)
        blocks = [_words(folded, user_words)] if self.words else []
        blocks += [_ngrams(folded, self.ngrams)] if self.ngrams else []
        blocks += [_lengths(folded), *_edges(folded)] if self.form else []
        return TermCounts(
            pa.concat_arrays([b.terms for b in blocks]), scipy.sparse.hstack([b.counts for b in blocks], "csr")
        )


@lru_cache(maxsize=1)
def _width_table() -> np.ndarray:
    table = np.arange(0x110000, dtype=np.uint32)
    for point in chain(range(0x250), range(0xFF01, 0xFF5F), [0x3000]):
        folded = unicodedata.normalize("NFKC", chr(point)).lower()
        table[point] = ord(folded) if len(folded) == 1 else point
    return table


@lru_cache(maxsize=1)
def _form_table() -> np.ndarray:
    forms = np.arange(0x110000, dtype=np.uint32)
    forms[list(search_folding())] = list(map(ord, search_folding().values()))
    return forms[_width_table()]


def fold_width(text: str) -> str:
    """Lower-case ASCII for full-width and capital letters. Chinese characters stay as they are."""
    return _translated(text, _width_table())


def _translated(text: str, table: np.ndarray) -> str:
    return table.take(np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)).tobytes().decode("utf-32-le")


@lru_cache(maxsize=2)
def _segmenter(user_words: tuple[tuple[str, int | None], ...]) -> Any:
    import rjieba

    if not user_words:
        return rjieba
    segmenter = rjieba.Jieba()
    for word, frequency in user_words:
        segmenter.add_word(word, frequency, None)
    return segmenter


def _tally(prefix: str, names: pa.Array, columns: np.ndarray, rows: np.ndarray, documents: int) -> TermCounts:
    counts = scipy.sparse.coo_array((np.ones(len(rows), np.float32), (columns, rows)), (len(names), documents))
    # Grouping by term first leaves each term's documents in order, so that repeats are summed without sorting.
    return TermCounts(pc.binary_join_element_wise(prefix, names, ""), counts.tocsr().T.tocsr())


def _words(texts: Sequence[str], user_words: tuple[tuple[str, int | None], ...]) -> TermCounts:
    cut = _segmenter(user_words).cut
    cuts = pa.array([cut(text) for text in texts], pa.list_(pa.string()))
    real = pc.not_equal(cuts.flatten(), " ")
    words = cuts.flatten().filter(real).dictionary_encode()
    rows = pc.list_parent_indices(cuts).filter(real).to_numpy().astype(np.int32)
    return _tally("w:", words.dictionary, words.indices.to_numpy(), rows, len(texts))


def _ngrams(texts: Sequence[str], longest: int, prefix: str = "c:") -> TermCounts:
    joined = "".join(f"{_START}{text}{_END}" for text in texts)
    points = np.frombuffer(joined.encode("utf-32-le"), np.uint32).astype(np.int64)
    points[(points >= ord("1")) & (points <= ord("9"))] = ord("0")
    owner = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) + 2 for text in texts])
    keys = [points[points > ord(_END)]]
    rows = [owner[points > ord(_END)]]
    packed = points
    for extra in range(1, longest):
        packed = packed[:-1] | points[extra:] << (_POINT_BITS * extra)
        inside = owner[:-extra] == owner[extra:]
        keys.append(packed[inside])
        rows.append(owner[extra:][inside])
    encoded = pa.array(np.concatenate(keys)).dictionary_encode()
    unpacked = encoded.dictionary.to_numpy()[:, None] >> _POINT_BITS * np.arange(longest) & (1 << _POINT_BITS) - 1
    names = pa.array(unpacked.astype(np.uint32).view(f"U{longest}")[:, 0], pa.string())
    return _tally(prefix, names, encoded.indices.to_numpy(), np.concatenate(rows), len(texts))


def _edges(texts: Sequence[str]) -> Iterator[TermCounts]:
    """The n-grams with which a long text opens and ends, counted again as terms of their own."""
    for prefix, edge, weight in (("b:", slice(_OPENING), 1), ("e:", slice(-_ENDING, None), 2)):
        terms, counts = _ngrams([text[edge] if len(text) > _OPENING + _ENDING else "" for text in texts], 2, prefix)
        yield TermCounts(terms, counts * weight)


def _lengths(texts: Sequence[str]) -> TermCounts:
    steps = np.log1p([len(text) for text in texts]) / np.log(_LENGTH_BIN)
    bins, columns = np.unique(np.r_[2 * steps.astype(int), 2 * (steps + 0.5).astype(int) + 1], return_inverse=True)
    rows = np.tile(np.arange(len(texts), dtype=np.int32), 2)
    return _tally("n:", pa.array(bins).cast(pa.string()), columns.astype(np.int32), rows, len(texts))


def telling_words(vocabulary: pa.Array, columns: np.ndarray, weights: np.ndarray, most: int) -> dict[str, float]:
    """The heaviest terms with their weights, as a reader would like them.

    Left out are punctuation, single letters, English function words, and parts of a term that is listed.
    """
    order = np.argsort(-weights, kind="stable")[: 30 * most]
    order = order[weights[order] > 0]
    terms = list(zip(vocabulary.take(columns[order]).to_pylist(), weights[order].tolist(), strict=True))
    words = [(term[2:], weight) for term, weight in terms if term[0] == "w" and len(term) > 3 and _is_telling(term[2:])]
    ngrams = [(term[2:], weight) for term, weight in terms if all(map(is_han, term[2:]))]
    listed: dict[str, float] = {}
    for word, weight in words + ngrams:
        if len(listed) < most and not any(word in other for other in listed):
            listed[word] = weight
    return dict(sorted(listed.items(), key=lambda pair: -pair[1]))


def _is_telling(word: str) -> bool:
    return word.isalnum() and not word.isdecimal() and not _FUNCTION_WORDS.fullmatch(word)
