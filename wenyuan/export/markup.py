"""What the XML exporters share. They write text directly, because a tree of 3,000 nodes a page is too slow."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from html import escape
from importlib.metadata import version
from itertools import groupby

from wenyuan.records import Box, Glyph, Line, Page, Region, quarter_turns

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
    x, y, turns = (left + right) // 2, (top + bottom) // 2, quarter_turns(page.skew)
    if page.direction == "vertical":
        ends = [(x, top), (right, y), (x, bottom), (left, y)]
        return [ends[turns], ends[turns - 2]]
    corners = [(left, bottom), (left, top), (right, top), (right, bottom)]
    return [corners[turns], corners[turns - 1]]


def enclosing(glyphs: Iterable[Glyph]) -> Box:
    lefts, tops, rights, bottoms = zip(*(glyph.box for glyph in glyphs), strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def text_of(glyphs: Iterable[Glyph]) -> str:
    return "".join(glyph.char for glyph in glyphs)


def mean_confidence(glyphs: Sequence[Glyph]) -> float:
    return sum(glyph.confidence for glyph in glyphs) / len(glyphs)


def blocks(page: Page) -> list[tuple[Region, list[Line]]]:
    """Runs of lines of one region, in reading order."""
    return [(region, list(lines)) for region, lines in groupby(page.lines, key=lambda line: line.region)]


def words(line: Line) -> list[list[Glyph]]:
    """Chinese has no spaces, so a *word* is a straight run of glyphs: body text, or one half of a note."""
    return [list(glyphs) for _, glyphs in groupby(line.glyphs, key=lambda glyph: glyph.note)]


def alternatives(glyph: Glyph) -> list[tuple[str, float]]:
    """The other candidates that are worth showing."""
    return [(char, chance) for char, chance in glyph.candidates if char != glyph.char and chance >= 0.001]
