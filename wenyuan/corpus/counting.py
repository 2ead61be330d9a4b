"""Counting the terms of texts: all that they have, or those of a vocabulary."""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse

from wenyuan.corpus.terms import NGRAM_PREFIXES, Analyzer, Occurrences, packed_ngrams, spelled_ngrams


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


class Lexicon:
    """A vocabulary, arranged to be searched by the keys of `Occurrences`."""

    def __init__(self, vocabulary: pa.Array) -> None:
        self.size = len(vocabulary)
        self._kinds = {}
        for prefix in ("w:", "n:", *NGRAM_PREFIXES):
            columns = pc.indices_nonzero(pc.starts_with(vocabulary, prefix))
            names = pc.utf8_slice_codeunits(vocabulary.take(columns), len(prefix))
            keys = packed_ngrams(names) if prefix in NGRAM_PREFIXES else names
            self._kinds[prefix] = keys, np.r_[columns.to_numpy().astype(int), -1].astype(np.int32)

    def count(self, texts: Sequence[str], analyzer: Analyzer) -> tuple[scipy.sparse.csr_array, np.ndarray]:
        """The counts [texts, T] of its terms, and each text's total of all terms. No term is spelled out."""
        counts = []
        totals = np.zeros(len(texts), np.float32)
        for piece in analyzer.pieces(texts):
            rows = np.concatenate([each.rows for each in piece])
            columns = np.concatenate([self._columns(each) for each in piece])
            is_known = columns >= 0
            counts.append(_counts(rows[is_known], columns[is_known], (len(texts), self.size)))
            totals += np.bincount(rows, minlength=len(texts))
        return reduce(add, counts), totals

    def _columns(self, occurrences: Occurrences) -> np.ndarray:
        """Each one's place in the vocabulary, or -1."""
        keys, columns = self._kinds[occurrences.prefix]
        return columns[pc.fill_null(pc.index_in(occurrences.keys, keys), -1).to_numpy()]


def count_terms(texts: Sequence[str], analyzer: Analyzer) -> TermCounts:
    return reduce(TermCounts.plus, (_tally(piece, len(texts)) for piece in analyzer.pieces(texts)))


def _tally(kinds: Sequence[Occurrences], documents: int) -> TermCounts:
    terms = []
    counts = []
    for prefix, keys, rows in kinds:
        encoded = keys.dictionary_encode()
        names = spelled_ngrams(encoded.dictionary) if prefix in NGRAM_PREFIXES else encoded.dictionary
        terms.append(pc.binary_join_element_wise(prefix, names, ""))
        counts.append(_counts(rows, encoded.indices.to_numpy(), (documents, len(names))))
    return TermCounts(pa.concat_arrays(terms), scipy.sparse.hstack(counts, "csr"))


def _counts(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> scipy.sparse.csr_array:
    """How often each pair of a row and a column occurs."""
    cells, counts = np.unique(rows.astype(np.int64) << 32 | columns, return_counts=True)
    starts = np.searchsorted(cells, np.arange(shape[0] + 1, dtype=np.int64) << 32).astype(np.int32)
    return scipy.sparse.csr_array((counts.astype(np.float32), cells.astype(np.int32), starts), shape)
