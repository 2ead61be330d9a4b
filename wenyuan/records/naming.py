"""Names: the order in which a person would put them, and finding one that is free."""

import re
import unicodedata
from collections.abc import Iterable

_DIGITS = {name: value for value, names in enumerate(("〇零", *"一二三四五六七八九")) for name in names}
_UNITS = {"十": 10, "廿": 20, "卅": 30, "百": 100, "千": 1000}
_NUMBER = re.compile(f"(\\d+|[{''.join(_DIGITS)}{''.join(_UNITS)}]+)")
# 卷上, 卷中 and 卷下 do not stand in that order in Unicode.
_PARTS = str.maketrans("上中下", "\ue000\ue001\ue002")


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts `p2` before `p10` and `卷九` before `卷十一`, whatever their case."""
    parts = _NUMBER.split(unicodedata.normalize("NFKC", name).casefold())
    return [number_of(part) if index % 2 else part.translate(_PARTS) for index, part in enumerate(parts)], name


def number_of(number: str) -> int:
    """The value of digits, or of Chinese numerals."""
    if number.isdecimal():
        return int(number)
    total = 0
    pending = 0
    for numeral in number:
        if numeral in _UNITS:
            total += (pending or 1) * _UNITS[numeral]
            pending = 0
        else:
            pending = pending * 10 + _DIGITS[numeral]
    return total + pending


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def free_name(wanted: Iterable[str], taken: set[str]) -> str:
    """The first wanted name that is not taken, else the last with a number; it is then added to `taken`.

    Names that differ only in case count as the same, as they do on many disks.
    """
    names = [name if name.strip(".") else "page" for name in wanted]
    number = 1
    while all(name.casefold() in taken for name in names):
        number += 1
        names = [f"{names[-1].removesuffix(f'-{number - 1}') if number > 2 else names[-1]}-{number}"]
    name = next(name for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    return name
