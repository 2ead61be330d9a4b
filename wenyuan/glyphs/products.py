"""Finding the largest dot products with many vectors. In bytes, this is several times as fast as in floats."""

from functools import cache
from importlib import resources
from typing import Any

import numpy as np

from wenyuan.compiled import compiled
from wenyuan.glyphs.recognizer import quantize
from wenyuan.runtime import session

# The products of so many points with so many vectors stay in the processor's cache.
_POINTS, _VECTORS = 512, 1000
_STRETCH = 40


@cache
def _multiplier() -> Any:
    return session((resources.files("wenyuan.data") / "product.onnx").read_bytes())


class Vectors:
    """Vectors [C, D], each with an offset that is added to its products."""

    def __init__(self, vectors: np.ndarray, offsets: np.ndarray) -> None:
        # With more than 7 bits, processors that lack VNNI overflow.
        codes, scales = quantize("codes", vectors, levels=63).values()
        self._blocks = [np.ascontiguousarray(codes[at : at + _VECTORS].T) for at in range(0, len(codes), _VECTORS)]
        self._scales, self._offsets = scales.ravel(), offsets.astype(np.float32)

    def best(self, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """For points [N, D], the places and values [N, count] of the largest products."""
        return self.improved(points, *nothing_found(len(points), count), range(len(self._scales)))

    def improved(
        self, points: np.ndarray, places: np.ndarray, values: np.ndarray, among: range
    ) -> tuple[np.ndarray, np.ndarray]:
        """The best so far, once some more vectors have been tried. `among` begins at a whole thousand."""
        for start in range(0, len(points), _POINTS):
            rows = slice(start, start + _POINTS)
            codes, scales = quantize("codes", points[rows]).values()
            codes = codes.view(np.uint8) ^ 128
            for first in range(among.start, min(among.stop, len(self._scales)), _VECTORS):
                (products,) = _multiplier().run(None, {"left": codes, "right": self._blocks[first // _VECTORS]})
                _keep_best(products, scales, self._scales, self._offsets, first, places[rows], values[rows])
        return places, values


def nothing_found(points: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Places and values [points, count] that any product improves on."""
    return np.zeros((points, count), np.int32), np.full((points, count), -np.inf, np.float32)


@compiled
def _keep_best(
    products: np.ndarray,
    row_scales: np.ndarray,
    scales: np.ndarray,
    offsets: np.ndarray,
    first: int,
    places: np.ndarray,
    values: np.ndarray,
) -> None:
    scales, offsets, width = scales[first:], offsets[first:], products.shape[1]
    scores = np.full((width // _STRETCH + 1, _STRETCH), -np.inf, np.float32)
    flat, last = scores.ravel(), values.shape[1] - 1
    for row in range(len(products)):
        scale = row_scales[row, 0]
        for column in range(width):
            flat[column] = np.float32(products[row, column]) * scale * scales[column] + offsets[column]
        for stretch in range(len(scores)):
            # Most stretches hold nothing new, which vector instructions find out at once.
            least, better = values[row, last], False
            for step in range(_STRETCH):
                better |= scores[stretch, step] > least
            for step in range(_STRETCH if better else 0):
                score, rank = scores[stretch, step], last
                if score > values[row, last]:
                    while rank > 0 and values[row, rank - 1] < score:
                        values[row, rank], places[row, rank] = values[row, rank - 1], places[row, rank - 1]
                        rank -= 1
                    values[row, rank], places[row, rank] = score, first + stretch * _STRETCH + step
