"""Finding exact and near duplicates in a stream of texts, in time that grows linearly.

A text's signature is a one-permutation MinHash of its three-character shingles: the share of equal places in two
signatures estimates the share of shingles that the texts have in common.
"""

import hashlib
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

PLACES = 64
NEAR = 0.8
# Texts are compared if they agree in all the places of any one band.
_BANDS, _BAND_PLACES, _SLOT_BITS = 12, 5, 25
# A longer text is hashed in pieces, which bounds memory.
_PIECE = 2_000_000
_MIX = np.uint64(0x9E3779B97F4A7C15)
_EMPTY = np.uint32(0xFFFFFFFF)
_NOT_WORDS = re.compile(r"\W+")


class Duplicate(NamedTuple):
    original: int  # the number of the first text of its kind
    kind: Literal["exact", "near"]


def digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little", signed=True)


def signatures(texts: Sequence[str]) -> np.ndarray:
    """[N, PLACES] uint16. Spacing and punctuation do not count."""
    least = _least_hashes([_bare(text[:_PIECE]) for text in texts])
    for row, text in enumerate(texts):
        for start in range(_PIECE, len(text), _PIECE):
            least[row] = np.minimum(least[row], _least_hashes([_bare(text[start : start + _PIECE])])[0])
    # A short text leaves places empty; each borrows from a scattered other.
    filled = least.copy()
    for step in range(1, PLACES):
        rows, places = np.nonzero(filled == _EMPTY)
        filled[rows, places] = least[rows, (places + step * (2 * places + 1)) % PLACES]
    return filled.astype(np.uint16)


def _bare(text: str) -> str:
    return (_NOT_WORDS.sub("", text) or text).ljust(3, "\0")


def _least_hashes(texts: Sequence[str]) -> np.ndarray:
    """[N, PLACES] uint32: in each place, the least hash of a shingle that falls there."""
    points = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32).astype(np.uint64)
    owner = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    inside = owner[:-2] == owner[2:]
    hashed = (points[:-2] << np.uint64(42) | points[1:-1] << np.uint64(21) | points[2:])[inside] * _MIX
    hashed = (hashed ^ hashed >> np.uint64(29)) * _MIX
    least: np.ndarray = np.full(len(texts) * PLACES, _EMPTY)
    places = owner[:-2][inside] * PLACES + (hashed >> np.uint64(58)).astype(int)
    np.minimum.at(least, places, (hashed >> np.uint64(26)).astype(np.uint32))
    return least.reshape(-1, PLACES)


class DuplicateFinder:
    """Numbers texts from 0 as they are added. It holds about 300 bytes for each, beside a table of 128 MB."""

    def __init__(self) -> None:
        self._first: dict[int, int] = {}
        self._slots = np.zeros(1 << _SLOT_BITS, np.int32)
        self._signatures = np.empty((1024, PLACES), np.uint16)
        self._originals: list[int] = []

    def __len__(self) -> int:
        return len(self._originals)

    def add_texts(self, texts: Sequence[str]) -> list[Duplicate | None]:
        return self.add([digest(text) for text in texts], signatures(texts))

    def add(self, digests: Sequence[int], signed: np.ndarray) -> list[Duplicate | None]:
        """For each text, what it repeats, if anything."""
        numbers = np.arange(len(self), len(self) + len(digests))
        while len(self._signatures) < len(self) + len(digests):
            self._signatures = np.concatenate([self._signatures, np.empty_like(self._signatures)])
        self._signatures[numbers] = signed
        rivals = self._earliest_in_bands(signed, numbers)
        agreement = (self._signatures[rivals] == signed[:, None]).mean(2) * (rivals < numbers[:, None])
        nearest = np.where(agreement.max(1) >= NEAR, rivals[np.arange(len(rivals)), agreement.argmax(1)], -1)
        found: list[Duplicate | None] = []
        for number, own, near in zip(numbers.tolist(), digests, nearest.tolist(), strict=True):
            same = self._first.setdefault(own, number)
            earlier = same if same < number else near
            self._originals.append(self._originals[earlier] if earlier >= 0 else number)
            found.append(Duplicate(self._originals[-1], "exact" if same < number else "near") if earlier >= 0 else None)
        return found

    def _earliest_in_bands(self, signed: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        bands = signed[:, : _BANDS * _BAND_PLACES].reshape(len(signed), _BANDS, _BAND_PLACES).astype(np.uint64)
        keys = np.broadcast_to(np.arange(_BANDS, dtype=np.uint64), bands.shape[:2])
        for place in range(_BAND_PLACES):
            keys = (keys ^ keys >> np.uint64(31)) * _MIX + bands[..., place]
        slots = (keys * _MIX >> np.uint64(64 - _SLOT_BITS)).astype(int)
        distinct, first = np.unique(slots, return_index=True)
        free = self._slots[distinct] == 0
        self._slots[distinct[free]] = numbers[first[free] // _BANDS] + 1
        return self._slots[slots] - 1
