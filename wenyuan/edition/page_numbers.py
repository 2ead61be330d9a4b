"""A modern book's printed page numbers. One counts only if another near it agrees."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from wenyuan.records.naming import number_of

# Two numbers vouch for each other, and for the pages between them, if they are at most so many scans apart.
_REACH = 12
_IN_HAN = str.maketrans("0123456789", "〇一二三四五六七八九")


class PageNumber(NamedTuple):
    text: str
    is_inferred: bool = False


def checked_numbers(printed: Sequence[Sequence[str]]) -> list[PageNumber | None]:
    """From the numbers that were read on each scan. One of facing pages has two."""
    read = {scan: sorted(own, key=number_of) for scan, own in enumerate(printed) if own}
    values = {scan: [number_of(each) for each in own] for scan, own in read.items()}
    pairs = {scan for scan, own in values.items() if own == [own[0], own[0] + 1]}
    step = 2 if 2 * len(pairs) > len(read) else 1
    firsts = {scan: own[0] for scan, own in values.items() if len(own) == step and (step == 1 or scan in pairs)}

    def agree(first: int, second: int) -> bool:
        return firsts[second] - firsts[first] == step * (second - first)

    def is_vouched_for(scan: int) -> bool:
        near = (each for each in range(scan - _REACH, scan + _REACH + 1) if each != scan and each in firsts)
        return scan in pairs or any(agree(scan, each) for each in near)

    sure = list(filter(is_vouched_for, firsts))
    numbers: list[PageNumber | None] = [None] * len(printed)
    for scan in sure:
        numbers[scan] = PageNumber("–".join(read[scan]))
    for first, second in pairwise(sure):
        if agree(first, second) and second - first <= _REACH:
            for scan in range(first + 1, second):
                own = (firsts[first] + step * (scan - first) + side for side in range(step))
                numbers[scan] = PageNumber(
                    "–".join(written_like(read[first][0], each) for each in own), is_inferred=True
                )
    return numbers


def written_like(example: str, number: int) -> str:
    """In Arabic or in Chinese digits, as the example is."""
    return str(number) if example.isdecimal() else str(number).translate(_IN_HAN)
