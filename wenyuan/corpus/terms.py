"""Finding the terms of texts: words, character n-grams and the text's form.

A term is written `w:足球` (word), `c:足球` (n-gram), `b:` or `e:` (n-gram at an end) or `n:31` (length).
Width and case are folded, and digits count as 0 in n-grams.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wenyuan.language.variants import search_folding

# Mark a text's two ends, so that n-grams know how it begins and how it ends.
_START = "\x02"
_END = "\x03"
NGRAM_PREFIXES = "c:", "b:", "e:"
_POINT_BITS = 21
_SHIFTS = _POINT_BITS * np.arange(3)
# Editors keep headlines to a house length, so length is a term too, in two sets of bins this ratio wide.
_LENGTH_BIN = 1.1
# Leads and sign-offs tell a subject better than the characters between them.
_OPENING = 100
_ENDING = 60
# A longer text is taken in pieces, which bounds memory.
_PIECE = 2_000_000


class Occurrences(NamedTuple):
    """The terms of one kind, each as often as it counts."""

    prefix: str
    keys: pa.Array  # [N] strings; of n-grams, their code points packed into an integer
    rows: np.ndarray  # [N]: the text in which each stands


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

    def pieces(self, texts: Sequence[str]) -> Iterator[list[Occurrences]]:
        """The terms of the texts, a piece of each at a time."""
        yield self._occurrences([text[:_PIECE] for text in texts])
        for start in range(_PIECE, max(map(len, texts), default=0), _PIECE):
            yield replace(self, form=False)._occurrences([text[start : start + _PIECE] for text in texts])

    def _occurrences(self, texts: Sequence[str]) -> list[Occurrences]:
        whole = self.folded("".join(texts))
        ends = accumulate(map(len, texts), initial=0)
        folded = [" ".join(whole[start:end].split()) for start, end in pairwise(ends)]
        user_words = tuple((self.folded(word), frequency) for word, frequency in self.user_words)
        kinds = [_words(folded, user_words)] if self.words else []
        if self.ngrams:
            kinds.append(_ngrams(folded, self.ngrams))
        if self.form:
            kinds += [_lengths(folded), *_edges(folded)]
        return kinds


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


def _words(texts: Sequence[str], user_words: tuple[tuple[str, int | None], ...]) -> Occurrences:
    """The texts have no line ends, and are cut as one, a line each."""
    words = pa.array(_segmenter(user_words).cut("\n".join(texts)), pa.string())
    is_end = pc.equal(words, "\n").to_numpy(zero_copy_only=False)
    is_word = pc.not_equal(words, " ").to_numpy(zero_copy_only=False) & ~is_end
    return Occurrences("w:", words.filter(is_word), is_end.cumsum(dtype=np.int32)[is_word])


def _ngrams(texts: Sequence[str], longest: int) -> Occurrences:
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
    return Occurrences("c:", pa.array(np.concatenate(keys)), np.concatenate(rows))


def packed_ngrams(ngrams: pa.Array) -> pa.Array:
    points = np.array(ngrams.to_pylist(), f"U{len(_SHIFTS)}").view(np.uint32).reshape(-1, len(_SHIFTS))
    return pa.array((points << _SHIFTS).sum(1))


def spelled_ngrams(keys: pa.Array) -> pa.Array:
    points = keys.to_numpy()[:, None] >> _SHIFTS & (1 << _POINT_BITS) - 1
    return pa.array(points.astype(np.uint32).view(f"U{len(_SHIFTS)}")[:, 0], pa.string())


def _edges(texts: Sequence[str]) -> Iterator[Occurrences]:
    """The n-grams with which a long text opens and ends, counted again as terms of their own."""
    for prefix, edge, weight in (("b:", slice(_OPENING), 1), ("e:", slice(-_ENDING, None), 2)):
        _, keys, rows = _ngrams([text[edge] if len(text) > _OPENING + _ENDING else "" for text in texts], 2)
        yield Occurrences(prefix, pa.concat_arrays([keys] * weight), np.tile(rows, weight))


def _lengths(texts: Sequence[str]) -> Occurrences:
    steps = np.log1p([len(text) for text in texts]) / np.log(_LENGTH_BIN)
    bins = np.r_[2 * steps.astype(int), 2 * (steps + 0.5).astype(int) + 1]
    return Occurrences("n:", pa.array(bins).cast(pa.string()), np.tile(np.arange(len(texts), dtype=np.int32), 2))
