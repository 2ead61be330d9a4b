"""The characters that a PDF page draws visibly, with their places."""

import ctypes
import math
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from wenyuan.records.own_text import UNTOLD, OwnText

# Text that is fainter than this, of 255, or leans by more degrees than this, is a watermark.
_FAINTEST = 128
_MOST_LEAN = 20
# A glyph shows if it changes the page by this many shades.
_LEAST_CHANGE = 24
# Fonts share one glyph between a character and its radical, and some programs then name the radical.
_RADICALS = range(0x2F00, 0x2FD6)


class _Drawn(NamedTuple):
    character: str
    box: tuple[float, float, float, float]  # in points: left, bottom, right, top
    em: float
    angle: float  # degrees anticlockwise


def own_text(page: pdfium.PdfPage, width: int, height: int) -> OwnText | None:
    """That of a page which is rendered at this size."""
    with closing(page.get_textpage()) as texts:
        drawn = list(_characters(texts))
    angles = np.array([each.angle - page.get_rotation() for each in drawn])
    turns = np.round(angles / 90)
    is_kept = np.abs(angles - 90 * turns) < _MOST_LEAN
    drawn = [each for each, kept in zip(drawn, is_kept, strict=True) if kept]
    if not any(each.character != " " for each in drawn):
        return None
    to_pixels = _to_pixels(page, width, height)
    corners = np.array([each.box for each in drawn]).reshape(-1, 2, 2) @ to_pixels[:, :2].T + to_pixels[:, 2]
    ems = np.array([each.em for each in drawn]) * np.linalg.norm(to_pixels[:, 0])
    # A font's ascent and descent reach well beyond its glyphs.
    middles = corners.mean(1)
    sides = np.minimum(np.ptp(corners, axis=1), ems[:, None]).clip(1)
    boxes = np.hstack([middles - sides / 2, middles + sides / 2])
    usual_turns = int(np.bincount(-turns[is_kept].astype(int) % 4).argmax())
    text = OwnText("".join(each.character for each in drawn), boxes, ems, usual_turns)
    return _only(text, ((middles > 0) & (middles < (width, height))).all(1))


def shown_over(text: OwnText, pixels: np.ndarray, beneath: np.ndarray) -> OwnText | None:
    """The part of the text by which the page differs from the same page without it. An image hides the rest."""
    change = np.abs(pixels.astype(np.int16) - beneath).max(2) > _LEAST_CHANGE
    boxes = text.boxes.round().clip(0).astype(int).tolist()
    is_shown = np.array([change[top:bottom, left:right].any() for left, top, right, bottom in boxes])
    return _only(text, is_shown | np.array([each == " " for each in text.characters]))


def _only(text: OwnText, is_kept: np.ndarray) -> OwnText | None:
    characters = "".join(each for each, kept in zip(text.characters, is_kept, strict=True) if kept)
    return (
        text._replace(characters=characters, boxes=text.boxes[is_kept], ems=text.ems[is_kept])
        if characters.strip()
        else None
    )


def _characters(texts: pdfium.PdfTextPage) -> Iterator[_Drawn]:
    last = None
    for place in range(texts.count_chars()):
        character = _character(texts, place)
        if character == " " and last and last.character.isascii() and last.character != " ":
            # A space may have no place of its own.
            _, bottom, right, top = last.box
            last = last._replace(character=" ", box=(right, bottom, right + last.em / 4, top))
            yield last
        elif character.strip() and _is_visible(texts, place):
            matrix = raw.FS_MATRIX()
            raw.FPDFText_GetMatrix(texts, place, matrix)
            em = raw.FPDFText_GetFontSize(texts, place) * math.sqrt(abs(matrix.a * matrix.d - matrix.b * matrix.c))
            last = _Drawn(
                character, texts.get_charbox(place, loose=True), em, math.degrees(math.atan2(matrix.b, matrix.a))
            )
            if em > 0:
                yield last


def _character(texts: pdfium.PdfTextPage, place: int) -> str:
    """pdfium gives one above U+FFFF in two halves, of which the second is nothing here."""
    point = raw.FPDFText_GetUnicode(texts, place)
    if 0xDC00 <= point < 0xE000:
        return ""
    if 0xD800 <= point < 0xDC00:
        point = 0x10000 + (point - 0xD800) * 0x400 + raw.FPDFText_GetUnicode(texts, place + 1) % 0x400
    if raw.FPDFText_IsHyphen(texts, place) == 1:
        return "-"
    character = chr(point) if point < 0x110000 else UNTOLD
    if point in _RADICALS:
        return unicodedata.normalize("NFKC", character)
    is_untold = unicodedata.category(character) in ("Cc", "Co") or raw.FPDFText_HasUnicodeMapError(texts, place) == 1
    return UNTOLD if is_untold and not character.isspace() else character


def _is_visible(texts: pdfium.PdfTextPage, place: int) -> bool:
    mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(texts, place))
    *_, alpha = colour = [ctypes.c_uint(255) for _ in range(4)]
    raw.FPDFText_GetFillColor(texts, place, *colour)
    return mode not in (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP) and alpha.value >= _FAINTEST


def _to_pixels(page: pdfium.PdfPage, width: int, height: int) -> np.ndarray:
    """The affine map [2, 3] from points, which takes in the page's turn and its crop."""
    # pdfium answers in whole pixels, so it is asked of a much larger rendering.
    finer = 64
    far = 1000
    converter = pdfium.PdfPosConv(page, (0, 0, finer * width, finer * height, 0))
    origin, across, up = (np.array(converter.to_bitmap(*point)) / finer for point in ((0, 0), (far, 0), (0, far)))
    return np.column_stack([(across - origin) / far, (up - origin) / far, origin])
