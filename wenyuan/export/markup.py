"""What the XML exporters share. They write text directly, because a tree of 3,000 nodes a page is too slow."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from html import escape
from importlib.metadata import version
from itertools import groupby

from wenyuan.records.page import Glyph, Line, Page, enclosing, quarter_turns

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
SCHEMA_INSTANCE = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@cache
def software_version() -> str:
    return version("wenyuan")


@lru_cache(maxsize=1 << 15)
def xml(text: str) -> str:
    """Text for an element or an attribute."""
    return escape(storable(text))


def storable(text: str) -> str:
    """With U+FFFD for each code point that XML cannot hold."""
    return _NOT_XML.sub("\ufffd", text)


def media_type(name: str) -> str:
    return {"jpg": "image/jpeg", "png": "image/png", "xml": "application/alto+xml"}[name.rpartition(".")[2]]


def baseline(line: Line, page: Page) -> list[tuple[int, int]]:
    """From a line's head to its foot: through the middle of a column, or under a horizontal line."""
    left, top, right, bottom = enclosing(line.glyphs)
    x = (left + right) // 2
    y = (top + bottom) // 2
    turns = quarter_turns(page.skew)
    if (line.setting.direction or page.direction) == "vertical":
        ends = [(x, top), (right, y), (x, bottom), (left, y)]
        return [ends[turns], ends[turns - 2]]
    corners = [(left, bottom), (left, top), (right, top), (right, bottom)]
    return [corners[turns], corners[turns - 1]]


def text_of(glyphs: Iterable[Glyph]) -> str:
    return "".join(glyph.char for glyph in glyphs)


def mean_confidence(glyphs: Sequence[Glyph]) -> float:
    return sum(glyph.confidence for glyph in glyphs) / len(glyphs)


def words(line: Line) -> list[list[Glyph]]:
    """A *word* is a straight run of glyphs without a space: body text, or one half of a note."""
    runs = groupby(line.glyphs, key=lambda glyph: (glyph.note, glyph.char == " "))
    return [list(glyphs) for (_, is_space), glyphs in runs if not is_space]


def are_spaced(line: Line) -> list[bool]:
    """Whether a space stands between each of a line's words and the next."""
    runs = [is_space for (_, is_space), _ in groupby(line.glyphs, key=lambda glyph: (glyph.note, glyph.char == " "))]
    return [follows for is_space, follows in zip(runs, [*runs[1:], False], strict=True) if not is_space]


def alternatives(glyph: Glyph) -> list[tuple[str, float]]:
    """The other candidates that are worth showing."""
    return [
        (char, probability) for char, probability in glyph.candidates if char != glyph.char and probability >= 0.001
    ]
