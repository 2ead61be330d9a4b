"""Arithmetic on values [N] that fall into groups, numbered [N] from 0 with none left empty."""

import numpy as np


def numbered(*keys: np.ndarray) -> np.ndarray:
    """Group numbers [N] that rise wherever one of the keys [N] changes."""
    changes = np.zeros(len(keys[0]), bool)
    for key in keys:
        changes[1:] |= key[1:] != key[:-1]
    return changes.cumsum()


def starts(groups: np.ndarray) -> np.ndarray:
    """Where each group begins, if the numbers never fall."""
    return np.flatnonzero(np.diff(groups, prepend=-1))


def quantiles(values: np.ndarray, groups: np.ndarray, share: float) -> np.ndarray:
    """Each group's quantile, interpolated as `np.quantile` does."""
    ordered = values[np.lexsort((values, groups))]
    counts = np.bincount(groups)
    places = counts.cumsum() - counts + share * (counts - 1)
    return np.interp(places, np.arange(len(values)), ordered)
