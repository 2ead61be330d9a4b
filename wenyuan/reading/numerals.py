"""What Han numerals show once they have been read: that a running head is a page number, and that a ring is a zero."""

import re

import numpy as np

from wenyuan.layout.lines import Lines
from wenyuan.records.page import BLOCK_KINDS

_NUMERALS = "〇○零一二三四五六七八九十百千"
# A number may have a misread glyph.
_LEAST_SHARE = 0.7
_ZEROS = re.compile("(?<=[一二三四五六七八九十])[〇○]+|[〇○]+(?=[一二三四五六七八九年])")


def with_page_numbers(lines: Lines, characters: np.ndarray, is_sign: np.ndarray) -> Lines:
    """`characters` [N] are the likeliest for each glyph of the lines that is no sign."""
    kinds = lines.kind.copy()
    for block in np.unique(lines.block[kinds == BLOCK_KINDS.index("running head")]):
        own = characters[(lines.block == block) & ~is_sign]
        if len(own) and np.mean([each in _NUMERALS for each in own]) > _LEAST_SHARE:
            kinds[lines.block == block] = BLOCK_KINDS.index("page number")
    return lines._replace(kind=kinds)


def with_circles(given: np.ndarray, characters: np.ndarray) -> np.ndarray:
    """The code points [N] of the signs, with a circle for each ring that is in no number."""
    text = "".join(chr(point) if point else each[0] for point, each in zip(given.tolist(), characters, strict=True))
    is_circle = given == ord("〇")
    for zeros in _ZEROS.finditer(text):
        is_circle[zeros.start() : zeros.end()] = False
    return np.where(is_circle, ord("○"), given)
