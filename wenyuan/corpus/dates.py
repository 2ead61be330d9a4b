"""Dates as people and programs write them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Any

from wenyuan.corpus.documents import DateOrder
from wenyuan.records.errors import InputError
from wenyuan.records.naming import number_of

_NUMBER = "[\\d〇零一二三四五六七八九十廿卅]"
_YEAR_FIRST = re.compile(
    rf"({_NUMBER}{{4}})(?:\s*[-/.年]\s*({_NUMBER}{{1,2}})(?:\s*[-/.月]\s*({_NUMBER}{{1,3}}))?|(\d\d)(\d\d)(?:T?\d{{6}})?(?!\d)|年?$)"
)
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])\s?(\d{1,2})\2\s?(\d{4}|\d\d)(?!\d)")
_MONTH_AND_YEAR = re.compile(r"(\d{1,2})[-/.](\d{4})")
_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_MONTH_NAME = re.compile(f"(?<![a-z])({'|'.join(_MONTHS)})[a-z]*", re.IGNORECASE)
_EXCEL_ORIGIN = date(1899, 12, 30)


def date_of(value: Any, order: DateOrder | None = None) -> str | None:
    """As 2024-03-09, 2024-03 or 2024: the day where it was written, whatever that was in Greenwich."""
    text = unicodedata.normalize("NFKC", str(value)).strip().removesuffix(".0") if value else ""
    parts = _parts(text, order)
    try:
        return date(*(*parts, 1, 1)[:3]).isoformat()[: 1 + 3 * len(parts)] if parts else None
    except ValueError:
        return None


def order_of(values: Iterable[Any]) -> DateOrder | None:
    """That which some date of a column shows. Raises an InputError if it matters, and none does."""
    ambiguous = None
    for found in filter(None, (_YEAR_LAST.match(str(value).strip()) for value in values)):
        first, second = int(found[1]), int(found[3])
        if first > 12 or second > 12:
            return "day-first" if first > 12 else "month-first"
        if first != second and found[2] != ".":
            ambiguous = ambiguous or found[0]
    if ambiguous:
        raise InputError(f"its dates, such as {ambiguous}, can be read in two ways: give --date-order")
    return None


def ends_with_year(value: Any) -> bool:
    return _YEAR_LAST.match(str(value).strip()) is not None


def _parts(text: str, order: DateOrder | None) -> tuple[int, ...]:
    """The year, and the month and day if it has them."""
    if re.fullmatch(r"[1-7]\d{4}(\.\d+)?", text):
        return (_EXCEL_ORIGIN + timedelta(int(float(text)))).timetuple()[:3]
    if re.fullmatch(r"1\d{9}(\d{3}|\.\d+)?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC).timetuple()[:3]
    if found := _YEAR_FIRST.match(text):
        return tuple(
            number_of(part) if part.isdecimal() or not re.search(r"\d", part) else 0 for part in found.groups() if part
        )
    if found := _YEAR_LAST.match(text):
        first, second = int(found[1]), int(found[3])
        # Dots are written only where the day comes first.
        order = order or ("day-first" if found[2] == "." or first > 12 or first == second else None)
        order = order or ("month-first" if second > 12 else None)
        return (_year(found[4]), *((second, first) if order == "day-first" else (first, second))) if order else ()
    if found := _MONTH_AND_YEAR.fullmatch(text):
        return int(found[2]), int(found[1])
    return _with_month_name(text)


def _with_month_name(text: str) -> tuple[int, ...]:
    month = _MONTH_NAME.search(text)
    numbers = re.findall(r"\d+", re.sub(r"\d+:\d+(:\d+)?(\s*[-+]\d\d:?\d\d)?", "", text))
    if not month or not 0 < len(numbers) <= 2 or (len(numbers) == 1 and len(numbers[0]) != 4):
        return ()
    *day, year = sorted(numbers, key=lambda number: len(number) == 4)
    return _year(year), 1 + _MONTHS.index(month[1].lower()), *map(int, day)


def _year(digits: str) -> int:
    return int(digits) if len(digits) > 2 else datetime.strptime(digits.zfill(2), "%y").year
