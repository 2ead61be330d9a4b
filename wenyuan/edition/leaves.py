"""Juan, leaf and side: how each page of a book is cited."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wenyuan.edition.record import Record
from wenyuan.language.variants import fold_for_search
from wenyuan.records.naming import number_of

_NUMERAL = "[〇零一二三四五六七八九十廿卅百千]+"
_LEAF = re.compile(r"(.*?)\s*(\d+)\s*([abrv上下]?)(?:\s*[-–]\s*(\d*)([abrv上下]))?", re.IGNORECASE)
_SIDES = {"a": "ab", "b": "ab", "r": "rv", "v": "rv", "上": "上下", "下": "上下"}
_KANRIPO_LABEL = re.compile(r"(?:(.*)_)?(\d+)-(\d+[a-z]?)")
# A juan's title ends its line, but for the name of a chapter.
_TITLE = re.compile(fold_for_search(f".{{0,14}}?卷之?第?({_NUMERAL}[上中下]?|[上中下])(終|.{{0,8}}第{_NUMERAL})?"))
# A scan that is this much wider than it is high shows two sides.
_SPREAD_ASPECT = 1.15


class Leaf(NamedTuple):
    juan: str = ""
    side: str = ""  # such as 24a, or 24b–25a for a spread
    is_inferred: bool = False
    mark: str = ""  # the e-text's own, such as KR1h0006_WYG_001-18b

    def __str__(self) -> str:
        return f"{self.juan}-{self.side}" if self.mark and self.juan else f"{self.juan} {self.side}".strip()

    @property
    def cited(self) -> str:
        """A label that the book itself was not given stands in brackets."""
        return f"[{self}]" if self.is_inferred else str(self)

    @property
    def cited_juan(self) -> str:
        return f"[{self.juan}]" if self.is_inferred and self.juan else self.juan


class Sheet(NamedTuple):
    """What labelling needs to know of a page."""

    name: str
    aspect: float  # its width for its height, when upright; 0 if its lines are horizontal
    opens: str = ""  # the juan whose title it has


def juan_in(line: str) -> str:
    """The juan, such as 卷二, of which a line is the opening title; else nothing."""
    title = _TITLE.fullmatch(fold_for_search(line)) if len(line) < 30 else None
    return f"卷{line[title.start(1) : title.end(1)]}" if title and title[2] != "终" else ""


def opening_juan(lines: Sequence[str]) -> str:
    """The juan that begins on a page. A table of contents names many, and a closing title has no text after it."""
    titles = [juan for line in lines[:-1] if (juan := juan_in(line))]
    return titles[-1] if 0 < len(set(titles)) <= 2 else ""


def juan_number(juan: str) -> int | None:
    number = re.search(rf"\d+|{_NUMERAL}", juan)
    return number_of(number[0]) if number else None


def label_pages(sheets: Sequence[Sheet], record: Record, marks: Mapping[str, str]) -> list[Leaf]:
    """Each page's leaf: by `book.toml`, else by an e-text's `marks`, else by the source, else from the titles."""
    own = _counted(sheets, record, {name: _parsed(label) for name, label in record.leaves.items()})
    inferred = _counted(sheets, record, _openings(sheets))
    leaves, juan = [], ""
    for sheet, counted, guessed in zip(sheets, own, inferred, strict=True):
        juan = record.bookmarks.get(sheet.name, juan)
        if str(counted):
            leaves.append(counted)
        elif sheet.name in marks:
            leaves.append(_from_mark(marks[sheet.name]))
        elif sheet.name in record.labels or juan:
            given = _parsed(record.labels.get(sheet.name, ""))
            leaves.append(given._replace(juan=given.juan or juan))
        else:
            leaves.append(guessed._replace(is_inferred=bool(str(guessed))))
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


def _openings(sheets: Sequence[Sheet]) -> dict[str, Leaf]:
    openings, juan = {}, ""
    for sheet in sheets:
        if sheet.opens not in ("", juan):
            juan = sheet.opens
            openings[sheet.name] = Leaf(juan, "1a")
    return openings


def _counted(sheets: Sequence[Sheet], record: Record, given: Mapping[str, Leaf]) -> list[Leaf]:
    """Pages after one that is labelled count on from it. A label without a juan stays in the last one."""
    leaves, juan, sides, half_leaves = [], "", "", None
    for sheet in sheets:
        is_spread = sheet.aspect > _SPREAD_ASPECT if record.spreads is None else record.spreads
        if leaf := given.get(sheet.name):
            juan, parts = leaf.juan or juan, _LEAF.fullmatch(leaf.side)
            if not parts or parts[1]:
                leaves.append(Leaf(leaf.juan, leaf.side))
                half_leaves = None
                continue
            sides = _SIDES.get(parts[3].lower(), "")
            half_leaves = 2 * int(parts[2]) + (sides.index(parts[3].lower()) if sides else 0)
            is_spread |= bool(parts[5])
        if half_leaves is None:
            leaves.append(Leaf(juan))
            continue
        shown = range(half_leaves, half_leaves + (2 if is_spread or not sides else 1))
        side = "–".join(f"{each // 2}{sides[each % 2]}" for each in shown) if sides else str(half_leaves // 2)
        leaves.append(Leaf(juan, side))
        half_leaves = shown.stop
    return leaves
