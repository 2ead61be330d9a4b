"""The seven bytes of each glyph that a query runs over."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wenyuan.records.han import UNENCODED

ATTRIBUTES = np.dtype([("point", "u4"), ("kind", "u1"), ("doubt", "u1"), ("oddness", "u1")])
# The bits of `kind`.
NOTE = 1
ASIDE = 2
CHECKED = 4
DOUBTFUL = 8
# The probability of an error for which each value of `doubt` stands.
DOUBTS = np.geomspace(1e-5, 1, 256, dtype=np.float32)
CODE_POINTS = 0x110000
_ONE_CHARACTER = re.compile(".[\ufe00-\ufe0f\U000e0100-\U000e01ef]?")


def points_of(chars: Sequence[str]) -> np.ndarray:
    """A code point for each reading. A description, such as ⿰木目, counts as 〓."""
    text = "".join(chars)
    if len(text) != len(chars):
        text = "".join(char[0] if _ONE_CHARACTER.fullmatch(char) else UNENCODED for char in chars)
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


@dataclass
class Volume:
    """The attributes of one book's glyphs, page after page."""

    name: str
    version: int
    arranged: int
    pages: np.ndarray  # [P] ids
    starts: np.ndarray  # [P + 1]
    points: np.ndarray  # [N], as are the rest
    kinds: np.ndarray
    doubts: np.ndarray
    oddness: np.ndarray

    @classmethod
    def of(cls, name: str, version: int, arranged: int, pages: Sequence[tuple[int, bytes]]) -> Self:
        attributes = np.frombuffer(b"".join(own for _, own in pages), ATTRIBUTES)
        starts = np.cumsum([0, *(len(own) // ATTRIBUTES.itemsize for _, own in pages)])
        ids = np.array([page for page, _ in pages], int)
        return cls(
            name, version, arranged, ids, starts, *(attributes[field].copy() for field in ATTRIBUTES.names or ())
        )

    def with_page(self, page: int, content: bytes, version: int) -> Self:
        """A copy in which one page has other attributes."""
        attributes = np.frombuffer(content, ATTRIBUTES)
        number = int(np.flatnonzero(self.pages == page)[0])
        start, end = self.starts[number : number + 2]
        starts = self.starts + (np.arange(len(self.starts)) > number) * (len(attributes) - (end - start))
        columns = zip((self.points, self.kinds, self.doubts, self.oddness), ATTRIBUTES.names or (), strict=True)
        spliced = (np.concatenate([old[:start], attributes[field], old[end:]]) for old, field in columns)
        return type(self)(self.name, version, self.arranged, self.pages, starts, *spliced)

    def page_numbers(self, places: np.ndarray) -> np.ndarray:
        """For each place among the book's glyphs, that of its page among the book's pages."""
        return np.searchsorted(self.starts, places, "right") - 1

    def located(self, places: np.ndarray) -> list[tuple[int, int]]:
        """For each place in the book, its page's id and its place on that page."""
        numbers = self.page_numbers(places)
        return list(zip(self.pages[numbers].tolist(), (places - self.starts[numbers]).tolist(), strict=True))

    @cached_property
    def tally(self) -> np.ndarray:
        """[C, 4]: each code point, and how many of its glyphs there are, are doubtful, and are unchecked."""
        counts = np.bincount(self.points)
        points = np.flatnonzero(counts)
        doubtful = np.bincount(self.points[self.kinds & DOUBTFUL > 0], minlength=len(counts))
        checked = np.bincount(self.points[self.kinds & CHECKED > 0], minlength=len(counts))
        return np.c_[points, counts[points], doubtful[points], (counts - checked)[points]].astype(np.int32)
