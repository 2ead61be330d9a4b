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
_BANDS = 12
_BAND_PLACES = 5
_SLOT_BITS = 25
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
    rows, places = np.nonzero(least == _EMPTY)
    for step in range(1, PLACES):
        borrowed = least[rows, (places + step * (2 * places + 1)) % PLACES]
        filled[rows, places] = borrowed
        rows = rows[borrowed == _EMPTY]
        places = places[borrowed == _EMPTY]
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
    """Numbers texts from 0 as they are added. It holds 144 bytes for each, beside a table of 128 MB."""

    def __init__(self) -> None:
        self._slots = np.zeros(1 << _SLOT_BITS, np.int32)
        self._signatures = np.empty((0, PLACES), np.uint16)
        self._originals = np.empty(0, np.int32)
        # The distinct digests in order, and the first text that had each.
        self._digests = np.empty(0, np.int64)
        self._firsts = np.empty(0, np.int32)

    def __len__(self) -> int:
        return len(self._originals)

    def add_texts(self, texts: Sequence[str]) -> list[Duplicate | None]:
        return self.add(np.array([digest(text) for text in texts], np.int64), signatures(texts))

    def add(self, digests: np.ndarray, signed: np.ndarray) -> list[Duplicate | None]:
        """For each text, what it repeats, if anything."""
        numbers = np.arange(len(self), len(self) + len(digests))
        self._signatures.resize((len(self) + len(digests), PLACES), refcheck=False)
        self._signatures[numbers] = signed
        self._originals = np.r_[self._originals, numbers].astype(np.int32)
        same = self._first_with(digests, numbers)
        earlier = np.where(same < numbers, same, self._nearest(signed, numbers))
        found: list[Duplicate | None] = [None] * len(numbers)
        for row in np.flatnonzero(earlier >= 0).tolist():
            original = self._originals[numbers[row]] = int(self._originals[earlier[row]])
            found[row] = Duplicate(original, "exact" if same[row] < numbers[row] else "near")
        return found

    def _first_with(self, digests: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        distinct, first = np.unique(digests, return_index=True)
        places = np.searchsorted(self._digests, distinct)
        is_new = places == np.searchsorted(self._digests, distinct, "right")
        self._digests = np.insert(self._digests, places[is_new], distinct[is_new])
        self._firsts = np.insert(self._firsts, places[is_new], numbers[first[is_new]])
        return self._firsts[np.searchsorted(self._digests, digests)]

    def _nearest(self, signed: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """The earlier text that each nearly repeats, or -1."""
        rivals = self._earliest_in_bands(signed, numbers)
        rows, bands = np.nonzero(rivals < numbers[:, None])
        agreement = np.zeros(rivals.shape)
        agreement[rows, bands] = (self._signatures[rivals[rows, bands]] == signed[rows]).mean(1)
        return np.where(agreement.max(1) >= NEAR, rivals[np.arange(len(rivals)), agreement.argmax(1)], -1)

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
