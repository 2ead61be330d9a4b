"""Pinyin, zhuyin and kana, above a line or to the right of a column. They are no text, and no part of its glyphs."""

import numpy as np

from wenyuan.layout.frames import in_frame
from wenyuan.layout.typeset.outputs import HAN
from wenyuan.layout.typeset.phrases import Phrase

# Ruby is smaller than its line by this factor, and stands within so many ems of it.
_SIZE = 0.72
_REACH = 0.45
# The ruby of a horizontal line is Latin or kana, or is smaller still than any heading above a title.
_TINY = 0.42


def without_ruby(phrases: list[Phrase]) -> list[Phrase]:
    boxes = np.array([phrase.box for phrase in phrases]).reshape(-1, 4)
    ems = np.array([phrase.em for phrase in phrases])
    horizontal = np.array([phrase.horizontal for phrase in phrases])

    def is_ruby(phrase: Phrase) -> bool:
        is_heading = phrase.horizontal and 2 * phrase.text.count(HAN) >= len(phrase.text)
        is_base = (horizontal == phrase.horizontal) & (phrase.em < ems * (_TINY if is_heading else _SIZE))
        if not is_base.any():
            return False
        start, top, end, bottom = in_frame(phrase.box[None], phrase.horizontal)[0]
        bases = in_frame(boxes[is_base], phrase.horizontal)
        em = ems[is_base]
        is_abreast = (bases[:, 0] - em < end) & (start < bases[:, 2] + em)
        is_above = (top + bottom) / 2 < (bases[:, 1] + bases[:, 3]) / 2 - em / 2
        return bool((is_abreast & is_above & (bases[:, 1] - bottom < _REACH * em)).any())

    return [phrase for phrase in phrases if not is_ruby(phrase)]
