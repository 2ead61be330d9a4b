"""Linear discriminant analysis that learns from a stream."""

from typing import Self

import numpy as np
import scipy.linalg
import scipy.sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

# The weight of plain variance beside between-class scatter, which orders the directions that the means leave tied.
_VARIANCE_WEIGHT = 0.02


class LDA(TransformerMixin, BaseEstimator):
    """Project onto the directions that best separate the class means, relative to the spread within classes.

    Solves Sb v = λ Sw v (Fisher), with Sw moved by `shrinkage` toward a multiple of the identity. With fewer
    classes than `n_components`, directions of large variance fill the rest, since MQDF can use them.
    Memory depends on the numbers of classes and features, never on the number of samples.
    """

    def __init__(self, n_components: int = 160, shrinkage: float = 0.3) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.__dict__.pop("scatter_", None)
        return self.partial_fit(X, y)

    def partial_fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Add samples [N, features] with their labels [N]."""
        X = np.asarray(X, np.float32)
        if not hasattr(self, "scatter_"):
            self.scatter_ = np.zeros((X.shape[1], X.shape[1]))
            self.sums_: dict[object, np.ndarray] = {}
        labels, rows = np.unique(y, return_inverse=True)
        members = scipy.sparse.csr_array((np.ones(len(X)), (rows, np.arange(len(X)))))
        for label, total in zip(labels.tolist(), members @ np.c_[X, np.ones(len(X))], strict=True):
            self.sums_[label] = self.sums_.get(label, 0) + total
        self.scatter_ += X.T @ X
        self._solution: tuple[np.ndarray, np.ndarray] | None = None
        return self

    def projection(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean [features] and the axes [features, components]."""
        check_is_fitted(self)
        if self._solution is None:
            totals = np.stack(list(self.sums_.values()))
            sums = totals[:, :-1]
            counts = totals[:, -1:]
            mean = sums.sum(0) / counts.sum()
            of_means = (sums / counts).T @ sums / counts.sum()
            within = self.scatter_ / counts.sum() - of_means
            between = of_means - np.outer(mean, mean)
            sphere = np.eye(len(mean)) * max(np.trace(within) / len(mean), 1e-6)
            shrunk = (1 - self.shrinkage) * within + self.shrinkage * sphere
            axes = scipy.linalg.eigh(between + _VARIANCE_WEIGHT * within, shrunk)[1][:, ::-1]
            self._solution = mean.astype(np.float32), axes[:, : self.n_components].astype(np.float32)
        return self._solution

    def transform(self, X: np.ndarray) -> np.ndarray:
        mean, axes = self.projection()
        return (np.asarray(X, np.float32) - mean) @ axes
