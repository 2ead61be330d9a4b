"""Which of a table's columns are the text, the label, the id and the date."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from wenyuan.corpus.documents import Document, Layout, clean, without_controls
from wenyuan.records.errors import InputError

BAD_BYTES = "it has bytes that are not valid in the file's encoding"
_TITLE = r"\w*title|\w{0,2}(标题|標題)"
# For each role, patterns of names: the likeliest first.
_USUAL_NAMES = {
    "text": (
        "text",
        "content",
        "body",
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
_DATE = re.compile(r"(\d{4})(?:[-/.年]\s*(\d{1,2})(?:[-/.月]\s*(\d{1,2}))?|(\d\d)(\d\d)(?!\d)|年?$)")


class Columns(NamedTuple):
    text: str
    label: str | None
    id: str | None
    date: str | None


@lru_cache(maxsize=64)
def find_columns(names: tuple[str, ...], layout: Layout) -> Columns:
    found: list[str | None] = []
    for role, chosen in zip(
        Columns._fields, (layout.text_column, layout.label_column, layout.id_column, None), strict=True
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


def row_document(row: Mapping[str, Any], number: int, path: Path, layout: Layout) -> Document:
    columns = find_columns(tuple(row), layout)
    text, label, own_id, date = (row[name] if name is not None else None for name in columns)
    own_id = own_id.strip() if isinstance(own_id, str) else own_id
    identity = number if own_id in (None, "") else own_id if isinstance(own_id, str | int) else str(own_id)
    if isinstance(text, list | dict) or isinstance(label, list | dict):
        return Document(identity, "", None, str(path), "its text or label is a list or an object, not one value")
    if text in (None, "") and not layout.text_column:
        text = next((row[name] for name in row if re.fullmatch(_TITLE, name.strip().casefold())), None)
    extra = {name: value for name, value in row.items() if name and name not in columns[:3] and value not in (None, "")}
    text = "" if text is None else clean(str(text))
    return Document(identity, text, label_of(label) or layout.label, str(path), None, date_of(date), extra or None)


def label_of(value: Any) -> str:
    if isinstance(value, float):
        value = None if value != value else f"{value:g}"
    return "" if value is None else without_controls(str(value)).strip()


def date_of(value: Any) -> str | None:
    """As 2024-03-09, 2024-03 or 2024."""
    match = _DATE.match(str(value).strip()) if value else None
    return "-".join(part.zfill(2) for part in match.groups() if part) if match else None


def has_bad_bytes(text: str) -> bool:
    return re.search("[\udc80-\udcff]", text) is not None


def _named(names: Sequence[str], role: str, chosen: str | None) -> list[str]:
    for pattern in [re.escape(chosen.casefold())] if chosen else _USUAL_NAMES[role]:
        if found := [name for name in names if re.fullmatch(pattern, name.strip().casefold())]:
            return found
    return []
