"""Dot products of embeddings with many vectors. In bytes, these are several times as fast as in floats."""

from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any, NamedTuple, Self

import numpy as np

from wenyuan.compiled import compiled, compiled_step
from wenyuan.glyphs.recognizer import quantize
from wenyuan.runtime import session

# With more levels than 7 bits give, processors that lack VNNI overflow.
_LEVELS = 63
# The products of so many embeddings with so many vectors stay in the processor's cache.
_EMBEDDINGS, BLOCK = 256, 1000


@dataclass(frozen=True)
class ByteVectors:
    """Vectors in a byte a value. Indexing gives them as floats."""

    codes: np.ndarray  # [C, D] int8
    scales: np.ndarray  # [C, 1]

    @classmethod
    def of(cls, vectors: np.ndarray) -> Self:
        return cls(*quantize("codes", vectors, _LEVELS).values())

    def __getitem__(self, rows: Any) -> np.ndarray:
        return self.codes[rows] * self.scales[rows]

    def products(self, embeddings: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Those [N, K] of each embedding [N, D] with its own few vectors [N, K]."""
        found = np.empty(rows.shape, np.float32)
        _own_products(np.ascontiguousarray(embeddings, np.float32), self.codes, rows.astype(np.int32, "C"), found)
        return found * self.scales[rows, 0]


class Best(NamedTuple):
    """For each of N embeddings, the K vectors that have given the largest values, best first."""

    rows: np.ndarray  # [N, K]
    values: np.ndarray

    @classmethod
    def none_yet(cls, embeddings: int, count: int) -> Self:
        return cls(np.zeros((embeddings, count), np.int32), np.full((embeddings, count), -np.inf, np.float32))


class _Block(NamedTuple):
    codes: np.ndarray  # [D, BLOCK]
    rows: np.ndarray
    scales: np.ndarray
    offsets: np.ndarray


class Ranking:
    """Finds the vectors for which `gain` x product + offset is largest. They are tried by falling offset."""

    def __init__(self, vectors: ByteVectors, gain: float, offsets: np.ndarray) -> None:
        self._vectors = vectors
        self._gain = np.float32(gain)
        self._offsets = offsets.astype(np.float32)
        self._order = np.argsort(-offsets, kind="stable").astype(np.int32)
        self._blocks: dict[int, _Block] = {}

    def offset_at(self, rank: int) -> float:
        return float(self._offsets[self._order[min(rank, len(self._order) - 1)]])

    def improve(self, best: Best, embeddings: np.ndarray, wanted: np.ndarray, ranks: range) -> None:
        """Try the vectors of these ranks, which begin at a whole BLOCK, for the `wanted` rows of the embeddings."""
        beats = np.zeros(BLOCK, np.uint8)
        for start in range(0, len(wanted), _EMBEDDINGS):
            rows = wanted[start : start + _EMBEDDINGS]
            codes, scales = quantize("codes", embeddings[rows]).values()
            unsigned = codes.view(np.uint8) ^ 128
            for first in range(ranks.start, min(ranks.stop, len(self._order)), BLOCK):
                block = self._block(first)
                (products,) = _multiplier().run(["product"], {"left": unsigned, "right": block.codes})
                _keep_best(products, rows, scales, block, beats, beats.view(np.uint64), best)

    def _block(self, first: int) -> _Block:
        if first not in self._blocks:
            rows = self._order[first : first + BLOCK]
            codes = np.ascontiguousarray(self._vectors.codes[rows].T)
            self._blocks[first] = _Block(codes, rows, self._gain * self._vectors.scales[rows, 0], self._offsets[rows])
        return self._blocks[first]


@compiled_step
def insert(rows: np.ndarray, values: np.ndarray, row: int, value: float) -> None:
    """Give a row its place among the best so far, if it has one."""
    rank = len(values) - 1
    if value <= values[rank]:
        return
    while rank > 0 and values[rank - 1] < value:
        rows[rank], values[rank] = rows[rank - 1], values[rank - 1]
        rank -= 1
    rows[rank], values[rank] = row, value


@cache
def _multiplier() -> Any:
    return session((resources.files("wenyuan.data") / "product.onnx").read_bytes())


@compiled
def _keep_best(
    products: np.ndarray,
    rows: np.ndarray,
    row_scales: np.ndarray,
    block: _Block,
    beats: np.ndarray,
    beats_by_eight: np.ndarray,
    best: Best,
) -> None:
    """Few products beat the best so far. Vector instructions mark those, and the rest are passed eight at a time."""
    _, vectors, scales, offsets = block
    for number in range(len(rows)):
        own, scale = products[number], row_scales[number, 0]
        best_rows, best_values = best.rows[rows[number]], best.values[rows[number]]
        least = best_values[-1]
        for column in range(len(own)):
            beats[column] = np.float32(own[column]) * scale * scales[column] + offsets[column] > least
        for eight in range(len(beats_by_eight)):
            if beats_by_eight[eight]:
                for column in range(8 * eight, min(8 * eight + 8, len(own))):
                    value = np.float32(own[column]) * scale * scales[column] + offsets[column]
                    insert(best_rows, best_values, vectors[column], value)


@compiled
def _own_products(embeddings: np.ndarray, codes: np.ndarray, rows: np.ndarray, found: np.ndarray) -> None:
    for number in range(len(rows)):
        for place in range(rows.shape[1]):
            vector, total = codes[rows[number, place]], np.float32(0)
            for dimension in range(len(vector)):
                total += embeddings[number, dimension] * np.float32(vector[dimension])
            found[number, place] = total
