"""From counts of terms to their weights."""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array

Weighting = Literal["binary", "count", "tf", "tfidf", "tfidf-log", "sublinear"]
WEIGHTINGS: tuple[Weighting, ...] = ("binary", "count", "tf", "tfidf", "tfidf-log", "sublinear")


def weigh(
    counts: csr_array, weighting: Weighting, frequencies: np.ndarray, documents: int, totals: np.ndarray | None = None
) -> csr_array:
    """Weigh counts [rows, K], given how many of N training `documents` hold each term.

    binary: 1. count: c. tf: c / the row's total. tfidf: tf N / (df + 1). tfidf-log: tf log(N / (df + 1)).
    sublinear: (1 + log c) log(N / (df + 1)). The logarithm is negative for a term in every document, and is then
    taken as 0: such a term says nothing, and naive Bayes cannot take negative weights.
    `totals` counts a row's terms where some lie outside the K.
    """
    if weighting not in WEIGHTINGS:
        raise ValueError(f"unknown weighting {weighting!r}: choose from {', '.join(WEIGHTINGS)}")
    values = counts.data.astype(np.result_type(counts.dtype, np.float32))
    if weighting == "binary":
        values = np.sign(values)
    elif weighting == "sublinear":
        values = 1 + np.log(values)
    elif weighting != "count":
        values /= np.repeat(counts.sum(1) if totals is None else totals, np.diff(counts.indptr))
    rarity = (documents / (frequencies + 1)).astype(values.dtype)
    if weighting == "tfidf":
        values *= rarity[counts.indices]
    elif weighting in ("tfidf-log", "sublinear"):
        values *= np.log(np.maximum(rarity, 1))[counts.indices]
    return csr_array((values, counts.indices, counts.indptr), counts.shape)


def unit_rows(matrix: csr_array) -> csr_array:
    """Scale each row to length 1, so that long and short texts compare."""
    lengths = np.sqrt(csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape).sum(1))
    values = matrix.data / np.repeat(np.maximum(lengths, 1e-12), np.diff(matrix.indptr))
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def heaviest(matrix: csr_array, most: int) -> csr_array:
    """Keep at most this many of each row's heaviest terms."""
    if np.diff(matrix.indptr).max(initial=0) <= most:
        return matrix
    matrix = matrix.copy()
    for row in np.flatnonzero(np.diff(matrix.indptr) > most):
        values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        values[np.argpartition(values, -most)[:-most]] = 0
    matrix.eliminate_zeros()
    return matrix.copy()
