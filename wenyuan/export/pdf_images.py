"""A scan as a PDF image: its own compressed bytes where PDF can hold them, and otherwise losslessly."""

import io
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin

from wenyuan.scans import images
from wenyuan.scans.scan import Scan

_SPACES = {"L": "/DeviceGray", "RGB": "/DeviceRGB", "CMYK": "/DeviceCMYK"}
# For each EXIF orientation, the matrix that puts the stored image upright in the unit square.
_UPRIGHT = {
    1: "1 0 0 1 0 0",
    2: "-1 0 0 1 1 0",
    3: "-1 0 0 -1 1 1",
    4: "1 0 0 -1 0 1",
    5: "0 -1 -1 0 1 1",
    6: "0 -1 1 0 0 1",
    7: "0 1 1 0 0 0",
    8: "0 1 -1 0 1 0",
}
_USUAL_DPI = 300.0


class PdfImage(NamedTuple):
    entries: str
    data: bytes
    matrix: str = _UPRIGHT[1]
    dpi: float = _USUAL_DPI


def pdf_image(scan: Scan) -> PdfImage:
    if Path(scan.source).suffix.lower() == ".pdf":
        from wenyuan.scans import pdfs

        with images.naming_the_cause():
            jpeg, dpi = pdfs.sole_jpeg(scan.source, scan.frame)
            found = _as_stored(Image.open(io.BytesIO(jpeg)), jpeg, oriented=False) if jpeg else None
        return (found or _lossless(images.load_scan(scan)))._replace(dpi=dpi)
    with images.opened(scan) as image:
        stated = float(image.info.get("dpi", (0,))[0])
        stored = image.format in ("JPEG", "MPO", "JPEG2000")
        found = _as_stored(image, images.encoded(scan)) if stored else None
        # 72 and 96 are what programs write when they do not know.
        return (found or _lossless(images.to_pixels(image)))._replace(dpi=stated if stated > 96 else _USUAL_DPI)


def _entries(width: int, height: int, rest: str) -> str:
    return f"/Type/XObject/Subtype/Image/Width {width}/Height {height}{rest}"


def _as_stored(image: Image.Image, data: bytes, oriented: bool = True) -> PdfImage | None:
    if image.mode not in _SPACES:
        return None
    if image.format == "JPEG2000":
        return PdfImage(_entries(*image.size, f"/ColorSpace{_SPACES[image.mode]}/Filter/JPXDecode"), data)
    inverted = "/Decode[1 0 1 0 1 0 1 0]" if image.mode == "CMYK" else ""
    entries = _entries(*image.size, f"/ColorSpace{_SPACES[image.mode]}/BitsPerComponent 8{inverted}/Filter/DCTDecode")
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1) if oriented else 1
    return PdfImage(entries, data, _UPRIGHT.get(orientation, _UPRIGHT[1]))


def _lossless(pixels: np.ndarray) -> PdfImage:
    height, width = pixels.shape[:2]
    if pixels.ndim == 2 and ((pixels == 0) | (pixels == 255)).all():
        file = io.BytesIO()
        Image.fromarray(pixels > 0).save(file, "TIFF", compression="group4", strip_size=1 << 40)
        tags = TiffImagePlugin.TiffImageFile(io.BytesIO(file.getvalue())).tag_v2
        (start,), (size,) = tags[TiffImagePlugin.STRIPOFFSETS], tags[TiffImagePlugin.STRIPBYTECOUNTS]
        fax = f"/Filter/CCITTFaxDecode/DecodeParms<</K -1/Columns {width}/Rows {height}/BlackIs1 true>>"
        return PdfImage(
            _entries(width, height, f"/ColorSpace/DeviceGray/BitsPerComponent 1{fax}"),
            file.getvalue()[start : start + size],
        )
    space, colours = ("/DeviceGray", 1) if pixels.ndim == 2 else ("/DeviceRGB", 3)
    flate = f"/Filter/FlateDecode/DecodeParms<</Predictor 2/Colors {colours}/Columns {width}>>"
    differences = np.diff(pixels, axis=1, prepend=np.zeros_like(pixels[:, :1]))
    return PdfImage(
        _entries(width, height, f"/ColorSpace{space}/BitsPerComponent 8{flate}"),
        zlib.compress(differences.tobytes(), 4),
    )
