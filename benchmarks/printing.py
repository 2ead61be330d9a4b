"""Modern pages, set by Chromium in fonts that no model has learned from. It shares no code with the training lines."""

import html
import io
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

# Debian's fonts-arphic-uming, fonts-wqy-microhei and fonts-dejavu-core.
MING = '"AR PL UMing CN"'
SANS = '"WenQuanYi Micro Hei"'
MING_WITH_LATIN = f'"DejaVu Serif", {MING}'
_WIDTH, _HEIGHT = 34, 40  # ems
_STYLE = """
@page { size: %(width)spx %(height)spx; margin: 0 }
html { font: %(size)spx/1.7 %(font)s; background: white }
body { margin: 0; padding: 4em 3em; width: %(width)spx; height: %(height)spx }
body { box-sizing: border-box; position: relative }
p { margin: 0; text-indent: 2em; text-align: justify } h2 { font-size: 1.6em; margin: 0.4em 0; text-align: center }
aside { position: absolute; font-size: 0.8em; writing-mode: horizontal-tb }
.columns { writing-mode: vertical-rl } .foot { font-size: 0.8em; text-indent: 0 }
table { border-collapse: collapse; margin: 1em 0 } td { padding: 0.2em 0.8em } .ruled td { border: 1px solid }
"""


class Printed(NamedTuple):
    markup: str  # what stands in <aside> or <rt> is not the page's text
    is_vertical: bool = False

    @property
    def text(self) -> str:
        return html.unescape(re.sub(r"<(aside|rt)\b.*?</\1>|<[^>]*>", "", self.markup))


class Press:
    def __init__(self, browser: Any) -> None:
        self._page = browser.new_page()

    def scan(self, printed: Printed, font: str, size: int, seed: int = 0) -> np.ndarray:
        """The page in colour, a little turned, blurred and noisy."""
        self._set(printed, font, size)
        pixels = np.asarray(Image.open(io.BytesIO(self._page.screenshot())).convert("RGB"))
        rng = np.random.default_rng(seed)
        turn = cv2.getRotationMatrix2D((pixels.shape[1] / 2, len(pixels) / 2), rng.uniform(-1, 1), 1)
        turned = cv2.warpAffine(pixels, turn, pixels.shape[1::-1], flags=cv2.INTER_CUBIC, borderValue=(255,) * 3)
        scanned = 20 + 0.88 * cv2.GaussianBlur(turned, (0, 0), 0.5) + rng.normal(0, 3, pixels.shape[:2])[..., None]
        return scanned.clip(0, 255).astype(np.uint8)

    def pdf(self, printed: Printed, font: str, size: int) -> bytes:
        self._set(printed, font, size)
        return self._page.pdf(prefer_css_page_size=True, print_background=True, page_ranges="1")

    def _set(self, printed: Printed, font: str, size: int) -> None:
        # The sans-serif font has no metrics for columns, and loses its marks in them.
        font = MING if printed.is_vertical and font == SANS else font
        sides = {"width": _WIDTH * size, "height": _HEIGHT * size}
        style = _STYLE % {"size": size, "font": font, **sides}
        kind = "columns" * printed.is_vertical
        self._page.set_viewport_size(sides)
        self._page.set_content(f'<!DOCTYPE html><style>{style}</style><body lang="zh" class="{kind}">{printed.markup}')


@contextmanager
def press() -> Iterator[Press]:
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=flags, chromium_sandbox=os.geteuid() != 0
        )
        yield Press(browser)
