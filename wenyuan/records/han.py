"""Which code points are Chinese characters."""

import re

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# The mark that transcribers use for a character that Unicode lacks.
UNENCODED = "〓"
# The punctuation that an editor may set before a character, and after one.
OPENING_MARKS = "《〈「『“‘（〔"
CLOSING_MARKS = "，。、；：？！》〉」』”’）〕·…—"
_ONE_HAN = re.compile(f"[{HAN}]")
# A character with its variation selectors and combining accents.
_CHARACTER = re.compile(".[\u0300-\u036f\ufe00-\ufe0f\U000e0100-\U000e01ef]*", re.DOTALL)
# How many parts follow each sign of a description.
_DESCRIBING = {chr(point): 3 if chr(point) in "⿲⿳" else 2 for point in range(0x2FF0, 0x2FFC)}


def is_han(character: str) -> bool:
    return _ONE_HAN.fullmatch(character) is not None


def is_description(character: str) -> bool:
    return len(character) > 1 and character[0] in _DESCRIBING


def characters_of(text: str) -> list[str]:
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
