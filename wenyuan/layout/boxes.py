"""Arithmetic on boxes [N, 4]: left, top, right and bottom, counted from the corner of the top left pixel."""

import numpy as np


def centres(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def sides(boxes: np.ndarray) -> np.ndarray:
    """Widths and heights [N, 2]."""
    return boxes[:, 2:] - boxes[:, :2]


def usual_size(boxes: np.ndarray) -> float:
    """The median of the longer sides."""
    return float(np.median(sides(boxes).max(1)))


def around(middles: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The boxes with these centres [N, 2] and sides [N, 2]."""
    return np.hstack([middles - lengths / 2, middles + lengths / 2])


def union(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.hstack([np.minimum(first[:, :2], second[:, :2]), np.maximum(first[:, 2:], second[:, 2:])])


def shared_area(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of each box with its counterpart. The two arrays [..., 4] are broadcast."""
    width = np.minimum(first[..., 2], second[..., 2]) - np.maximum(first[..., 0], second[..., 0])
    height = np.minimum(first[..., 3], second[..., 3]) - np.maximum(first[..., 1], second[..., 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The wider of the two gaps between each box and its counterpart. The arrays [..., 4] are broadcast."""
    return np.maximum(first[..., :2] - second[..., 2:], second[..., :2] - first[..., 2:]).max(-1)


def mapped(boxes: np.ndarray, affine: np.ndarray) -> np.ndarray:
    """The boxes that enclose these after an affine map [2 or 3, 3]."""
    corners = boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] @ affine[:2, :2].T + affine[:2, 2]
    return np.hstack([corners.min(1), corners.max(1)])


def moved(boxes: np.ndarray, affine: np.ndarray) -> np.ndarray:
    """The boxes after an affine map that turns only a little. Unlike those of `mapped`, they do not grow by it."""
    linear = affine[:2, :2]
    return around(centres(boxes) @ linear.T + affine[:2, 2], sides(boxes) * np.linalg.norm(linear, axis=0))


def neighbours(points: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Every ordered pair of points [N, 2] that lie within `reach` of each other along both axes."""
    long_axis = int(np.ptp(points, axis=0).argmax()) if len(points) else 0
    order = np.argsort(points[:, long_axis], kind="stable")
    along = points[:, long_axis][order]
    across = points[:, 1 - long_axis][order]
    counts = np.searchsorted(along, along + reach) - np.arange(1, len(along) + 1)
    first = np.repeat(np.arange(len(along)), counts)
    second = np.arange(len(first)) + np.repeat(np.arange(1, len(along) + 1) + counts - counts.cumsum(), counts)
    near = np.flatnonzero(np.abs(np.repeat(across, counts) - across[second]) < reach)
    first, second = order[first[near]], order[second[near]]
    return np.concatenate([first, second]), np.concatenate([second, first])
