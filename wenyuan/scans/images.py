"""Decoding a page, however it was saved, to upright grey [H, W] or RGB [H, W, 3] bytes."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from wenyuan.errors import InputError
from wenyuan.scans import zips
from wenyuan.scans.scan import IMAGE_SUFFIXES, ZIP_SUFFIXES, Scan

# A double leaf of 60 x 45 cm at 600 dpi has 151 million pixels.
MAX_PIXELS = 175_000_000
_FORMATS = ("PNG", "JPEG", "JPEG2000", "WEBP", "BMP", "TIFF", "GIF", "PPM")


def load_scan(scan: Scan) -> np.ndarray:
    """Decode a page. Any failure is an InputError that names the cause."""
    if Path(scan.source).suffix.lower() == ".pdf":
        from wenyuan.scans import pdfs

        with naming_the_cause():
            return to_pixels(pdfs.render(scan.source, scan.frame))
    with opened(scan) as image:
        return to_pixels(image)


@contextmanager
def opened(scan: Scan) -> Iterator[Image.Image]:
    """The page's image, not yet decoded."""
    with naming_the_cause():
        if scan.size == 0:
            raise InputError("the file is empty")
        if Path(scan.source).suffix.lower() in ZIP_SUFFIXES and not scan.member:
            zips.members(scan.source)
            raise InputError(f"the ZIP holds no image ({', '.join(sorted(IMAGE_SUFFIXES))})")
        # Given a name and not a stream, Pillow maps an uncompressed TIFF and loses its orientation.
        with (
            io.BytesIO(encoded(scan)) if scan.member else Path(scan.source).open("rb") as stream,
            Image.open(stream, formats=_FORMATS) as image,
        ):
            image.seek(max(0, scan.frame - 1))
            check_size(*image.size)
            yield image


def encoded(scan: Scan) -> bytes:
    """The bytes of the page's image file."""
    return zips.read(scan.source, scan.member) if scan.member else Path(scan.source).read_bytes()


def count_frames(scan: Scan) -> int:
    with opened(scan) as image:
        return getattr(image, "n_frames", 1)


def check_size(width: float, height: float) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{width:.0f} x {height:.0f} pixels is past the limit of {MAX_PIXELS:,}: scale the scan down")


@contextmanager
def naming_the_cause() -> Iterator[None]:
    """Turn whatever a decoder raises for a bad file into an InputError."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise InputError(f"the image is past the limit of {MAX_PIXELS:,} pixels: scale the scan down") from None
    except UnidentifiedImageError:
        raise InputError("the file is not an image in a known format, or is truncated") from None
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(error.strerror) from error
        raise InputError(f"the file is damaged or truncated ({error})") from error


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
