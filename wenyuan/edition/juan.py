"""Which of a book's titles open a juan. They rise in order, and a list of contents opens none."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from wenyuan.edition.sheets import NUMERAL, Sheet, Title
from wenyuan.records.naming import number_of

# A list of contents names its first juan within so many lines of its heading.
_LEAD_LINES = 4
# Titles stand in a list if fewer glyphs than this follow each.
_EMPTIEST = 20
# The same, for titles that do not name their work.
_EMPTIEST_UNNAMED = 150
# So do titles that come again later, each with so many times as much text.
_FULLER = 4
_PARTS = "上中下"


class Placed(NamedTuple):
    page: int  # its number among the sheets
    title: Title
    line: int  # counted through the book, as are its glyphs
    place: int

    @property
    def rank(self) -> tuple[int, ...]:
        """卷三上 comes before 卷三下, and 卷上 before 卷中."""
        numbers = [number_of(each) for each in re.findall(rf"\d+|{NUMERAL}", self.title.juan)]
        return (*numbers, *(1 + _PARTS.index(each) for each in self.title.juan if each in _PARTS))


class Juan(NamedTuple):
    name: str
    opening: Placed
    last_page: int  # the last that is known to be in it


class Divisions(NamedTuple):
    juan: list[Juan]
    # Lines, counted through the book: those of its lists of contents, and the headings of those.
    listed: set[int]
    list_headings: set[int]


def juan_number(juan: str) -> int | None:
    number = re.search(rf"\d+|{NUMERAL}", juan)
    return number_of(number[0]) if number else None


def find_divisions(sheets: Sequence[Sheet]) -> Divisions:
    lines = [0, *accumulate(sheet.lines for sheet in sheets)]
    glyphs = [0, *accumulate(sheet.glyphs for sheet in sheets)]
    titles = [
        Placed(page, title, lines[page] + title.line, glyphs[page] + title.place)
        for page, sheet in enumerate(sheets)
        for title in sheet.titles
    ]
    runs = _rising_runs([each for each in titles if each.title.juan and not each.title.is_given])
    listed = [run for number, run in enumerate(runs) if _is_list(run, runs[number + 1 :], titles)]
    passed_over = {each for run in listed for each in run}
    named = [each for each in titles if each.title.juan and each not in passed_over]
    openings = _in_order(_openings(named, lines[-1]))
    juan = [
        Juan(opening.title.juan, opening, _last_page(opening, following, named, len(sheets)))
        for opening, following in zip(openings, [*openings[1:], None], strict=False)
    ]
    headings = {heading.line for run in listed if (heading := _heading_of(run, titles))}
    return Divisions(juan, {line for run in listed for line in _extent(run, titles, lines)}, headings)


def _is_same_work(first: Placed, second: Placed) -> bool:
    """But for a misreading or two."""
    return Levenshtein.normalized_similarity(first.title.work, second.title.work) > 0.6


def _rising_runs(titles: Sequence[Placed]) -> list[list[Placed]]:
    runs = list[list[Placed]]()
    for title in titles:
        if runs and title.rank >= runs[-1][-1].rank and _is_same_work(title, runs[-1][-1]):
            runs[-1].append(title)
        else:
            runs.append([title])
    return runs


def _usual_length(run: Sequence[Placed]) -> float | None:
    """Of the text from one juan's first title to the next one's."""
    firsts = list({each.rank: each for each in reversed(run)}.values())[::-1]
    return median(second.place - first.place for first, second in pairwise(firsts)) if len(firsts) > 1 else None


def _is_list(run: Sequence[Placed], later: Sequence[Sequence[Placed]], titles: Sequence[Placed]) -> bool:
    first = run[0]
    if _heading_of(run, titles) and (len(run) > 1 or not first.title.work):
        return True
    if (length := _usual_length(run)) is None:
        return False
    # The last title of one juan and the first of the next stand close, and are no list.
    if length < (_EMPTIEST if first.title.work else _EMPTIEST_UNNAMED):
        return len(run) > 2 and not first.title.closes and len({each.rank for each in run}) == len(run)
    repeats = (each for each in later if each[0].rank == first.rank and each[0].title.work.endswith(first.title.work))
    return any((_usual_length(each) or 0) > _FULLER * length for each in repeats)


def _heading_of(run: Sequence[Placed], titles: Sequence[Placed]) -> Placed | None:
    """The heading of a list of contents, if one stands just before the run."""
    before = [each for each in titles if not each.title.juan and 0 < run[0].line - each.line <= _LEAD_LINES]
    is_repeat = before and any(
        not each.title.juan and each.line < before[-1].line and _is_same_work(each, before[-1]) for each in titles
    )
    # A list may end with its heading again, and the first juan may follow at once.
    is_open = before and not before[-1].title.closes and not (is_repeat and run[0].title.work)
    return before[-1] if is_open else None


def _extent(run: Sequence[Placed], titles: Sequence[Placed], lines: Sequence[int]) -> range:
    """Up to the next title, if that follows within a page; else to the end of the page of its last juan."""
    heading = _heading_of(run, titles)
    last = run[-1]
    ends = [each.line for each in titles if each.line > last.line and each.page <= last.page + 1]
    return range(heading.line + 1 if heading else run[0].line, ends[0] if ends else lines[last.page + 1])


def _openings(titles: Sequence[Placed], lines: int) -> list[Placed]:
    """Without those that close a juan: they repeat its title, or have no text after them."""
    openings = list[Placed]()
    for title, following in zip(titles, [*titles[1:], None], strict=False):
        is_repeat = bool(openings) and title.rank == openings[-1].rank and _is_same_work(title, openings[-1])
        is_empty = (
            following.place - title.place < _EMPTIEST + len(title.title.work) if following else title.line + 1 == lines
        )
        if title.title.is_given or not (title.title.closes or is_repeat or is_empty):
            openings.append(title)
    return openings


def _in_order(titles: Sequence[Placed]) -> list[Placed]:
    """The longest chain in which the titles of a work rise, with the fewest gaps. It has all an editor's."""
    scores = list[float]()
    chains = list[list[Placed]]()
    for title in titles:
        own = len(titles) if title.title.is_given else 1
        links = [
            (score + 0.5 * _is_next(chain[-1], title), chain)
            for score, chain in zip(scores, chains, strict=True)
            if _may_follow(chain[-1], title)
        ]
        score, chain = max(links, key=lambda link: link[0], default=(0, []))
        scores.append(score + own)
        chains.append([*chain, title])
    return chains[scores.index(max(scores))] if chains else []


def _may_follow(first: Placed, second: Placed) -> bool:
    if first.title.is_given or second.title.is_given:
        return True
    if set(second.rank) == {1} and second.title.work != first.title.work:
        return True
    return second.rank > first.rank and _is_same_work(first, second)


def _is_next(first: Placed, second: Placed) -> bool:
    if not (first.rank and second.rank) or not re.search(NUMERAL, second.title.juan):
        return True
    return second.rank[0] - first.rank[0] <= 1


def _last_page(opening: Placed, following: Placed | None, titles: Sequence[Placed], pages: int) -> int:
    """If the next juan's title was not found, nobody knows where this one ends."""
    end = following.line if following else float("inf")
    closings = [each for each in titles if opening.line < each.line < end and each.rank == opening.rank]
    if closings:
        return closings[-1].page
    if following is None:
        return pages - 1
    return (
        max(opening.page, following.page - 1)
        if following.title.is_given or _is_next(opening, following)
        else opening.page
    )
