"""Decoding a page, however it was saved, to upright grey [H, W] or RGB [H, W, 3] bytes."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import NamedTuple, Self

import numpy as np
from PIL import ExifTags, Image, ImageOps

from wenyuan.records.errors import InputError
from wenyuan.records.own_text import OwnText
from wenyuan.records.scan import DJVU_SUFFIXES, FOREIGN_SUFFIXES, HEIF_SUFFIXES, ZIP_SUFFIXES, Scan
from wenyuan.scans import zips
from wenyuan.scans.decoding import check_size, naming_the_cause

_FORMATS = ("PNG", "JPEG", "JPEG2000", "WEBP", "BMP", "TIFF", "GIF", "PPM", "AVIF")
# The bits of a TIFF's NewSubfileType that mark a reduced copy and a mask, and that which marks a page.
_NO_PAGE = 0b101
_PAGE = 0b010
# Reduced by this factor, two frames are one image if they differ by no more than this share of what the first varies.
_COMPARED_REDUCTION = 4
_SAME_IMAGE = 0.25
# The EXIF orientations that swap width and height.
_ON_ITS_SIDE = (5, 6, 7, 8)


class Decoded(NamedTuple):
    pixels: np.ndarray
    reduction: int  # each pixel stands for this many of the scan's, each way
    width: int  # of the scan
    height: int
    text: OwnText | None = None

    @classmethod
    def whole(cls, pixels: np.ndarray, text: OwnText | None = None) -> Self:
        return cls(pixels, 1, pixels.shape[1], len(pixels), text)


def load_scan(scan: Scan) -> np.ndarray:
    """Decode a page. Any failure is an InputError that names the cause."""
    return decode(scan).pixels


def decode(scan: Scan, reduction: int = 1) -> Decoded:
    """Decode a page, reduced by this power of two or a lesser one where that saves work, as it does for a JPEG."""
    if renderer := document_module(scan):
        with naming_the_cause():
            image, text = renderer.render(scan)
            return Decoded.whole(to_pixels(image), text)
    with opened(scan) as image:
        width, height = image.size
        if reduction == 1 or image.format not in ("JPEG", "MPO") or min(width, height) < reduction:
            return Decoded.whole(to_pixels(image))
        image.draft(None, (width // reduction, height // reduction))
        reduction = round(width / image.width)
        if image.getexif().get(ExifTags.Base.Orientation) in _ON_ITS_SIDE:
            width, height = height, width
        return Decoded(to_pixels(image), reduction, width, height)


def document_module(scan: Scan) -> ModuleType | None:
    """For a PDF or a DjVu, the module that can `count_pages` and `render` them. Each is slow to import."""
    if scan.suffix == ".pdf":
        from wenyuan.scans import pdfs

        return pdfs
    if scan.suffix in DJVU_SUFFIXES:
        from wenyuan.scans import djvu

        return djvu
    return None


@contextmanager
def opened(scan: Scan) -> Iterator[Image.Image]:
    """The page's image, not yet decoded."""
    with naming_the_cause():
        _refuse_what_is_no_image(scan)
        if scan.suffix in HEIF_SUFFIXES:
            import pi_heif

            pi_heif.register_heif_opener()
        formats = (*_FORMATS, "HEIF") if scan.suffix in HEIF_SUFFIXES else _FORMATS
        # Given a name and not a stream, Pillow maps an uncompressed TIFF and loses its orientation.
        with zips.open_scan(scan) as stream, Image.open(stream, formats=formats) as image:
            if scan.frame:
                image.seek(scan.frame - 1)
            check_size(*image.size)
            yield image


def encoded(scan: Scan) -> bytes:
    """The bytes of the page's image file."""
    with zips.open_scan(scan) as stream:
        return stream.read()


def page_frames(scan: Scan) -> list[int]:
    """The numbers, from 1, of an image's frames, but for thumbnails and the reduced copies of a pyramid."""
    numbers = list[int]()
    last = np.zeros(2)
    with opened(scan) as image:
        for number in range(getattr(image, "n_frames", 1)):
            image.seek(number)
            size = np.array(image.size)
            kind = getattr(image, "tag_v2", {}).get(ExifTags.Base.NewSubfileType, 0)
            may_be_copy = np.abs(last / 2 - size).max() < 1 and not kind & _PAGE
            if not kind & _NO_PAGE and not (may_be_copy and _repeats_the_last(image)):
                numbers.append(number + 1)
            last = size
    return numbers or [1]


def _repeats_the_last(image: Image.Image) -> bool:
    """Whether a frame shows what the one before it does. Some pyramids do not mark their copies."""
    size = max(1, image.width // _COMPARED_REDUCTION), max(1, image.height // _COMPARED_REDUCTION)
    views = []
    for number in (image.tell() - 1, image.tell()):
        image.seek(number)
        views.append(
            np.asarray(Image.fromarray(to_pixels(image)).convert("L").resize(size, Image.Resampling.BOX), float)
        )
    return bool(np.abs(views[0] - views[1]).mean() <= _SAME_IMAGE * np.abs(views[0] - views[0].mean()).mean())


def _refuse_what_is_no_image(scan: Scan) -> None:
    if scan.size == 0:
        raise InputError("the file is empty")
    if scan.suffix in FOREIGN_SUFFIXES:
        raise InputError(f"a {scan.suffix} file cannot be read: unpack it, or save it as PDF or TIFF")
    if scan.suffix in ZIP_SUFFIXES and scan.member:
        raise InputError("a ZIP inside a ZIP cannot be read: unpack the outer one")
    if scan.suffix in ZIP_SUFFIXES:
        zips.members(scan)
        raise InputError("the ZIP holds no image, PDF or DjVu")


def to_pixels(image: Image.Image) -> np.ndarray:
    check_size(*image.size)
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        # Scanners fill anything from 10 to 16 of the bits.
        deep = np.asarray(image, np.float32)
        return np.clip(deep * (255 / max(float(deep.max()), 1e-9)) + 0.5, 0, 255).astype(np.uint8)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode in ("1", "L"):
        return np.asarray(image if image.mode == "L" else image.convert("L"))
    image = image if image.mode == "RGB" else image.convert("RGB")
    red, green, blue = image.resize((image.width // 3 + 1, image.height // 3 + 1), Image.Resampling.NEAREST).split()
    return np.asarray(image.getchannel("G") if red == green == blue else image)
