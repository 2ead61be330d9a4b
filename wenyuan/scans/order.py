"""The order in which a person would put page names."""

import re
import unicodedata

_DIGITS = {name: value for value, names in enumerate(("〇零", *"一二三四五六七八九")) for name in names}
_UNITS = {"十": 10, "廿": 20, "卅": 30, "百": 100, "千": 1000}
_NUMBER = re.compile(f"(\\d+|[{''.join(_DIGITS)}{''.join(_UNITS)}]+)")
# 卷上, 卷中 and 卷下 do not stand in that order in Unicode.
_PARTS = str.maketrans("上中下", "\ue000\ue001\ue002")


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts `p2` before `p10` and `卷九` before `卷十一`, whatever their case."""
    parts = _NUMBER.split(unicodedata.normalize("NFKC", name).casefold())
    return [_value(part) if index % 2 else part.translate(_PARTS) for index, part in enumerate(parts)], name


def _value(number: str) -> int:
    if number.isdecimal():
        return int(number)
    total, pending = 0, 0
    for numeral in number:
        if numeral in _UNITS:
            total, pending = total + (pending or 1) * _UNITS[numeral], 0
        else:
            pending = pending * 10 + _DIGITS[numeral]
    return total + pending
