"""Dot products of embeddings with many vectors. In bytes, these are several times as fast as in floats."""

from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any, NamedTuple, Self

import numpy as np

from wenyuan.glyphs.recognizer import quantize
from wenyuan.runtime.compiled import compiled, compiled_step
from wenyuan.runtime.networks import session

# Processors that lack VNNI overflow unless one side of a product keeps to 7 bits.
_LEVELS = 63
# The products of so many embeddings with so many vectors stay in the processor's cache.
_EMBEDDINGS = 256
_BLOCK = 1000
# The search for a value that few products exceed takes so many steps, of which the first is this long.
_HALVINGS = 7
_FIRST_STEP = 16


@dataclass(frozen=True)
class ByteVectors:
    """Vectors in a byte a value. Indexing gives them as floats."""

    codes: np.ndarray  # [C, D] int8
    scales: np.ndarray  # [C, 1]

    @classmethod
    def of(cls, vectors: np.ndarray, levels: int = _LEVELS) -> Self:
        return cls(*quantize("codes", vectors, levels).values())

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
    codes: np.ndarray  # [D, _BLOCK]
    rows: np.ndarray
    scales: np.ndarray
    offsets: np.ndarray


class _Room(NamedTuple):
    values: np.ndarray  # [_BLOCK]
    beats: np.ndarray  # 1 for each that may be among the best
    beats_by_eight: np.ndarray  # the same bytes


class Ranking:
    """Finds those of some vectors for which `gain` x product + offset is largest, by trying them all."""

    def __init__(self, vectors: ByteVectors, rows: np.ndarray, gain: float, offsets: np.ndarray) -> None:
        # The likeliest go first, so that fewer of the others displace one of the best.
        rows = rows[np.argsort(-offsets[rows], kind="stable")].astype(np.int32)
        self._blocks = [
            _Block(
                codes=np.ascontiguousarray(vectors.codes[own].T),
                rows=own,
                scales=np.float32(gain) * vectors.scales[own, 0],
                offsets=offsets[own].astype(np.float32),
            )
            for own in np.split(rows, range(_BLOCK, len(rows), _BLOCK))
        ]

    def best(self, embeddings: ByteVectors, count: int) -> Best:
        best = Best.none_yet(len(embeddings.codes), count)
        beats = np.zeros(_BLOCK, np.uint8)
        room = _Room(np.empty(_BLOCK, np.float32), beats, beats.view(np.uint64))
        for start in range(0, len(embeddings.codes), _EMBEDDINGS):
            rows = slice(start, start + _EMBEDDINGS)
            unsigned = embeddings.codes[rows].view(np.uint8) ^ 128
            own = Best(best.rows[rows], best.values[rows])
            for block in self._blocks:
                (products,) = _multiplier().run(["product"], {"left": unsigned, "right": block.codes})
                _keep_best(products, embeddings.scales[rows], block, room, own)
        return best


@compiled_step
def byte_product(first: np.ndarray, second: np.ndarray) -> np.int32:
    total = np.int32(0)
    for dimension in range(len(first)):
        total = np.int32(total + np.int32(first[dimension]) * np.int32(second[dimension]))
    return total


@compiled_step
def insert(rows: np.ndarray, values: np.ndarray, row: int, value: float) -> None:
    """Give a row its place among the best so far, if it has one."""
    rank = len(values) - 1
    if value <= values[rank]:
        return
    while rank > 0 and values[rank - 1] < value:
        rows[rank] = rows[rank - 1]
        values[rank] = values[rank - 1]
        rank -= 1
    rows[rank] = row
    values[rank] = value


@cache
def _multiplier() -> Any:
    return session((resources.files("wenyuan.data") / "product.onnx").read_bytes())


@compiled
def _keep_best(products: np.ndarray, row_scales: np.ndarray, block: _Block, room: _Room, best: Best) -> None:
    """Few products beat the best so far. Vector instructions mark those, and the rest are passed eight at a time."""
    _, vectors, scales, offsets = block
    values = room.values[: len(vectors)]
    for number in range(len(products)):
        scale = row_scales[number, 0]
        best_rows = best.rows[number]
        best_values = best.values[number]
        for column in range(len(values)):
            values[column] = np.float32(products[number, column]) * scale * scales[column] + offsets[column]
        least = best_values[-1] if best_values[-1] > -np.inf else _exceeded_by(len(best_values), values)
        for column in range(len(values)):
            room.beats[column] = values[column] > least
        for eight in range(len(room.beats_by_eight)):
            if room.beats_by_eight[eight]:
                for column in range(8 * eight, min(8 * eight + 8, len(values))):
                    if room.beats[column]:
                        insert(best_rows, best_values, vectors[column], values[column])


@compiled_step
def _exceeded_by(count: int, values: np.ndarray) -> np.float32:
    """A value that so many exceed, and not many more. Minus infinity if none is found."""
    found = np.float32(-np.inf)
    tried = np.float32(0)
    step = np.float32(_FIRST_STEP)
    for _ in range(_HALVINGS):
        above = np.int32(0)
        for column in range(len(values)):
            above = np.int32(above + (values[column] > tried))
        found = tried if above >= count else found
        tried += step if above >= count else -step
        step *= np.float32(0.5)
    return found


@compiled
def _own_products(embeddings: np.ndarray, codes: np.ndarray, rows: np.ndarray, found: np.ndarray) -> None:
    for number in range(len(rows)):
        for place in range(rows.shape[1]):
            vector = codes[rows[number, place]]
            total = np.float32(0)
            for dimension in range(len(vector)):
                total += embeddings[number, dimension] * np.float32(vector[dimension])
            found[number, place] = total
