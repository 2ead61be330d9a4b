"""What the structure of a whole book needs to know of each page: its titles of juan, and its printed numbers."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from wenyuan.language.variants import fold_for_search
from wenyuan.records.page import REGION_OF_KIND, Beginning, BlockKind, quarter_turns

NUMERAL = "[〇零一二三四五六七八九十廿卅百千]+"
WIDE_GAP = "\u3000"
# A juan's title ends its line, but for the name of a chapter, or for what a wide gap sets off.
_TITLE = re.compile(
    fold_for_search(f"(.{{0,14}}?)卷之?第?({NUMERAL}[上中下]?|[上中下])(終|之{NUMERAL}|.{{0,8}}第{NUMERAL})?")
)
_CONTENTS = re.compile(fold_for_search("(.{0,14}(?:目錄|總目|目次))(終)?"))
_PAGE_NUMBER = re.compile(r"\W*(?:第\s*)?([0-9]{1,4}|[〇一二三四五六七八九十百]{1,5})\s*[頁页]?\W*")
# A line that cites a juan is no title.
_PROSE = re.compile(fold_for_search("[，。；,;]|[見詳在于]第?卷|[也矣曰]"))
_LONGEST_TITLE = 30


class Row(NamedTuple):
    """A line of a page."""

    text: str  # without its notes, and with WIDE_GAP at each
    length: int  # in glyphs, with those of notes
    kind: BlockKind
    begins: Beginning | None  # by an editor's decision


class Title(NamedTuple):
    """A line that names a juan, or that opens or ends a list of contents."""

    line: int  # among those of the body
    place: int  # the glyphs of the body before it
    juan: str  # such as 卷二; "" for a list of contents
    work: str  # what stands before that, folded
    closes: bool = False  # whether it says 終
    is_given: bool = False  # by an editor


class Sheet(NamedTuple):
    aspect: float = 0.0  # its width for its height, when upright; 0 if its lines are horizontal
    titles: Sequence[Title] = ()
    lines: int = 0
    glyphs: int = 0
    numbers: Sequence[str] = ()  # its page numbers as they are printed
    label: str = ""  # an editor's

    @classmethod
    def of(cls, rows: Sequence[Row], aspect: float, label: str) -> Self:
        body = [row for row in rows if REGION_OF_KIND[row.kind] == "body"]
        titles = []
        glyphs = 0
        for number, row in enumerate(body):
            if title := _title(row, number, glyphs):
                titles.append(title)
            glyphs += row.length
        printed = (unicodedata.normalize("NFKC", row.text) for row in rows if row.kind == "page number")
        numbers = [found[1] for text in printed if (found := _PAGE_NUMBER.fullmatch(text))]
        return cls(aspect, titles, len(body), glyphs, numbers, label)

    @classmethod
    def from_fields(cls, fields: Sequence[Any]) -> Self:
        sheet = cls(*fields)
        return sheet._replace(titles=[Title(*each) for each in sheet.titles])


def aspect_of(width: int, height: int, is_vertical: bool, skew: float) -> float:
    if not (width and height and is_vertical):
        return 0.0
    return height / width if quarter_turns(skew) % 2 else width / height


def _title(row: Row, line: int, place: int) -> Title | None:
    if row.begins not in (None, "juan") or (row.begins is None and len(row.text) > _LONGEST_TITLE):
        return None
    whole = row.text.replace(WIDE_GAP, "")
    if not row.begins and _PROSE.search(fold_for_search(whole)):
        return None
    for text in (whole, row.text.partition(WIDE_GAP)[0]):
        if found := _TITLE.fullmatch(fold_for_search(text)):
            closes = found[3] == "终" and not row.begins
            part = text[found.start(3) : found.end(3)] if (found[3] or "").startswith("之") else ""
            juan = f"卷{text[found.start(2) : found.end(2)]}{part}"
            return Title(line, place, juan, found[1], closes, is_given=bool(row.begins))
    if row.begins:
        return Title(line, place, whole[:_LONGEST_TITLE] or "卷", "", is_given=True)
    contents = _CONTENTS.fullmatch(fold_for_search(whole))
    return Title(line, place, "", contents[1], closes=bool(contents[2])) if contents else None
