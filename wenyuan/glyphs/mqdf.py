"""The modified quadratic discriminant function, as a scikit-learn classifier."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from wenyuan.glyphs.quadratic import ClassModels, nearest_classes


class MQDF(ClassifierMixin, BaseEstimator):
    """A Gaussian for each class whose small, badly estimated variances are replaced by one constant (Kimura, 1987).

    Each class keeps `n_axes` principal axes. The constant is `minor` times the mean variance within classes.
    Only the `shortlist` classes with the nearest means are compared in full.
    """

    def __init__(self, n_axes: int = 32, minor: float = 1.5, shortlist: int = 20) -> None:
        self.n_axes = n_axes
        self.minor = minor
        self.shortlist = shortlist

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fit to samples [N, D], which may be half-precision or memory-mapped: one class is read at a time."""
        self.classes_, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
        width = X.shape[1]
        n_axes = min(self.n_axes, width)
        means = np.zeros((len(counts), width), np.float32)
        axes = np.zeros((len(counts), n_axes, width), np.float32)
        variances = np.zeros((len(counts), n_axes), np.float32)
        spread = 0.0
        for label, rows in enumerate(np.split(np.argsort(labels, kind="stable"), np.cumsum(counts)[:-1])):
            samples = np.asarray(X[rows], np.float32)
            means[label] = samples.mean(0)
            _, singular, principal = np.linalg.svd(samples - means[label], full_matrices=False)
            kept = min(n_axes, len(singular))
            axes[label, :kept] = principal[:kept]
            variances[label, :kept] = singular[:kept] ** 2 / len(rows)
            spread += float((singular**2).sum())
        minor = max(self.minor * spread / (len(labels) * width), 1e-6)
        self.models_ = ClassModels(means, axes, np.maximum(variances, minor), minor)
        return self

    def rank(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Indices into `classes_` [N, shortlist], best first, and their distances."""
        check_is_fitted(self)
        return nearest_classes(np.ascontiguousarray(X, np.float32), self.models_, self.shortlist)

    def predict(self, X: np.ndarray) -> np.ndarray:
        best = self.rank(X)[0][:, 0]
        return self.classes_[best]
