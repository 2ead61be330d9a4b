"""Which short lines are headings, and at what level. A heading is like the other headings of its book."""

import re
from collections.abc import Iterable, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from wenyuan.edition.numbering import numbered_headings
from wenyuan.edition.paragraphs import BookLine
from wenyuan.edition.sheets import NUMERAL, WIDE_GAP
from wenyuan.language.variants import fold_for_search

DEEPEST = 3
_LONGEST = 18
_LONGEST_IN_TYPE = 60
_CHAPTER = f"第{NUMERAL}[上中下]?"
_ENDS_AS_TITLE = re.compile(fold_for_search(f"({_CHAPTER}|[序敘跋篇]|目錄|總目|提要|凡例)$"))
# The title of a chapter, and then at most the word that announces its commentary.
_BEFORE_COMMENTARY = re.compile(fold_for_search(f"(.{{1,12}}{_CHAPTER})[註注疏]?"))
_NO_HEADING = re.compile(f".|{NUMERAL}|[\\W\\d]*|.*[。，；：,;:].*[。，；：,;]|.*[：:].+{WIDE_GAP}.+|.*[。，；：,;:]")
# Type that is so much larger than other type is of another size. Indents differ by so many glyphs.
_LARGER = 1.12
_OTHER_INDENT = 0.5
# In a book with fewer possible headings than this, none needs another like it.
_FEW = 5


class Heading(NamedTuple):
    level: int
    length: int | None = None  # in glyphs, if text follows it in its line


class _Style(NamedTuple):
    """What ranks a heading. The least comes first."""

    size: int
    indent: int
    numbering: int = 0


class _Candidate(NamedTuple):
    line: BookLine
    is_sure: bool
    length: int | None = None


def find_headings(stretches: Sequence[Sequence[BookLine]]) -> dict[int, Heading]:
    """By the number of the first line of each stretch that is one, or that begins with one."""
    text_sizes = [line.column.size for own in stretches for line in own if line.column.kind == "text"]
    text_size = median(text_sizes) if text_sizes else 1.0
    numbered = numbered_headings(stretches)
    found = (_Candidate(own[0], True) if own[0].number in numbered else _candidate(own, text_size) for own in stretches)
    candidates = list(filter(None, found))
    styles = _styles([each.line for each in candidates], numbered, text_size)
    margins = [line.column.head for own in stretches if not own[0].is_typeset for line in own[1:2]]

    def is_like_others(candidate: _Candidate, style: _Style) -> bool:
        """A short paragraph stands where longer ones do."""
        indent = 0 if candidate.line.is_typeset else candidate.line.column.head
        paragraphs = sum(abs(margin - indent) < _OTHER_INDENT for margin in margins) if indent > 1 else 0
        return paragraphs <= styles.count(style) and (len(candidates) < _FEW or styles.count(style) > 1)

    kept = [
        (candidate, style)
        for candidate, style in zip(candidates, styles, strict=True)
        if candidate.is_sure or is_like_others(candidate, style)
    ]
    ranks = sorted({style for _, style in kept})
    return {each.line.number: Heading(min(DEEPEST, 1 + ranks.index(style)), each.length) for each, style in kept}


def _candidate(stretch: Sequence[BookLine], text_size: float) -> _Candidate | None:
    line = stretch[0]
    column = line.column
    text = fold_for_search("".join(each.column.row.text for each in stretch))
    if _NO_HEADING.fullmatch(text) or column.kind not in ("text", "heading"):
        return None
    if column.kind == "heading":
        is_large = column.size > _LARGER**2 * text_size
        return _Candidate(line, is_large) if len(text) <= _LONGEST_IN_TYPE else None
    if line.is_typeset or column.is_low:
        return None
    if column.ends_in_note and len(stretch) > 1:
        chapter = _BEFORE_COMMENTARY.fullmatch(fold_for_search(column.row.text))
        return _Candidate(line, True, len(chapter[1])) if chapter and not column.begins_in_note else None
    if len(stretch) > 1 or not line.is_short or len(text) > _LONGEST:
        return None
    is_titled = bool(_ENDS_AS_TITLE.search(text))
    return _Candidate(line, is_titled) if is_titled or column.indent > 1 or WIDE_GAP in text else None


def _styles(lines: Sequence[BookLine], numbered: Mapping[int, int], text_size: float) -> list[_Style]:
    """By the size of the type, and else by the indent. Headings that are numbered alike rank as the largest of them."""
    sizes = [-line.column.size / text_size if line.is_typeset else -1.0 for line in lines]
    indents = [0.0 if line.is_typeset else line.column.head for line in lines]
    styles = list(map(_Style, _classes(sizes, _LARGER - 1), _classes(indents, _OTHER_INDENT)))
    ways = [numbered.get(line.number) for line in lines]
    largest = {way: min(style for style, own in zip(styles, ways, strict=True) if own == way) for way in set(ways)}
    return [
        style if way is None else largest[way]._replace(numbering=way) for style, way in zip(styles, ways, strict=True)
    ]


def _classes(values: Iterable[float], apart: float) -> list[int]:
    """A number for each value, which rises wherever the values leave a gap."""
    values = list(values)
    ordered = sorted(values)
    edges = [second for first, second in zip(ordered, ordered[1:], strict=False) if second - first > apart]
    return [sum(value >= edge for edge in edges) for value in values]
