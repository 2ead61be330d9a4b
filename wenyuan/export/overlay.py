"""A scan with its reading drawn on it."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from wenyuan.language.variants import fold
from wenyuan.records.page import Glyph, Page

_REGION_COLOURS = {"body": "#1565c0", "strip": "#8e24aa", "margin": "#6d4c41", "red": "#ad1457"}
_NOTE = "#00897b"
_ORDER = "#ff980080"
_DOUBT = "#e53935"
_UNREAD = "#fdd83590"
_MARK = "#00bcd4"
_BLOCK = "#2e7d32"
_DOUBTFUL = 0.7
_LONGEST_SIDE = 2000
# Pillow looks for these in the system's font folders.
_FONTS = (
    "NotoSerifCJK-Regular.ttc",
    "NotoSansCJK-Regular.ttc",
    "wqy-zenhei.ttc",
    "wqy-microhei.ttc",
    "Songti.ttc",
    "msjh.ttc",
    "simsun.ttc",
)


@cache
def chinese_font() -> Path | None:
    """An installed font that draws Chinese, if there is one."""
    for name in _FONTS:
        try:
            return Path(str(ImageFont.truetype(name).path))
        except OSError:
            continue
    return None


def draw_overlay(scan: np.ndarray, page: Page) -> Image.Image:
    """The scan with boxes and a thread in reading order, and beside it, given a Chinese font, what was read.

    Each block is framed, numbered and named. Blue is body text, green notes, purple the centre strip, red a
    doubtful glyph and yellow ink left unread.
    """
    image = Image.fromarray(scan).convert("RGB")
    scale = min(2.0, max(1200 / max(image.size), 1), _LONGEST_SIDE / max(image.size))
    image = image.resize((max(1, round(image.width * scale)), max(1, round(image.height * scale))))
    font = chinese_font()
    canvas = Image.new("RGB", (image.width * (2 if font else 1), image.height), "white")
    canvas.paste(image)
    draw = ImageDraw.Draw(canvas, "RGBA")
    for box in page.unread:
        draw.rectangle([side * scale for side in box], _UNREAD)
    for mark in page.marks:
        draw.ellipse([side * scale for side in mark.box], outline=_MARK, width=2)
    for number, block in enumerate(page.blocks, 1):
        left, top, right, bottom = (side * scale for side in block.box)
        draw.rectangle((left - 5, top - 5, right + 5, bottom + 5), outline=_BLOCK, width=2)
        corner = right + 5, max(18, top - 5)
        draw.text(
            corner, f"{number} {block.kind}", _BLOCK, anchor="rd", font_size=16, stroke_width=2, stroke_fill="white"
        )
    for number, line in enumerate(page.lines, 1):
        boxes = np.array([glyph.box for glyph in line.glyphs]) * scale
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        sides = (boxes[:, 2:] - boxes[:, :2]).max(1)
        halves = np.array([each.note for each in line.glyphs], object)
        sizes = {half: int(np.median(sides[halves == half])) for half in set(halves)}
        draw.line(centres.ravel().tolist(), _ORDER, 2)
        draw.text((boxes[0, 0], max(0, boxes[0, 1] - 15)), str(number), "#e65100", font_size=14)
        for glyph, box, (x, y) in zip(line.glyphs, boxes.tolist(), centres.tolist(), strict=True):
            colour = _colour(glyph, line.region)
            draw.rectangle(box, outline=colour, width=2)
            if font:
                # Installed fonts seldom reach past the basic plane, so such a variant is drawn in its standard form.
                shown = fold(glyph.char) if glyph.char > "\uffff" else glyph.char
                draw.text((x + image.width, y), shown, colour, _face(font, sizes[glyph.note]), "mm")
                if glyph.confidence < _DOUBTFUL:
                    draw.text((box[0] + image.width, box[3]), f"{glyph.confidence:.0%}", colour, font_size=11)
    return canvas


def _colour(glyph: Glyph, region: str) -> str:
    if region == "body" and glyph.confidence < _DOUBTFUL:
        return _DOUBT
    return _NOTE if region == "body" and glyph.note else _REGION_COLOURS[region]


@cache
def _face(font: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font, max(8, size))
