"""Glyphs that are drawn once and set many times, as the pages on which the detector trains need them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_letters, digits
from typing import NamedTuple

import cv2
import numpy as np

from wenyuan.training.synthesis.pages import font_pen
from wenyuan.training.synthesis.recipes import CLASSICAL, MODERN, Hand, Recipe
from wenyuan.training.synthesis.scribe import Scribe
from wenyuan.training.synthesis.shapes import find_file

NUMERALS = "一一二二三三十十四五六七八九百"
_EM = 48
_GLYPHS_IN_HAND = 700
_COMMONEST = 2500
_TYPEFACES = (("NotoSerifCJK-Regular.ttc", 2), ("NotoSansCJK-Regular.ttc", 2), ("TW-Sung-98_1.ttf", 0), ("ukai.ttc", 0))
_STOPS = "，，，，。。。、、；：？！「」『』（）《》“”"


class Sort(NamedTuple):
    """A letter or a punctuation mark, which has a width and a place of its own. Lengths are in ems."""

    ink: np.ndarray
    box: np.ndarray  # left, top, right, bottom, from the left end of the line's axis
    advance: float


class Script(NamedTuple):
    """Glyphs in one hand, each cropped to its ink."""

    glyphs: Sequence[np.ndarray]
    numerals: Sequence[np.ndarray]
    usual: np.ndarray  # the width and height of an ordinary glyph


class Typeface(NamedTuple):
    letters: list[Sort]
    stops: list[Sort]


@dataclass
class Typecase:
    classical: list[Script]
    modern: list[Script]
    typefaces: list[Typeface]


def script_of(glyphs: Sequence[np.ndarray], numerals: Sequence[np.ndarray] = ()) -> Script:
    return Script(glyphs, numerals or glyphs, np.median([glyph.shape[::-1] for glyph in glyphs], axis=0))


def draw_typecase(counts: Mapping[str, int], sources: Path, cache: Path) -> Typecase:
    """Draw characters in every hand, about as often as they were counted."""
    rng = np.random.default_rng(0)
    characters = sorted(counts, key=lambda character: -counts[character])[:_COMMONEST]

    def script(recipe: Recipe, hand: Hand) -> Script:
        scribe = Scribe(replace(recipe, hands=(hand,), wear=(-0.2, 0.7)), characters, sources, cache)
        weights = np.array([counts[character] for character in scribe.characters]) ** 0.7
        labels = rng.choice(len(weights), _GLYPHS_IN_HAND, p=weights / weights.sum())
        numerals = [scribe.characters.index(numeral) for numeral in 3 * NUMERALS]
        return script_of(*([scribe.glyph(label, rng, _EM) for label in each] for each in (labels, numerals)))

    classical, modern = ([script(recipe, hand) for hand in recipe.hands] for recipe in (CLASSICAL, MODERN))
    return Typecase(classical, modern, [_typeface(find_file(name, sources), face) for name, face in _TYPEFACES])


def _typeface(path: Path, face: int) -> Typeface:
    pen = font_pen(path, face)

    def sort(character: str) -> Sort:
        ink = pen(character, _EM)
        left, top, width, height = cv2.boundingRect(ink)
        axis = 0.63 * _EM
        box = np.array([left, top - axis, left + width, top + height - axis]) / _EM
        return Sort(ink[top : top + height, left : left + width], box, ink.shape[1] / _EM)

    return Typeface([sort(each) for each in 3 * digits + ascii_letters + ".%-/"], [sort(each) for each in _STOPS])
