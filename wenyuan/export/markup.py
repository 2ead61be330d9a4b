"""What the XML exporters share. They write text directly, because a tree of 3,000 nodes a page is too slow."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from html import escape
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

from wenyuan.records import Box, Glyph, Line, Page, Region
from wenyuan.scans.scan import Scan

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@cache
def software_version() -> str:
    return version("wenyuan")


@lru_cache(maxsize=1 << 15)
def xml(text: str) -> str:
    """Text for an element or an attribute."""
    return escape(_NOT_XML.sub("\ufffd", text))


def image_name(scan: Scan) -> str:
    return (scan.member or Path(scan.source).name) + (f"#page={scan.frame}" if scan.frame else "")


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
