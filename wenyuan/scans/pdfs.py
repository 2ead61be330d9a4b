"""Pages inside PDF files, rendered one at a time at the resolution of the scan that each holds."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager

import pypdfium2 as pdfium
from PIL import Image

from wenyuan.errors import InputError
from wenyuan.scans.images import check_size

# Pixels for each point, for a page that holds no scan: 300 dpi.
_PRINT_SCALE = 300 / 72
# An image that covers less of the page than this is a logo or a stamp, not the scan.
_LEAST_COVER = 0.05


@contextmanager
def document(source: str) -> Iterator[pdfium.PdfDocument]:
    """An open PDF. It is opened for each page, because pdfium keeps whatever it has read until it is closed."""
    try:
        opened = pdfium.PdfDocument(source)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError("the PDF is encrypted: save a copy without its password") from None
        raise InputError("the PDF is empty, damaged or truncated") from None
    with closing(opened):
        yield opened


def count_pages(source: str) -> int:
    with document(source) as pdf:
        return len(pdf)


def render(source: str, number: int) -> Image.Image:
    """Page `number`, from 1, turned as a viewer shows it."""
    with document(source) as pdf:
        page = pdf[max(0, number - 1)]
        width, height = page.get_size()
        scale = _scan_scale(page, width * height)
        check_size(width * scale, height * scale)
        # pdfium rounds sizes up, and one pixel too many would resample the whole scan.
        return page.render(scale * (1 - 1e-5), may_draw_forms=False).to_pil().convert("RGB")


def _scan_scale(page: pdfium.PdfPage, area: float) -> float:
    scales = []
    for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        covered, part = 1.0, image
        while part is not None:
            matrix = part.get_matrix()
            covered, part = covered * abs(matrix.a * matrix.d - matrix.b * matrix.c), part.container
        if covered > _LEAST_COVER * area:
            scales.append(math.sqrt(math.prod(image.get_px_size()) / covered))
    return max(scales, default=_PRINT_SCALE)


def sole_jpeg(source: str, number: int) -> tuple[bytes | None, float]:
    """The JPEG or JPEG 2000 that is all of an upright page, if there is one; and the page's resolution in dpi."""
    with document(source) as pdf:
        page = pdf[max(0, number - 1)]
        width, height = page.get_size()
        dpi = 72 * _scan_scale(page, width * height)
        objects = [each for each in page.get_objects() if each.type != pdfium.raw.FPDF_PAGEOBJ_TEXT]
        if len(objects) != 1 or not isinstance(objects[0], pdfium.PdfImage) or page.get_rotation():
            return None, dpi
        image = objects[0]
        fills = math.dist(image.get_matrix().get(), (width, 0, 0, height, 0, 0)) < 0.5
        plain = image.get_filters() in (["DCTDecode"], ["JPXDecode"]) and image.get_metadata().bits_per_pixel in (8, 24)
        return bytes(image.get_data()) if fills and plain else None, dpi
