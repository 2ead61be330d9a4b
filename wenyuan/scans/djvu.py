"""Pages inside DjVu files."""

from dataclasses import replace
from functools import lru_cache

import djvu_rs
from PIL import Image

from wenyuan.records.scan import Scan
from wenyuan.scans.decoding import check_size
from wenyuan.scans.zips import open_scan


def count_pages(file: Scan) -> int:
    return _document(file).page_count()


def render(scan: Scan) -> tuple[Image.Image, None]:
    """The page, which draws no text of its own."""
    page = _document(replace(scan, frame=0)).page(max(0, scan.frame - 1))
    check_size(page.width, page.height)
    return page.render().to_pil().convert("RGB"), None


@lru_cache(maxsize=1)
def _document(file: Scan) -> djvu_rs.Document:
    with open_scan(file) as stream:
        return djvu_rs.Document.from_bytes(stream.read())
