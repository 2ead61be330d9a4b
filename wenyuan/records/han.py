"""Which code points are Chinese characters."""

import re

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# The mark that transcribers use for a character that Unicode lacks.
UNENCODED = "〓"
_ONE_HAN = re.compile(f"[{HAN}]")


def is_han(character: str) -> bool:
    return _ONE_HAN.fullmatch(character) is not None
