"""Shapes in two bits a dimension, which is enough to rank them and an eighth of what the archive stores."""

import numpy as np

from wenyuan.runtime.compiled import compiled

# Lloyd and Max's four levels for a normal variable, in standard deviations, and the share of its variance they keep.
_EDGES = (-0.9816, 0, 0.9816)
_LEVELS = (-1.510, -0.4528, 0.4528, 1.510)
_KEPT = 0.8825
_SHIFTS = np.array([0, 2, 4, 6], np.uint8)
# Whose code it is, and what the model read it as.
OWNER = np.dtype([("page", "i4"), ("source", "i4"), ("point", "u4")])


def encode(directions: np.ndarray) -> np.ndarray:
    """Unit vectors [N, D] as bytes [N, D / 4]."""
    standardized = _in_fours(directions * np.sqrt(directions.shape[1]))
    levels = sum((standardized > edge).view(np.uint8) for edge in _EDGES)
    return np.bitwise_or.reduce(levels << _SHIFTS, axis=2)


def cosine_table(direction: np.ndarray) -> np.ndarray:
    """[D / 4, 256]: what each value of each byte of a code adds to its cosine with a unit vector [D]."""
    levels = np.array(_LEVELS)[np.arange(256)[:, None] >> _SHIFTS & 3] / (_KEPT * np.sqrt(len(direction)))
    return (_in_fours(direction[None])[0] @ levels.T).astype(np.float32)


def cosines(codes: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Of codes [N, D / 4] with the vector whose `cosine_table` this is."""
    found = np.empty(len(codes), np.float32)
    _sum_bytes(codes, table, found)
    return found


@compiled
def _sum_bytes(codes: np.ndarray, table: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(codes)):
        total = np.float32(0)
        for byte in range(codes.shape[1]):
            total += table[byte, codes[row, byte]]
        sums[row] = total


def _in_fours(vectors: np.ndarray) -> np.ndarray:
    return np.pad(vectors, ((0, 0), (0, -vectors.shape[1] % 4))).reshape(len(vectors), -1, 4)
