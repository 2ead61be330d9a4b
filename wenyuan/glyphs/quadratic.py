"""The distance by which MQDF compares a sample with each class."""

from typing import NamedTuple

import numpy as np

from wenyuan.runtime.compiled import compiled_allocating


class ClassModels(NamedTuple):
    """A Gaussian for each of C classes in D dimensions, of which K principal axes are kept."""

    means: np.ndarray  # [C, D]
    axes: np.ndarray  # [C, K, D], unit vectors
    variances: np.ndarray  # [C, K], along those axes
    minor_variance: float  # along every other axis


def nearest_classes(
    samples: np.ndarray, models: ClassModels, shortlist: int, handicaps: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The classes with the nearest means [N, shortlist], ranked by MQDF distance, and those distances.

    With r = x - mean, axes φ, variances λ and minor variance δ, the distance is
    |r|² / δ - Σ (1/δ - 1/λ) (φ·r)² + Σ log(λ / δ): twice the negative log-likelihood, less a constant.
    `handicaps` [C] are added to it.
    """
    handicaps = np.zeros(len(models.means), np.float32) if handicaps is None else handicaps
    offsets = (np.einsum("cd,cd->c", models.means, models.means) + models.minor_variance * handicaps) / 2
    count = min(shortlist, len(models.means))
    groups = np.array_split(samples, len(samples) // 256 + 1)
    classes = np.concatenate(
        [(offsets - each @ models.means.T).argpartition(count - 1)[:, :count].astype(np.int32) for each in groups]
    )
    distances = class_distances(samples, classes, *models) + handicaps[classes]
    order = np.argsort(distances, axis=1, kind="stable")
    return np.take_along_axis(classes, order, 1), np.take_along_axis(distances, order, 1)


@compiled_allocating
def class_distances(
    samples: np.ndarray, classes: np.ndarray, means: np.ndarray, axes: np.ndarray, variances: np.ndarray, minor: float
) -> np.ndarray:
    distances = np.empty(classes.shape, np.float32)
    for row in range(len(samples)):
        for rank, label in enumerate(classes[row]):
            residual = samples[row] - means[label]
            distance = (residual * residual).sum() / minor
            for axis, variance in enumerate(variances[label]):
                along = np.float32(0)
                for dimension in range(len(residual)):
                    along += axes[label, axis, dimension] * residual[dimension]
                distance += np.log(variance / minor) - (1 / minor - 1 / variance) * along * along
            distances[row, rank] = distance
    return distances
