"""Draw the figures of the README and of docs/method.md from the sample book."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import wenyuan
from wenyuan.glyphs.ink import as_glyph
from wenyuan.glyphs.line_elements import contour, line_elements
from wenyuan.glyphs.normalization import fit_warp, normalize
from wenyuan.glyphs.zones import membership

ROOT = Path(__file__).parents[1]
SIDE = 160
GAP = 24


def panels(name: str, parts: Mapping[str, np.ndarray]) -> None:
    sheet = Image.new("L", (len(parts) * (SIDE + GAP) + GAP, SIDE + 2 * GAP + 10), 255)
    draw = ImageDraw.Draw(sheet)
    for number, (caption, values) in enumerate(parts.items()):
        left = GAP + number * (SIDE + GAP)
        shades = (255 - 255.0 * values / values.max()).astype(np.uint8)
        sheet.paste(Image.fromarray(shades).resize((SIDE, SIDE), Image.Resampling.NEAREST), (left, GAP))
        draw.rectangle((left - 1, GAP - 1, left + SIDE, GAP + SIDE), outline=190)
        draw.text((left + SIDE / 2, SIDE + GAP + 16), caption, 0, anchor="mm", font_size=14)
    sheet.save(ROOT / "docs" / "images" / name, optimize=True)


def main() -> None:
    scan = Image.open(ROOT / "data" / "sample-book" / "page-4.png").convert("L")
    page = wenyuan.read(scan)
    overlay = wenyuan.show(scan, page)
    overlay.thumbnail((1100, 1100))
    overlay.quantize(64).save(ROOT / "docs" / "images" / "reading.png", optimize=True)
    glyph = as_glyph(np.asarray(scan.crop(next(each.box for each in page.glyphs if each.char == "欣"))))
    panels(
        "normalization.png",
        {"linear": normalize(glyph, "linear", SIDE), "nonlinear": normalize(glyph, "nonlinear", SIDE)},
    )
    planes = zip(("horizontal", "vertical", "rising", "falling"), line_elements(glyph, fit_warp(glyph)), strict=True)
    panels("directions.png", {"contour": contour(glyph), **dict(planes)})
    hard = membership(SIDE, "hard")[3]
    fuzzy = membership(SIDE, "fuzzy")[3]
    panels("zones.png", {"one hard zone": np.outer(hard, hard), "the same zone, fuzzy": np.outer(fuzzy, fuzzy)})


if __name__ == "__main__":
    main()
