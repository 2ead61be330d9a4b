"""Whole pages with known text, for samples, tests and benchmarks. Pages are grey [H, W], black on white."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from wenyuan.glyphs.ink import crop

# Draws a character for an em of so many pixels, as ink [H, W]. The drawing is centred in its place.
Pen = Callable[[str, int], np.ndarray]
_PITCH = 1.75
_ADVANCE = 1.05
_NOTE_EM = 0.72
_PLACE = re.compile(r"\((.*?)/(.*?)\)|(.)")


def font_pen(path: Path, face: int = 0) -> Pen:
    """Sets type: each character keeps its place in its em square."""

    @cache
    def pen(character: str, em: int) -> np.ndarray:
        font = ImageFont.truetype(path, em, index=face)
        image = Image.new("L", (max(1, round(font.getlength(character))), em + em // 5))
        ImageDraw.Draw(image).text((0, em), character, 255, font, "ls")
        return np.asarray(image)

    return pen


def plain(columns: Sequence[str]) -> str:
    """The text of columns as a reading gives it: notes inline and unmarked."""
    return "".join(re.sub(r"[(/)\s]", "", column) + "\n" for column in columns if column.strip())


def vertical_page(columns: Sequence[str], pen: Pen, em: int = 48, ruled: bool = True, strip: str = "") -> np.ndarray:
    """Columns from right to left, with notes written (right/left) and spaces for indents.

    A `strip` title puts a centre strip with a fishtail in the middle, which makes the page a whole leaf.
    """
    pitch = round(_PITCH * em)
    advance = round(_ADVANCE * em)
    margin = 2 * em
    places = [[match.groups("") for match in _PLACE.finditer(column)] for column in columns]
    if strip:
        places.insert(len(places) // 2, [("", "", character) for character in strip])
    rows = max(sum(max(len(right), len(left), 1) for right, left, _ in column) for column in places)
    ink = np.zeros((rows * advance + 2 * margin, len(places) * pitch + 2 * margin), np.uint8)
    top, bottom = margin - em // 4, len(ink) - margin + em // 4
    for number, column in enumerate(places):
        x = ink.shape[1] - margin - number * pitch - pitch // 2
        y = margin + advance // 2
        for right, left, body in column:
            for text, offset, size in (
                (right, pitch / 4.2, _NOTE_EM * em),
                (left, -pitch / 4.2, _NOTE_EM * em),
                (body.strip(), 0, em),
            ):
                for row, character in enumerate(text):
                    _stamp(ink, pen(character, round(size)), round(x + offset), y + row * advance)
            y += advance * max(len(right), len(left), 1)
        if strip and number == len(places) // 2 - len(columns) % 2:
            tail = np.array([(-1, 0), (1, 0), (1, 1.5), (0, 0.9), (-1, 1.5)]) * pitch / 2 + (x, y)
            cv2.fillPoly(ink, [tail.astype(np.int32)], 255)
        if ruled:
            cv2.line(ink, (x - pitch // 2, top), (x - pitch // 2, bottom), 255, max(1, em // 40))
    if ruled:
        cv2.rectangle(ink, (margin, top), (ink.shape[1] - margin, bottom), 255, max(2, em // 9))
    return 255 - ink


def horizontal_page(
    lines: Sequence[str], pen: Pen, em: int = 48, spacing: float = 0.03, leading: float = 1.6
) -> np.ndarray:
    """Lines from left to right, with `spacing` ems between characters."""
    drawn = [[pen(character, em) for character in line] for line in lines]
    steps = [[glyph.shape[1] + round(spacing * em) for glyph in line] for line in drawn]
    ink = np.zeros((round((len(lines) * leading + 3) * em), max(map(sum, steps)) + 4 * em), np.uint8)
    for number, (line, widths) in enumerate(zip(drawn, steps, strict=True)):
        for glyph, end, width in zip(line, np.cumsum(widths), widths, strict=True):
            _stamp(ink, glyph, 2 * em + end - width // 2, round((2 + number * leading) * em))
    return 255 - ink


def sample_pen(glyphs: dict[str, np.ndarray]) -> Pen:
    """Writes with one sample [H, W] of each character, scaled so that the median sample fills its em."""
    usual = float(np.median([max(glyph.shape) for glyph in glyphs.values()]))

    def pen(character: str, em: int) -> np.ndarray:
        scale = 0.9 * em / usual
        glyph = crop(glyphs[character])
        size = (max(1, round(glyph.shape[1] * scale)), max(1, round(len(glyph) * scale)))
        return cv2.resize(glyph, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)

    return pen


def _stamp(ink: np.ndarray, glyph: np.ndarray, x: int, y: int) -> None:
    top, left = y - len(glyph) // 2, x - glyph.shape[1] // 2
    window = ink[top : top + len(glyph), left : left + glyph.shape[1]]
    np.maximum(window, glyph, out=window)
