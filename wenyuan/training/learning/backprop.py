"""The network's gradients in NumPy, so that a hand can be learned without PyTorch. Channels come last here."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wenyuan.glyphs.gradients import MAP_CELLS
from wenyuan.training.graph import Layer


def to_matrices(layers: Sequence[Layer]) -> list[np.ndarray]:
    """Each layer as one matrix [in + 1, out], whose last row is the bias."""
    rows = [(each.weight.transpose(0, 2, 3, 1) if each.weight.ndim == 4 else each.weight) for each in layers]
    return [np.vstack([row.reshape(len(row), -1).T, each.bias]) for row, each in zip(rows, layers, strict=True)]


def to_layers(matrices: Sequence[np.ndarray], like: Sequence[Layer]) -> list[Layer]:
    weights = [matrix[:-1].T for matrix in matrices]
    weights[:-1] = [weight.reshape(len(weight), 3, 3, -1).transpose(0, 3, 1, 2) for weight in weights[:-1]]
    return [
        Layer(np.ascontiguousarray(weight), matrix[-1], layer.stride)
        for weight, matrix, layer in zip(weights, matrices, like, strict=True)
    ]


def forward(
    matrices: Sequence[np.ndarray], strides: Sequence[int], features: np.ndarray
) -> tuple[np.ndarray, Callable[[np.ndarray], list[np.ndarray]]]:
    """The embeddings of features [N, F], and the function that takes a gradient at them back to the matrices."""
    maps = features.reshape(len(features), -1, MAP_CELLS, MAP_CELLS).transpose(0, 2, 3, 1)
    steps = []
    for matrix, stride in zip(matrices[:-1], strides, strict=False):
        padded = np.pad(maps, ((0, 0), (1, 1), (1, 1), (0, 0)))
        windows = sliding_window_view(padded, (3, 3), (1, 2))[:, ::stride, ::stride].transpose(0, 1, 2, 4, 5, 3)
        patches = windows.reshape(-1, len(matrix) - 1)
        maps = np.maximum(patches @ matrix[:-1] + matrix[-1], 0).reshape(*windows.shape[:3], -1)
        steps.append((matrix, stride, padded.shape, patches, maps))
    flat = maps.transpose(0, 3, 1, 2).reshape(len(maps), -1)

    def backward(errors: np.ndarray) -> list[np.ndarray]:
        gradients = [np.vstack([flat.T @ errors, errors.sum(0)])]
        errors = (errors @ matrices[-1][:-1].T).reshape(len(maps), -1, *maps.shape[1:3]).transpose(0, 2, 3, 1)
        for matrix, stride, shape, patches, output in reversed(steps):
            errors = (errors * (output > 0)).reshape(len(patches), -1)
            gradients.append(np.vstack([patches.T @ errors, errors.sum(0)]))
            if matrix is not matrices[0]:
                errors = _gathered((errors @ matrix[:-1].T).reshape(*output.shape[:3], 3, 3, -1), shape, stride)
        return gradients[::-1]

    return flat @ matrices[-1][:-1] + matrices[-1][-1], backward


def _gathered(windows: np.ndarray, shape: tuple[int, ...], stride: int) -> np.ndarray:
    """Add overlapping windows [N, H, W, 3, 3, C] back into the maps from which they were taken."""
    padded = np.zeros(shape, windows.dtype)
    reach = stride * windows.shape[1]
    for row, column in product(range(3), repeat=2):
        padded[:, row : row + reach : stride, column : column + reach : stride] += windows[:, :, :, row, column]
    return padded[:, 1:-1, 1:-1]
