"""Where a book's passages begin, from the indents and the ends of its lines."""

import re
from collections import deque
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from wenyuan.edition.columns import Column, Measured

# A column that ends this many glyphs above the foot of its tier ends a paragraph.
_SHORT_BY = 1.3
# A page whose longest column has less than this share of the usual length has no full one. It must be so in glyphs
# and in pixels, as notes change the one measure, and another scanner the other.
_FULL_SHARE = 0.8
_REMEMBERED_PAGES = 9
# In type, a paragraph's first line is indented by more than this.
_INDENT = 1.2
_ENDS_SENTENCE = re.compile("[。！？：；.!?:…][」』”’）)》①-⑳\\d\\[\\]]*$")
FOOTNOTE_SIGN = re.compile(r"[①-⑳㊀-㊉⑴-⒇]|[\[〔(（【][\d〇一二三四五六七八九十]{1,3}[\]〕)）】]|[*＊†‡]+")


class BookLine(NamedTuple):
    page: int  # its number among the book's pages
    number: int  # counted through the book
    column: Column
    is_short: bool
    is_typeset: bool


def find_stretches(pages: Iterable[Measured], titles: Container[int]) -> Iterator[list[BookLine]]:
    """The lines of each passage, which may run over pages and past their footnotes. `titles` stand alone."""
    stretch = list[BookLine]()
    footnote = list[BookLine]()
    for line in _lines(pages):
        if line is None:
            yield from filter(None, [stretch])
            stretch = []
        elif line.column.kind == "footnote":
            if footnote and (line.page != footnote[-1].page or FOOTNOTE_SIGN.match(line.column.row.text)):
                yield footnote
                footnote = []
            footnote.append(line)
        elif stretch and not (line.number in titles or stretch[-1].number in titles or _begins(line, stretch)):
            stretch.append(line)
        else:
            yield from filter(None, [stretch])
            stretch = [line]
    yield from filter(None, [stretch, footnote])


def _lines(pages: Iterable[Measured]) -> Iterator[BookLine | None]:
    """None stands for a page that could not be read."""
    lengths = deque[tuple[float, float]](maxlen=_REMEMBERED_PAGES)
    count = 0
    for number, page in enumerate(pages):
        if page.is_gap:
            yield None
        if page.columns:
            lengths.append(page.longest)
        has_no_full_line = len(page.columns) <= 1 or all(page.longest < _FULL_SHARE * np.median(lengths, axis=0))
        for column in page.columns:
            yield BookLine(number, count, column, column.foot > _SHORT_BY or has_no_full_line, page.is_typeset)
            count += 1


def _begins(line: BookLine, stretch: list[BookLine]) -> bool:
    column = line.column
    last = stretch[-1]
    if column.kind != "text" or last.column.kind != "text":
        return column.opens_block or column.kind != last.column.kind
    if line.is_typeset:
        return _begins_in_type(line, stretch)
    if column.is_raised:
        return False
    if last.is_short or column.is_low or last.column.is_low:
        return True
    # A page's indents count from a head of its own.
    if line.page != last.page or (last.column.ends_in_note and column.begins_in_note):
        return False
    # A paragraph's first column may be indented or hang, so only the later ones show its margin.
    if len(stretch) == 1:
        return line.is_short and column.indent > last.column.indent + 2
    return column.indent > max(each.column.indent for each in stretch[1:][-2:]) and not last.column.is_raised


def _begins_in_type(line: BookLine, stretch: list[BookLine]) -> bool:
    """Lines may be ragged, and a paragraph may fill its last one."""
    last = stretch[-1]
    is_ended = bool(_ENDS_SENTENCE.search(last.column.row.text))
    if last.is_short and (is_ended or last.column.foot > 3 * _SHORT_BY or len(stretch) == 1):
        return True
    margin = last.column.head if len(stretch) > 1 and line.page == last.page and not line.column.opens_block else 0
    return line.column.head > margin + _INDENT and (is_ended or last.is_short or len(stretch) > 1)
