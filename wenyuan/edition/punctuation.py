"""Adding punctuation to classical Chinese. No character is ever changed."""

import re
import unicodedata
from collections.abc import Collection, Sequence

import numpy as np

from wenyuan.edition.punctuator import MARKS, shipped_punctuator
from wenyuan.records.han import HAN, UNENCODED

# A break is put where it is at least this probable. The threshold with the best F1 lies near half of that F1.
_LIKELY = 0.45
_FINAL = [1 + MARKS.index(mark) for mark in "。？！"]
# A text in which a printer or a reader marked one character in so many is fully marked, and gets no other breaks.
_FULLY_MARKED = 14
_CHINESE = re.compile(f"[{HAN}{UNENCODED}〇□⿰-⿿]")
_OPENING = frozenset("「『（《〈“‘(")
_SPACE = re.compile(r"\s")
_LINE_END = re.compile("(\r\n|[\n\r\x0b\x0c\x85\u2028\u2029])")
# A character with its variation selectors and combining accents.
_CHARACTER = re.compile(".[\u0300-\u036f\ufe00-\ufe0f\U000e0100-\U000e01ef]*", re.DOTALL)
_DESCRIBING = {chr(point): 3 if chr(point) in "⿲⿳" else 2 for point in range(0x2FF0, 0x2FFC)}


def punctuate(text: str) -> str:
    """Punctuate classical Chinese in any forms, a paragraph a line. Marks that it has are kept."""
    paragraphs = [_characters(part) for part in _LINE_END.split(text)]
    return "".join(each + mark for own in paragraphs for each, mark in zip(own, marks_after(own), strict=True))


def marks_after(characters: Sequence[str], printed: Collection[int] = ()) -> list[str]:
    """The mark, or "", to add after each character of a paragraph. A circle or dot stands by the `printed` ones."""
    marks = [""] * len(characters)
    places = [place for place, each in enumerate(characters) if each[0].isalnum() or _CHINESE.match(each)]
    if not any(_CHINESE.match(characters[place]) for place in places):
        return marks
    chances = shipped_punctuator().probabilities("".join(characters[place][0] for place in places))
    chances[-1] *= np.isin(np.arange(chances.shape[1]), _FINAL)
    given = len(printed) + sum(each in MARKS for each in characters)
    is_complete = given > 1 and given * _FULLY_MARKED >= len(places)
    is_likely = (chances[:, 0] < 1 - _LIKELY) & (not is_complete)
    is_likely[-1] |= not is_complete or bool(printed)
    for place, likely, best in zip(places, is_likely.tolist(), chances[:, 1:].argmax(1).tolist(), strict=True):
        if (likely or place in printed) and _has_room(characters, place):
            marks[place] = MARKS[best]
    return marks


def _has_room(characters: Sequence[str], place: int) -> bool:
    """Whether a mark may follow: not within a Latin word or a number, and not beside punctuation."""
    ahead = (characters[each] for each in range(place + 1, len(characters)))
    following = next((each for each in ahead if not _SPACE.match(each)), " ")
    if unicodedata.category(following[0]).startswith("P") and following not in _OPENING:
        return False
    return bool(_CHINESE.match(characters[place]) or _CHINESE.match(following))


def _characters(text: str) -> list[str]:
    """A description such as ⿰木目 is one character."""
    characters: list[str] = []
    awaited = 0
    for part in _CHARACTER.findall(text):
        if awaited:
            characters[-1] += part
        else:
            characters.append(part)
        awaited = max(0, awaited - 1) + _DESCRIBING.get(part, 0)
    return characters
