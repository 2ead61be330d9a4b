"""The structure of a book, decided as a whole: its juan, and where each heading and paragraph begins."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from wenyuan.edition.columns import Measured
from wenyuan.edition.headings import Heading, find_headings
from wenyuan.edition.juan import Juan, find_divisions
from wenyuan.edition.paragraphs import BookLine, find_stretches
from wenyuan.records.page import Beginning

# An *entry* is a line of a list of contents, or a title that opens nothing.
PassageKind = Literal["juan", "heading", "paragraph", "entry", "caption", "footnote", "table", "gap"]


class Start(NamedTuple):
    kind: PassageKind = "paragraph"
    level: int = 0  # of a heading, from 1


class Structure(NamedTuple):
    juan: list[Juan]
    starts: dict[int, dict[int, Start]]  # by the number of a page, and then by the place among its body's glyphs


def find_structure(pages: Sequence[Measured]) -> Structure:
    """Before an editor's decisions on headings and paragraphs."""
    divisions = find_divisions([page.sheet for page in pages])
    openings = {each.opening.line for each in divisions.juan}
    titles = openings | divisions.list_headings | set(_title_lines(pages))
    alone = titles | divisions.listed
    stretches = list(find_stretches(pages, alone))
    headings = find_headings([own for own in stretches if own[0].number not in alone])
    headings |= dict.fromkeys(divisions.list_headings, Heading(1))
    starts = defaultdict[int, dict[int, Start]](dict)
    for line, *_ in stretches:
        own = starts[line.page]
        place = line.column.place
        if line.number in openings:
            own[place] = Start("juan")
        elif heading := headings.get(line.number):
            own[place] = Start("heading", heading.level)
            if heading.length:
                own[place + heading.length] = Start()
        elif line.number in alone and line.column.kind in ("text", "heading"):
            own[place] = Start("entry")
        else:
            own[place] = _plain_start(line)
    return Structure(divisions.juan, starts)


def edited_start(begins: Beginning) -> Start | None:
    if begins.startswith("heading"):
        return Start("heading", int(begins[-1]))
    return None if begins == "nothing" else Start("juan" if begins == "juan" else "paragraph")


def _title_lines(pages: Sequence[Measured]) -> list[int]:
    """Counted through the book. A full line only happens to end as a title does."""
    lines = []
    count = 0
    for page in pages:
        lines += [count + title.line for title in page.sheet.titles if page.columns[title.line].foot > 1]
        count += page.sheet.lines
    return lines


def _plain_start(line: BookLine) -> Start:
    kind = line.column.kind
    return Start(kind) if kind == "table" or kind == "caption" or kind == "footnote" else Start()
