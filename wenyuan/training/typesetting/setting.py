"""Setting a line of copy in type. A column is set as the strip that it becomes, with its glyphs lying on their side."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import cv2
import numpy as np

from wenyuan.layout.typeset import outputs as signs
from wenyuan.records.han import is_han
from wenyuan.training.synthesis.sheet import pick
from wenyuan.training.typesetting.copywriting import BLANK, BOPOMOFO, KANA, LEADER
from wenyuan.training.typesetting.faces import EM, Face, Sort

HEIGHT = round(2.5 * EM)
_AXIS = HEIGHT / 2
_WIDE = {chr(code): chr(code + 0xFEE0) for code in range(0x21, 0x7F)}
_LIGATURES = {"ﬁ": "i", "ﬂ": "l"}
_LOW_STOPS = ",。、."
_TALL_STOPS = ":;!?"
_LATIN = f"0-9A-Za-z{signs.ACCENTED}{signs.GREEK}"
# Copy falls into what is raised, stretches of Latin with the marks inside them, and single characters.
_PIECE = re.compile(rf"{{(.*?)}}|([{_LATIN}](?:[{_LATIN} -/:-@\[\]~]*[{_LATIN}%])?)|(.)", re.DOTALL)


# Stops stand in the usual corner of their place, or in its middle. Some fonts have no forms for columns, and keep
# their stops at the bottom left and their brackets unturned.
StopPlace = Literal["corner", "middle", "bottom left"]


class Style(NamedTuple):
    """Lengths are in ems."""

    han: Face
    latin: Face
    spare: Face  # lends what the others lack
    is_vertical: bool
    spacing: float
    latin_size: float
    latin_spacing: float
    latin_rise: float
    has_wide_latin: bool  # digits and letters fill an em each
    stop_place: StopPlace
    narrow_marks: float  # the share of marks that take half an em, or the Latin face's form
    unevenness: float  # of place and size, as in letterpress or handwriting


@dataclass
class SetLine:
    """A line that is being set. Boxes are left, top, right and bottom, in pixels."""

    style: Style
    rng: np.random.Generator
    length: int
    pen: float
    boxes: list[tuple[float, float, float, float]] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.ink = np.zeros((HEIGHT, self.length), np.uint8)

    def set(self, copy: str, end: float) -> None:
        """Set copy until the pen reaches `end`."""
        self._is_latin_line = not any(map(is_han, copy))
        for raised, latin, single in _PIECE.findall(copy):
            if self.pen > end:
                return
            if raised:
                self._set_raised(raised)
            elif latin:
                self._set_latin(latin)
            else:
                self._set_single(single)

    def stamp(self, ink: np.ndarray, left: float, top: float, name: str | None = None) -> None:
        """Print ink. With no name, it is no text."""
        x, y = round(left), round(top)
        window = self.ink[max(0, y) : max(0, y + len(ink)), max(0, x) : max(0, x + ink.shape[1])]
        np.maximum(window, ink[max(0, -y) :, max(0, -x) :][: len(window), : window.shape[1]], out=window)
        if name and x + ink.shape[1] / 2 < self.length:
            self.boxes.append((x, y, x + ink.shape[1], y + len(ink)))
            self.classes.append(name)

    def sort(self, character: str, face: Face, size: float = 1, is_turned: bool = False) -> Sort:
        sort = (face if face.has(character) else self.style.spare).sort(character)
        if is_turned:
            height, width = sort.ink.shape
            sort = Sort(np.rot90(sort.ink), EM / 2 + sort.top, sort.advance / 2 - sort.left - width, max(EM, height))
        if abs(size - 1) < 0.02:
            return sort
        sides = [max(1, round(size * side)) for side in sort.ink.shape[::-1]]
        return Sort(cv2.resize(sort.ink, sides, interpolation=cv2.INTER_AREA), *(size * each for each in sort[1:]))

    def _place(self, sort: Sort, name: str | None, spacing: float, rise: float = 0) -> None:
        along, across = self.rng.normal(0, self.style.unevenness * EM / 2, 2)
        self.stamp(
            sort.ink, self.pen + sort.left + along * sort.advance / EM, _AXIS + sort.top + across - rise * EM, name
        )
        self.pen += sort.advance + spacing * EM

    def _set_single(self, character: str) -> None:
        style = self.style
        if character == LEADER:
            self._set_leader()
        elif character == BLANK:
            self._set_blank(self.rng.uniform(0.7, 1.5))
        elif character == " ":
            self._set_space()
        elif character in signs.STOPS + signs.OPENING + signs.CLOSING:
            self._set_mark(character)
        elif is_han(character) or character in KANA + BOPOMOFO + signs.CIRCLED + "〇":
            size = 1 + self.rng.normal(0, style.unevenness)
            self._place(self.sort(character, style.han, size, style.is_vertical), self._name(character), style.spacing)
        elif character in "—…·":
            self._set_long_mark(character)
        elif character.isascii() and self.rng.random() < 0.6:
            self._place(self.sort(character, style.latin, style.latin_size), character, 0.03, style.latin_rise)
        else:
            self._place(self.sort(_WIDE.get(character, character), style.han), character, style.spacing)

    def _name(self, character: str) -> str:
        if character in signs.CIRCLED:
            return signs.UPRIGHT if self.style.is_vertical else character
        if is_han(character):
            return signs.HAN
        return signs.FOREIGN if character in KANA + BOPOMOFO else character

    def _set_blank(self, length: float) -> None:
        self.pen += length * EM

    def _set_space(self) -> None:
        length = round((self.rng.uniform(0.22, 0.5) + 2 * self.style.latin_spacing) * EM)
        is_in_latin = bool(self.classes) and self.classes[-1].isascii() and not self.classes[-1].isspace()
        self.stamp(np.zeros((EM // 2, length), np.uint8), self.pen, _AXIS - EM / 4, " " if is_in_latin else None)
        self.pen += length

    def _set_mark(self, mark: str) -> None:
        style = self.style
        rng = self.rng
        is_narrow = rng.random() < style.narrow_marks
        is_after_latin = bool(self.classes) and self.classes[-1].isascii() and self.classes[-1] != signs.UPRIGHT
        if not style.is_vertical and style.latin.has(mark) and rng.random() < style.narrow_marks + 0.4 * is_after_latin:
            self.pen += rng.uniform(0, 0.1) * EM
            self._place(self.sort(mark, style.latin, style.latin_size), mark, rng.uniform(0, 0.35), style.latin_rise)
            return
        sort = self.sort(_WIDE.get(mark, mark), style.han, rng.uniform(0.7, 1.3) if mark in signs.STOPS else 1)
        sort = sort._replace(ink=_as_cast(sort.ink, mark, rng))
        if style.is_vertical and (mark in signs.STOPS or (style.stop_place == "bottom left" and rng.random() < 0.6)):
            sort = sort._replace(ink=np.rot90(sort.ink), top=-sort.ink.shape[1] / 2)
        height, width = sort.ink.shape
        advance = max(width + 0.12 * EM, EM / 2) if is_narrow else EM
        room = advance - width
        top = sort.top
        if mark in signs.OPENING:
            left = room * rng.uniform(0.45, 0.95)
        elif mark in signs.CLOSING:
            left = room * rng.uniform(0.05, 0.55)
        elif style.stop_place == "bottom left" and style.is_vertical:
            left = room * rng.uniform(0.6, 0.95)
            top = rng.uniform(0.1, 0.36) * EM - height / 2
        elif style.stop_place == "middle":
            left, top = room / 2, -height / 2
        else:
            left = room * rng.uniform(0.08, 0.35)
            aside = rng.uniform(0.2, 0.5 if mark in _LOW_STOPS else 0.35)
            top = (-aside if style.is_vertical else rng.uniform(0.22, 0.36)) * EM - height / 2
            top = top if style.is_vertical or mark not in _TALL_STOPS else rng.uniform(0.33, 0.45) * EM - height
        self._place(Sort(sort.ink, left, top, advance), mark, style.spacing * (not is_narrow))

    def _set_long_mark(self, mark: str) -> None:
        rng = self.rng
        if mark == "—":
            follows = self.classes[-1:] == ["—"]
            thickness = round(self.boxes[-1][3] - self.boxes[-1][1]) if follows else int(rng.integers(1, 4))
            ink = np.full((thickness, round(EM * rng.uniform(0.85, 1.02))), 255, np.uint8)
            top = self.boxes[-1][1] if follows else _AXIS + rng.normal(0, 1.5)
            left = self.boxes[-1][2] + pick((0, 0, 0, 3), rng) if follows else self.pen + 0.06 * EM
            self.stamp(ink, left, top, mark)
            self.pen = left + ink.shape[1] + (0.06 + self.style.spacing) * EM
            return
        ink = self.sort(mark, self.style.han).ink
        advance = EM if mark == "…" or rng.random() < 0.5 else EM / 2
        # A Latin face has its ellipsis on the baseline.
        drop = 0.33 * EM * (mark == "…" and self.style.narrow_marks > 0.3)
        self._place(Sort(ink, (advance - ink.shape[1]) / 2, drop - len(ink) / 2, advance), mark, 0)

    def _set_leader(self) -> None:
        rng = self.rng
        step = pick((0.12, 0.16, 0.2, 0.25, 0.33, 0.33, 0.5), rng) * EM
        radius = int(rng.integers(1, 4))
        start = self.pen + rng.uniform(0.1, 0.8) * EM
        y = round(_AXIS + pick((0, 0, 0.15, 0.33), rng) * EM)
        self.pen = start + rng.uniform(3.5, 9) * EM
        for x in np.arange(start, self.pen, step):
            cv2.circle(self.ink, (round(x), y), radius, 255, -1)
        self.pen += rng.uniform(0.1, 0.9) * EM

    def _set_latin(self, text: str) -> None:
        style = self.style
        rng = self.rng
        if style.is_vertical and text.isalnum() and len(text) <= 4 and rng.random() < 0.6:
            for group in [text] if len(text) <= 3 and rng.random() < 0.6 else text:
                self._set_upright(group)
            return
        padding = pick((0, 0.03, 0.12, 0.25, 0.4), rng) * (not self._is_latin_line)
        self._set_blank(padding)
        for character in text.replace("fi", "ﬁ").replace("fl", "ﬂ") if style.latin.has("ﬁ") else text:
            if character == " ":
                self._set_space()
            elif character in _LIGATURES:
                self._set_ligature(character)
            elif style.has_wide_latin and len(text) < 6 and character in _WIDE:
                self._place(self.sort(_WIDE[character], style.han), character, 0)
            else:
                # Some fonts of Chinese presses give a decimal point as much room as a digit, or more.
                room = 0.3 * (character == "." and style.narrow_marks < 0.1 and rng.random() < 0.5)
                sort = self.sort(character, style.latin, style.latin_size)
                self._place(sort, character, style.latin_spacing + room, style.latin_rise)
        self._set_blank(padding)

    def _set_ligature(self, ligature: str) -> None:
        self._place(self.sort(ligature, self.style.latin, self.style.latin_size), "f", 0, self.style.latin_rise)
        if self.classes[-1:] == ["f"]:
            left, top, right, bottom = self.boxes.pop()
            self.boxes += [(left, top, (left + right) / 2, bottom), ((left + right) / 2, top, right, bottom)]
            self.classes.append(_LIGATURES[ligature])

    def _set_upright(self, text: str) -> None:
        """Digits that stand side by side across a column."""
        across = SetLine(self.style._replace(is_vertical=False, unevenness=0), self.rng, 4 * EM, 4)
        for character in text:
            across._place(self.sort(character, self.style.latin), None, 0)
        left, top, width, height = cv2.boundingRect(across.ink)
        ink = cv2.resize(across.ink[top : top + height, left : left + width], (min(width, EM), height))
        self._place(Sort(np.rot90(ink), (EM - height) / 2, -ink.shape[1] / 2, EM), signs.UPRIGHT, self.style.spacing)

    def _set_raised(self, text: str) -> None:
        size = self.rng.uniform(0.55, 0.75)
        rise = self.rng.uniform(0.15, 0.35)
        for character in text:
            is_turned = self.style.is_vertical and not character.isascii() and character not in "〔〕"
            sort = self.sort(character, self.style.latin if character.isascii() else self.style.han, size, is_turned)
            if character in "〔〕":
                sort = sort._replace(left=1, advance=sort.ink.shape[1] + 3)
            self._place(sort, self._name(character), 0.01, rise)


def _as_cast(ink: np.ndarray, mark: str, rng: np.random.Generator) -> np.ndarray:
    """A mark as another foundry might have it. In lead type, the two parts of a colon or a semicolon all but touch."""
    blank_rows = np.flatnonzero(ink.max(1) < 60)
    if mark in ":;" and rng.random() < 0.55:
        ink = np.delete(ink, blank_rows[int(rng.integers(1, 5)) :], 0)
    if rng.random() < 0.5:
        return ink
    height, width = ink.shape
    return cv2.resize(
        ink, (max(2, round(width * rng.uniform(0.75, 1.35))), max(2, round(height * rng.uniform(0.85, 1.08))))
    )
