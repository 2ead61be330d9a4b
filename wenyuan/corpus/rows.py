"""Which of a table's columns are the text, the label, the id and the date."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from wenyuan.corpus.cleaning import clean, without_controls
from wenyuan.corpus.dates import date_of
from wenyuan.corpus.documents import Document, Layout
from wenyuan.records.errors import InputError
from wenyuan.records.han import HAN

# The column by which a sheet from `corpus export --doubtful` names the documents that it labels.
SHEET_KEY = "wenyuan_document"
BAD_BYTES = "it has bytes that are not valid in the file's encoding"
_TITLE = r"\w*title|\w{0,2}(标题|標題)"
# For each role, patterns of names: the likeliest first.
_USUAL_NAMES = {
    "text": (
        "text",
        "content",
        "body",
        "article",
        "正文",
        "内容",
        "內容",
        "文本",
        r"\w+_(text|content|body)|\w{1,4}(正文|内容|內容)",
        _TITLE,
    ),
    "label": ("label", "category", "class", "类别", "類別", "分类", "分類", "标签", "標籤"),
    "id": ("id", "编号", "編號", "docno"),
    "date": (r"(\w+_|pub)?(date|time)|published(_at)?|created(_at)?|\w{0,2}(日期|时间|時間)",),
}


class Columns(NamedTuple):
    text: str
    label: str | None
    id: str | None
    date: str | None


@lru_cache(maxsize=64)
def find_columns(names: tuple[str, ...], layout: Layout) -> Columns:
    found: list[str | None] = []
    for role, chosen in zip(
        Columns._fields, (layout.text_column, layout.label_column, layout.id_column, layout.date_column), strict=True
    ):
        named = _named(names, role, chosen)
        if not named and (chosen or role == "text"):
            listed = ", ".join(repr(each[:20]) for each in names[:12])
            raise InputError(
                f"no column is named {chosen or role!r} (there are {listed}): choose one with --{role}-column"
            )
        if role != "date" and len(named) > len({each.strip().casefold() for each in named}):
            raise InputError(f"two columns are named {named[0].strip()!r}: rename one")
        found.append(named[0] if named else None)
    return Columns(str(found[0]), *found[1:])


def names_text(row: Sequence[str], layout: Layout) -> bool:
    """Whether a row could be the header."""
    return bool(_named(row, "text", layout.text_column))


def names_columns(row: Sequence[str], layout: Layout) -> bool:
    """Whether a row must be the header, even if it names no text."""
    others = sum(bool(_named(row, role, None)) for role in ("label", "id", "date"))
    return len(row) > 1 and (names_text(row, layout) or others > 0)


def check_text_column(rows: Sequence[Mapping[str, Any]], columns: Columns, layout: Layout) -> None:
    """A title stands for the text only where no other column looks more like it."""
    if layout.text_column or not re.fullmatch(_TITLE, columns.text.strip().casefold()):
        return
    lengths = {name: sum(len(re.findall(f"[{HAN}]", str(row.get(name)))) for row in rows) for name in rows[0]}
    longest = max(lengths, key=lambda name: lengths[name])
    if lengths[longest] > lengths[columns.text]:
        raise InputError(f"its text may be {columns.text!r} or {longest!r}: choose one with --text-column")


def row_document(row: Mapping[str, Any], number: int, source: str, layout: Layout) -> Document:
    columns = find_columns(tuple(row), layout)
    text, label, own_id, date = (row[name] if name is not None else None for name in columns)
    own_id = own_id.strip() if isinstance(own_id, str) else own_id
    has_id = own_id not in (None, "")
    identity = (own_id if isinstance(own_id, str | int) else str(own_id)) if has_id else number
    if isinstance(text, list | dict) or isinstance(label, list | dict):
        return Document(identity, "", None, source, "its text or label is a list or an object, not one value")
    if text in (None, "") and not layout.text_column:
        text = next((row[name] for name in row if re.fullmatch(_TITLE, name.strip().casefold())), None)
    extra = {name: value for name, value in row.items() if name and name not in columns[:3] and value not in (None, "")}
    text = "" if text is None else clean(str(text))
    day = date and date_of(date, layout.date_order)
    return Document(
        identity, text, label_of(label) or layout.label, source, None, day or None, extra or None, None, has_id
    )


def label_of(value: Any) -> str:
    if isinstance(value, float):
        value = None if math.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None else without_controls(str(value)).strip()


def has_bad_bytes(text: str) -> bool:
    return re.search("[\udc80-\udcff]", text) is not None


def _named(names: Sequence[str], role: str, chosen: str | None) -> list[str]:
    for pattern in [re.escape(chosen.casefold())] if chosen else _USUAL_NAMES[role]:
        if found := [name for name in names if re.fullmatch(pattern, name.strip().casefold())]:
            return found
    return []
