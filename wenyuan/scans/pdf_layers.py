"""Telling a PDF page's scan from what is drawn over it."""

import io
import math
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
import pikepdf
import pypdfium2 as pdfium

# Pixels for each point, for a page that holds no scan: 300 dpi.
_PRINT_SCALE = 300 / 72
# Images that cover less of the page than this are a logo or a stamp, not the scan.
_LEAST_COVER = 0.05
# Those that cover more than this are the page, within wide margins.
_FULL_COVER = 0.4
# A layered scan keeps its text in a mask that is up to this many times as sharp as the paper behind it.
_SHARPEST_MASK = 6.5
# A watermark repeats itself. Text with this many different characters is the page's own.
_FEWEST_OF_A_TEXT = 40
# An image with fewer pixels than this is a background, too coarse to be the scan of a page.
_COARSEST_SCAN = 250_000


class Layers(NamedTuple):
    scale: float  # the scan's pixels for each point
    is_covered: bool  # by its images, which may be a scan or a background


def find_layers(page: pdfium.PdfPage, alone: bytes) -> Layers:
    """`alone` is a PDF of just this page. Images of one resolution count together, as the strips of a scan do."""
    masks = _mask_sizes(alone)
    covers = dict[int, float]()
    scales = dict[int, float]()
    bilevel = set()
    for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        area = _area(image)
        size = image.get_px_size()
        if area and math.prod(size):
            scale = math.sqrt(max(math.prod(size), masks.get(size, 0)) / area)
            step = min(scales, key=lambda each: abs(scales[each] - scale), default=0)
            step = step if math.isclose(scales.get(step, 0), scale, rel_tol=0.05) else len(scales)
            scales.setdefault(step, scale)
            covers[step] = covers.get(step, 0) + area / math.prod(page.get_size())
            if size in masks:
                bilevel.add(step)
    if max(covers.values(), default=0) < _LEAST_COVER:
        return Layers(_PRINT_SCALE, False)
    ground = max(covers, key=lambda step: covers[step])
    sharpest = max(
        scale
        for step, scale in scales.items()
        if covers[step] > covers[ground] / 2
        or (step in bilevel and covers[step] > 4 * _LEAST_COVER and scale < _SHARPEST_MASK * scales[ground])
    )
    is_covered = covers[ground] > _FULL_COVER
    visible = len(_visible_characters(page))
    is_scan = is_covered and visible < _FEWEST_OF_A_TEXT and sharpest**2 * math.prod(page.get_size()) > _COARSEST_SCAN
    return Layers(sharpest if is_scan or not visible else max(sharpest, _PRINT_SCALE), is_covered)


def drawn_content(page: pdfium.PdfPage, alone: bytes) -> list[bytes]:
    """Its size, the places of its parts, its images and masks as they are stored, and the text that may show."""
    parts = [repr((np.round(page.get_size()).tolist(), page.get_rotation())).encode()]
    with closing(page.get_textpage()) as texts:
        for part in page.get_objects(textpage=texts):
            if isinstance(part, pdfium.PdfImage):
                parts.append(bytes(part.get_data()))
            elif isinstance(part, pdfium.PdfTextObj):
                if pdfium.raw.FPDFTextObj_GetTextRenderMode(part) == pdfium.raw.FPDF_TEXTRENDERMODE_INVISIBLE:
                    continue
                parts.append(part.extract().encode(errors="replace"))
            parts.append(np.round(part.get_bounds()).astype(int).tobytes())
    with pikepdf.open(io.BytesIO(alone)) as pdf:
        return parts + sorted(mask.read_raw_bytes() for _, mask in _masks(pdf))


def hide_text(page: pdfium.PdfPage) -> None:
    """Until the page is closed."""
    for text in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_TEXT]):
        pdfium.raw.FPDFTextObj_SetTextRenderMode(text, pdfium.raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def _area(part: pdfium.PdfObject | None) -> float:
    area = 1.0
    while part is not None:
        matrix = part.get_matrix()
        area *= abs(matrix.a * matrix.d - matrix.b * matrix.c)
        part = part.container
    return area


def _mask_sizes(content: bytes) -> dict[tuple[int, int], int]:
    """For the size of each image that is or has a mask, the mask's pixels. pdfium does not tell of masks."""
    with pikepdf.open(io.BytesIO(content)) as pdf:
        return {
            (int(image.Width), int(image.Height)): int(mask.Width) * int(mask.Height) for image, mask in _masks(pdf)
        }


def _masks(pdf: pikepdf.Pdf) -> Iterator[tuple[pikepdf.Stream, pikepdf.Stream]]:
    """Each image that is or has a mask, with that."""
    for image in (each for each in pdf.objects if isinstance(each, pikepdf.Stream) and "/Width" in each):
        mask = image if image.get("/ImageMask") else image.get("/SMask", image.get("/Mask"))
        if isinstance(mask, pikepdf.Stream):
            yield image, mask


def _visible_characters(page: pdfium.PdfPage) -> set[str]:
    invisible = pdfium.raw.FPDF_TEXTRENDERMODE_INVISIBLE
    characters = set[str]()
    with closing(page.get_textpage()) as texts:
        for text in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_TEXT], textpage=texts):
            if pdfium.raw.FPDFTextObj_GetTextRenderMode(text) != invisible:
                characters.update(each for each in text.extract() if not each.isascii())
    return characters
