"""A page's own content: the digest by which it is known wherever it lies, and its bytes for a worker elsewhere."""

import hashlib
import io
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from PIL import Image

from wenyuan.io import remote
from wenyuan.records.scan import Scan
from wenyuan.scans import images
from wenyuan.scans.decoding import naming_the_cause


class PageFile(NamedTuple):
    """A file of just one page."""

    content: bytes
    suffix: str
    digest: str  # as `image_digest` gives it

    def decode(self, reduction: int = 1) -> images.Decoded:
        with TemporaryDirectory() as folder:
            path = Path(folder) / f"page{self.suffix}"
            path.write_bytes(self.content)
            return images.decode(Scan(str(path), len(self.content), 0), reduction)


def page_file(scan: Scan) -> PageFile:
    with naming_the_cause():
        if scan.frame and scan.suffix == ".pdf":
            from wenyuan.scans import pdfs

            return PageFile(pdfs.extract_page(scan), ".pdf", image_digest(scan))
        if scan.frame:
            file = io.BytesIO()
            pixels = images.load_scan(scan)
            Image.fromarray(pixels).save(file, "PNG", compress_level=1)
            return PageFile(file.getvalue(), ".png", pixel_digest(pixels))
        content = images.encoded(scan)
        return PageFile(content, scan.suffix, hashlib.sha256(content).hexdigest())


def image_digest(scan: Scan) -> str:
    """The SHA-256 of an image file, in a ZIP or not; of what a PDF's page draws; or of another frame's pixels."""
    with naming_the_cause():
        if scan.is_whole_file:
            return file_digest(scan)
        if not scan.frame:
            return hashlib.sha256(images.encoded(scan)).hexdigest()
        if is_known_by_pixels(scan):
            return pixel_digest(images.load_scan(scan))
        from wenyuan.scans import pdfs

        return hashlib.sha256(b"".join(pdfs.content_of(scan))).hexdigest()


def is_known_by_pixels(scan: Scan) -> bool:
    return bool(scan.frame) and scan.suffix != ".pdf"


def pixel_digest(pixels: np.ndarray) -> str:
    digest = hashlib.sha256(repr(pixels.shape).encode())
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.hexdigest()


def file_digest(scan: Scan) -> str:
    """The SHA-256 of the whole file. The pages of one PDF or ZIP share it."""
    with naming_the_cause():
        return (
            _file_digest(scan.source, scan.size, scan.modified)
            if scan.frame or scan.member
            else remote.sha256(scan.source)
        )


@lru_cache(maxsize=4)
def _file_digest(source: str, size: int, modified: int) -> str:
    return remote.sha256(source)
