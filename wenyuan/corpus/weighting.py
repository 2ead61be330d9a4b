"""From counts of terms to their weights."""

from typing import Literal, get_args

import numpy as np
from scipy.sparse import csr_array

Formula = Literal["binary", "count", "tf", "tfidf", "tfidf-log", "sublinear"]
# `entropy` is `sublinear` times the factors that `entropy_factors` learns from labels.
Weighting = Literal[Formula, "entropy"]
WEIGHTINGS: tuple[Weighting, ...] = get_args(Weighting)


def weigh(
    counts: csr_array, weighting: Formula, frequencies: np.ndarray, documents: int, totals: np.ndarray | None = None
) -> csr_array:
    """Weigh counts [rows, K], given how many of N training `documents` hold each term.

    binary: 1. count: c. tf: c / the row's total. tfidf: tf N / (df + 1). tfidf-log: tf log(N / (df + 1)).
    sublinear: (1 + log c) log(N / (df + 1)). The logarithm is negative for a term in every document, and is then
    taken as 0: such a term says nothing, and naive Bayes cannot take negative weights.
    `totals` counts a row's terms where some lie outside the K.
    """
    if weighting not in get_args(Formula):
        raise ValueError(f"unknown weighting {weighting!r}: choose from {', '.join(get_args(Formula))}")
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


def entropy_factors(vectors: csr_array, classes: np.ndarray, frequencies: np.ndarray, documents: int) -> np.ndarray:
    """For each term of sublinear vectors [N, K], what puts sqrt(1 - H / log C) in the place of its log(N / (df + 1)).

    H is the entropy of the term's documents over the C classes, taken as equally large, with half a document added
    to each. A term that all classes use alike comes to weigh nothing, however rare it is.
    """
    present = np.unique(classes)
    total, weighted = np.zeros((2, vectors.shape[1]))
    for label in present:
        terms = vectors[classes == label].indices
        counts = np.bincount(terms, minlength=len(total)) * (vectors.nnz / len(present) / max(1, len(terms))) + 0.5
        total += counts
        weighted += counts * np.log(counts)
    entropy = np.log(total) - weighted / total
    unevenness = np.maximum(1 - entropy / np.log(max(2, len(present))), 0)
    return (np.sqrt(unevenness) / np.maximum(np.log(documents / (frequencies + 1)), 0.1)).astype(np.float32)


def unit_rows(matrix: csr_array, factors: np.ndarray | None = None) -> csr_array:
    """Scale each row to length 1, so that long and short texts compare; before that, each column by its factor."""
    if factors is not None:
        matrix = csr_array((matrix.data * factors[matrix.indices], matrix.indices, matrix.indptr), matrix.shape)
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
