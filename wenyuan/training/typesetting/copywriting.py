"""The words that a line is set from: running text, with far more figures, letters and marks than it has by nature."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from string import ascii_letters, digits

import numpy as np

from wenyuan.layout.typeset import outputs as signs
from wenyuan.records.han import HAN
from wenyuan.training.synthesis.sheet import pick

KANA = "".join(map(chr, [*range(0x3042, 0x3094), *range(0x30A2, 0x30F4)]))
BOPOMOFO = "".join(map(chr, range(0x3105, 0x3127)))
# In copy, this stands for a row of leader dots, and this for a wide blank. What stands in braces is raised.
LEADER = "\ue000"
BLANK = "\u3000"
_NARROWED = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFF01, 0xFF5F)}
_SYNONYMS = str.maketrans({"─": "—", "–": "-", "•": "·", "・": "·", "‧": "·", "○": "〇"})
_UNITS = "%", "%", "%", "‰", "℃", "°", "km", "km{2}", "m{3}", "mm", "kg", "g", "ml", "mg/L", "cm", "Hz", "kW"
_NUMERALS = "〇〇〇一一一二二三四五六七八九十"
# These look like signs, or fall into parts that do.
_LOOK_ALIKES = "一一一二二三十口丁卜八人入丫了小川儿心门以工厂乙匕七上下土日曰中山个么之刀几元云"


class Copywriter:
    def __init__(self, texts: Sequence[str]) -> None:
        text = "".join(texts).translate(_NARROWED).translate(_SYNONYMS)
        words = re.findall(r"[A-Za-z]{2,}", text)
        self._words = words + 4 * [word for word in words if re.search("f[il]", word)]
        self._text = re.sub(f"[^{HAN}{re.escape(signs.CLASSES[3:])}]", "", text)
        self._insertions: list[Callable[[np.random.Generator], str]] = [
            *[self._figure] * 5,
            *[self._phrase] * 3,
            *[self._bracketed] * 5,
            *[_stop] * 6,
            *[_note_number] * 3,
            *[_long_mark] * 3,
            *[_look_alikes] * 2,
            *[_any_signs] * 3,
            _year,
            _foreign,
            _blank,
        ]

    @property
    def characters(self) -> list[str]:
        return sorted(set(re.findall(f"[{HAN}]", self._text + _LOOK_ALIKES)))

    def line(self, length: int, rng: np.random.Generator) -> str:
        """At least so many characters."""
        kind = rng.random()
        parts = list[str]()
        while sum(map(len, parts)) < length:
            if kind < 0.1:
                parts.append(self._phrase(rng) + pick((" ", " ", ", ", ". ", ": ", "; ", "'s ", "-", "? "), rng))
            elif kind < 0.16:
                parts.append(self._figure(rng) + pick((BLANK, BLANK, ", ", "、"), rng))
            else:
                parts += [self._running(int(rng.integers(0, 8)), rng), pick(self._insertions, rng)(rng)]
        return "".join(parts)

    def _running(self, length: int, rng: np.random.Generator) -> str:
        start = int(rng.integers(len(self._text) - length))
        return self._text[start : start + length]

    def _phrase(self, rng: np.random.Generator) -> str:
        words = " ".join(pick(self._words, rng) for _ in range(rng.integers(1, 4)))
        return pick((words, words, words, words.lower(), words.lower(), words.title(), words.upper()), rng)

    def _figure(self, rng: np.random.Generator) -> str:
        joint = pick(("", "", "", ".", ".", ".", ".", "-", "-", "~", "—", "/", ":", ",", "×", "+", "="), rng)
        figure = _number(rng) + (joint + _number(rng) if joint else "")
        return pick(("",) * 12 + ("-", "+", "$", "p.", "±"), rng) + figure + pick(("",) * 16 + _UNITS, rng)

    def _bracketed(self, rng: np.random.Generator) -> str:
        pair = pick((0, 0, 0, 2, 2, 4, 6, *range(len(signs.OPENING))), rng)
        inside = pick((self._running(int(rng.integers(1, 4)), rng),) * 3 + (_number(rng), pick(self._words, rng)), rng)
        before, after = (pick(("",) * 8 + tuple(",。、:?!"), rng) for _ in range(2))
        return f"{signs.OPENING[pair]}{inside}{before}{signs.CLOSING[pair]}{after}"


def _some(alphabet: str, most: int, rng: np.random.Generator) -> str:
    return "".join(pick(alphabet, rng) for _ in range(rng.integers(1, most + 1)))


def _number(rng: np.random.Generator) -> str:
    return _some(digits + "01", pick((2, 2, 3, 4), rng), rng)


def _stop(rng: np.random.Generator) -> str:
    return pick(",,,。。、、::;;!?.", rng)


def _note_number(rng: np.random.Generator) -> str:
    circled = signs.CIRCLED[int(rng.random() ** 1.6 * len(signs.CIRCLED))]
    number = str(rng.integers(1, 40))
    raised = circled, circled, number, number[0], f"[{number}]", f"〔{pick(_NUMERALS[3:], rng)}〕"
    in_line = circled, circled, f"{number}.", f"[{pick(ascii_letters, rng)}]"
    return pick((*in_line, *(f"{{{each}}}" for each in raised)), rng) + pick(("", "", ",", "。"), rng)


def _long_mark(rng: np.random.Generator) -> str:
    return pick(("——", "——", "……", "……", "—", "…", "·", "·", LEADER, LEADER + _number(rng)), rng)


def _look_alikes(rng: np.random.Generator) -> str:
    return _some(_LOOK_ALIKES, 3, rng)


def _any_signs(rng: np.random.Generator) -> str:
    rare = signs.ACCENTED + signs.GREEK + 2 * signs.SYMBOLS
    return _some(ascii_letters + digits, 4, rng) * (rng.random() < 0.6) + _some(rare, 2, rng)


def _year(rng: np.random.Generator) -> str:
    return _some(_NUMERALS, 3, rng) + _some(_NUMERALS, 2, rng) + "年"


def _foreign(rng: np.random.Generator) -> str:
    return _some(pick((KANA, KANA, KANA, BOPOMOFO), rng), 5, rng)


def _blank(rng: np.random.Generator) -> str:
    return BLANK * int(rng.integers(1, 4))
