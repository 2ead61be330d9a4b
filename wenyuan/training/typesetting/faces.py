"""The typefaces in which lines are set."""

from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from wenyuan.training.synthesis.scribe import Scribe
from wenyuan.training.synthesis.shapes import Font, find_file

# Lines are set with an em of so many pixels.
EM = 48
_FULL_GLYPH = "国國"
_CACHED_HAN = 2500


class Sort(NamedTuple):
    """One piece of type. Lengths are in pixels."""

    ink: np.ndarray  # cropped
    left: float  # of the ink, from the pen
    top: float  # of the ink, from the line's axis
    advance: float


class Face(Protocol):
    def has(self, character: str) -> bool: ...

    def sort(self, character: str) -> Sort: ...


class FontFace:
    def __init__(self, font: Font, sources: Path) -> None:
        path = find_file(font.file, sources)
        with TTFont(path, fontNumber=font.face, lazy=True) as tables:
            self._covered = set(map(chr, tables.getBestCmap()))
        self._font = ImageFont.truetype(path, EM, index=font.face, layout_engine=ImageFont.Layout.BASIC)
        self._sorts: dict[str, Sort] = {}
        # The axis runs through the middle of a Han glyph, or of a capital.
        tall = next(each for each in _FULL_GLYPH + "H" if each in self._covered)
        _, top, _, bottom = self._font.getbbox(tall, anchor="ls")
        self._axis = (top + bottom) / 2

    def has(self, character: str) -> bool:
        return character in self._covered and self.sort(character).ink.size > 0

    def sort(self, character: str) -> Sort:
        if character not in self._sorts:
            image = Image.new("L", (3 * EM, 2 * EM))
            ImageDraw.Draw(image).text((EM, 1.4 * EM), character, 255, self._font, "ls")
            ink = np.asarray(image)
            left, top, width, height = cv2.boundingRect((ink > 40).view(np.uint8))
            cropped = ink[top : top + height, left : left + width].copy()
            self._sorts[character] = Sort(
                cropped, left - EM, top - 1.4 * EM - self._axis, self._font.getlength(character)
            )
        return self._sorts[character]


class PenFace:
    """A scribe's running hand. A character is written anew each time, until many have been."""

    def __init__(self, scribe: Scribe) -> None:
        self._scribe = scribe
        self._labels = {character: label for label, character in enumerate(scribe.characters)}
        self._rng = np.random.default_rng(0)
        self._written: list[Sort] = []

    def has(self, character: str) -> bool:
        return character in self._labels

    def sort(self, character: str) -> Sort:
        if len(self._written) >= _CACHED_HAN and self._rng.random() < 0.8:
            return self._written[self._rng.integers(len(self._written))]
        ink = self._scribe.glyph(self._labels[character], self._rng, int(EM * self._rng.uniform(0.75, 1.05)))
        height, width = ink.shape
        self._written.append(Sort(ink, 0.05 * EM, -height / 2, width + 0.1 * EM))
        return self._written[-1]


def _gyre(family: str) -> tuple[Font, ...]:
    return tuple(Font(f"texgyre{family}-{style}.otf") for style in ("regular", "regular", "bold", "italic"))


def _liberation(family: str) -> tuple[Font, ...]:
    return tuple(Font(f"Liberation{family}-{style}.ttf") for style in ("Regular", "Regular", "Bold", "Italic"))


# The first has every sign, and lends those that another lacks.
HAN_FONTS = (
    Font("NotoSerifCJK-Regular.ttc", 2),
    Font("NotoSerifCJK-Regular.ttc", 3),
    Font("NotoSerifCJK-Bold.ttc", 2),
    Font("NotoSansCJK-Regular.ttc", 2),
    Font("NotoSansCJK-Bold.ttc", 2),
    Font("gbsn00lp.ttf"),
    Font("bsmi00lp.ttf"),
    Font("BabelStoneHan.ttf"),
    Font("TW-Sung-98_1.ttf"),
    Font("TW-Kai-98_1.ttf"),
    Font("ukai.ttc"),
    Font("LXGWWenKai-Regular.ttf"),
    Font("FandolFang-Regular.otf"),
)
HAND_NAMES = "long-cang", "zhi-mang-xing", "ma-shan-zheng"
LATIN_FONTS = (
    *_gyre("termes"),
    *_gyre("schola"),
    *_gyre("pagella"),
    *_gyre("bonum"),
    *_gyre("heros"),
    *_liberation("Serif"),
    *_liberation("Sans"),
    Font("texgyreheroscn-regular.otf"),
    Font("texgyreadventor-regular.otf"),
    Font("texgyretermes-bolditalic.otf"),
    Font("LiberationMono-Regular.ttf"),
    Font("OldStandard-Regular.ttf"),
    Font("OldStandard-Regular.ttf"),
    Font("OldStandard-Bold.ttf"),
    Font("OldStandard-Italic.ttf"),
)
