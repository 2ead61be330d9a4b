"""Pictures of an archive's pages and glyphs."""

import threading
from pathlib import Path

import cv2
import numpy as np
from cachetools import LRUCache

from wenyuan.records.errors import InputError
from wenyuan.records.page import Box
from wenyuan.records.scan import Scan
from wenyuan.scans.images import load_scan
from wenyuan.search.pages import PageSummary

_MOST_PIXELS = 12_000_000
_CACHED_BYTES = 64 << 20
_LONGEST_JPEG = 65_000


class Pictures:
    def __init__(self, archive: Path) -> None:
        self._archive = archive
        self._scans = LRUCache[Scan, np.ndarray](_CACHED_BYTES, lambda pixels: pixels.nbytes)
        self._lock = threading.Lock()  # One scan is decoded at a time, which bounds memory.

    def jpeg(self, page: PageSummary, box: Box | None) -> bytes:
        """A page or a part of it, upright."""
        pixels = self._pixels(page.scan(self._archive))
        if box:
            left, top, right, bottom = (side * pixels.shape[1] // page.width for side in box)
            pixels = pixels[top : max(bottom, top + 1), left : max(right, left + 1)]
        if pixels.size == 0:
            raise InputError("the box lies outside the page")
        pixels = np.rot90(pixels, page.turns)
        return cv2.imencode(".jpg", pixels if pixels.ndim == 2 else pixels[..., ::-1])[1].tobytes()

    def _pixels(self, scan: Scan) -> np.ndarray:
        with self._lock:
            if scan not in self._scans:
                self._scans[scan] = _reduced(scan)
            return self._scans[scan]


def _reduced(scan: Scan) -> np.ndarray:
    try:
        pixels = load_scan(scan)
    except InputError as error:
        raise InputError(f"the scan {scan} cannot be shown: {error}") from None
    scale = min((_MOST_PIXELS / (pixels.shape[0] * pixels.shape[1])) ** 0.5, _LONGEST_JPEG / max(pixels.shape))
    return pixels if scale >= 1 else cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
