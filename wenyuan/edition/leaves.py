"""Juan, leaf and side, or the printed number: how each page of a book is cited."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wenyuan.edition.juan import Juan, juan_number
from wenyuan.edition.page_numbers import checked_numbers, written_like
from wenyuan.edition.record import Record
from wenyuan.edition.sheets import Sheet
from wenyuan.records.naming import number_of

_LEAF = re.compile(r"(.*?)\s*(\d+)\s*([abrv上下]?)(?:\s*[-–]\s*(\d*)([abrv上下]))?", re.IGNORECASE)
_PAGE = re.compile(r"()([〇一二三四五六七八九]+)()()()")
_SIDES = {"a": "ab", "b": "ab", "r": "rv", "v": "rv", "上": "上下", "下": "上下"}
_KANRIPO_LABEL = re.compile(r"(?:(.*)_)?(\d+)-(\d+[a-z]?)")
# A scan that is this much wider than it is high shows two sides.
_SPREAD_ASPECT = 1.15
# A juan whose title is among the first so many lines of a page begins on a leaf of its own.
_HEAD_LINES = 3
# An editor's label for a page that has none. Later pages have none either.
NO_LABEL = "-"


class Leaf(NamedTuple):
    juan: str = ""
    side: str = ""  # such as 24a, or 24b–25a for a spread
    is_inferred: bool = False
    mark: str = ""  # the e-text's own, such as KR1h0006_WYG_001-18b
    is_page: bool = False  # whether `side` is a number that runs through the book, and so needs no juan

    def __str__(self) -> str:
        if self.is_page:
            return self.side
        return f"{self.juan}-{self.side}" if self.mark and self.juan else f"{self.juan} {self.side}".strip()

    @property
    def cited(self) -> str:
        """A label that the book itself was not given stands in brackets."""
        return f"[{self}]" if self.is_inferred else str(self)

    @property
    def cited_juan(self) -> str:
        return f"[{self.juan}]" if self.is_inferred and self.juan and not self.is_page else self.juan


def label_pages(
    sheets: Mapping[str, Sheet], juan: Sequence[Juan], record: Record, marks: Mapping[str, str]
) -> dict[str, Leaf]:
    """By the names of the pages. docs/editions.md gives the order in which the sources count."""
    names = list(sheets)
    spreads = [each.aspect > _SPREAD_ASPECT if record.spreads is None else record.spreads for each in sheets.values()]
    labels = [sheets[name].label or record.leaves.get(name, "") for name in names]
    inferred = _inferred(juan, spreads)
    own = _given(labels, spreads, juan, inferred)
    printed = checked_numbers([sheet.numbers for sheet in sheets.values()])
    leaves = {}
    bookmark = ""
    for name, counted, number, guessed in zip(names, own, printed, inferred, strict=True):
        bookmark = record.bookmarks.get(name, bookmark)
        if counted is not None:
            leaves[name] = counted
        elif name in marks:
            leaves[name] = _from_mark(marks[name])
        elif number:
            leaves[name] = Leaf(bookmark or guessed.juan, number.text, number.is_inferred, is_page=True)
        elif name in record.labels or bookmark:
            given = _parsed(record.labels.get(name, ""))
            leaves[name] = given._replace(juan=given.juan or bookmark)
        else:
            leaves[name] = guessed
    return leaves


def _inferred(juan: Sequence[Juan], spreads: Sequence[bool]) -> list[Leaf]:
    leaves = [Leaf()] * len(spreads)
    for name, opening, last_page in juan:
        pages = slice(opening.page, last_page + 1)
        first = Leaf(name, "1a" if opening.title.line < _HEAD_LINES else "")
        leaves[pages] = [leaf._replace(is_inferred=True) for leaf in _counted(first, spreads[pages])]
    return leaves


def _given(
    labels: Sequence[str], spreads: Sequence[bool], juan: Sequence[Juan], inferred: Sequence[Leaf]
) -> list[Leaf | None]:
    """Pages count on from a label, up to the next one or to the title of another juan."""
    leaves: list[Leaf | None] = [None] * len(labels)
    starts = [page for page, label in enumerate(labels) if label]
    for start, end in zip(starts, [*starts[1:], len(labels)], strict=False):
        first = Leaf() if labels[start] == NO_LABEL else _parsed(labels[start])
        before = leaves[start - 1] if start else None
        if not first.juan and first.side.endswith(tuple(_SIDES)):
            first = first._replace(juan=(before and before.juan) or inferred[start].juan)
        if first.juan or not first.side:
            others = (each for each in juan if juan_number(each.name) != juan_number(first.juan) or not first.juan)
            end = min([end, *(each.opening.page for each in others if each.opening.page > start)])
        leaves[start:end] = _counted(first, spreads[start:end])
    return leaves


def _parsed(label: str) -> Leaf:
    leaf = _LEAF.fullmatch(label)
    # The number in 卷2 is no leaf's.
    if leaf is None or (leaf[1].endswith(("卷", "第")) and not leaf[3]):
        return Leaf(label) if "卷" in label else Leaf("", label)
    return Leaf(leaf[1], label[leaf.start(2) :]) if leaf[1][-1:] != "." else Leaf("", label)


def _from_mark(mark: str) -> Leaf:
    parts = _KANRIPO_LABEL.fullmatch(mark)
    return Leaf(parts[2], parts[3], mark=mark) if parts else Leaf("", mark, mark=mark)


def _counted(first: Leaf, spreads: Sequence[bool]) -> list[Leaf]:
    """The leaves of some pages, counted on from that of the first."""
    parts = _LEAF.fullmatch(first.side) or _PAGE.fullmatch(first.side)
    if not parts or parts[1]:
        return [first, *[Leaf(first.juan)] * (len(spreads) - 1)]
    sides = _SIDES.get(parts[3].lower(), "")
    if not sides:
        numbers = range(number_of(parts[2]), number_of(parts[2]) + len(spreads))
        return [Leaf(first.juan, written_like(parts[2], number)) for number in numbers]
    leaves = []
    half_leaves = 2 * int(parts[2]) + sides.index(parts[3].lower())
    for is_spread in (spreads[0] or bool(parts[5]), *spreads[1:]):
        shown = range(half_leaves, half_leaves + 1 + is_spread)
        leaves.append(Leaf(first.juan, "–".join(f"{each // 2}{sides[each % 2]}" for each in shown)))
        half_leaves = shown.stop
    return leaves
