"""A scan as a PDF image: its own compressed bytes where PDF can hold them, and otherwise losslessly."""

import io
import zlib
from typing import Any, NamedTuple

import numpy as np
import pikepdf
from pikepdf import Dictionary, Name
from PIL import ExifTags, Image, TiffImagePlugin

from wenyuan.records.own_text import OwnText
from wenyuan.records.scan import Scan
from wenyuan.scans import images, pdfs
from wenyuan.scans.decoding import naming_the_cause

_SPACES = {"L": Name.DeviceGray, "RGB": Name.DeviceRGB, "CMYK": Name.DeviceCMYK}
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
USUAL_DPI = 300.0
# The mode of rendering text that draws nothing.
_INVISIBLE = 3
# PDF/A allows neither beside an sRGB output intent. It has many rules for fonts, which a source's own may break.
_NOT_ARCHIVAL = b"/DeviceCMYK", b"/LZWDecode"


class PdfImage(NamedTuple):
    xobject: pikepdf.Object
    size: int  # in bytes
    matrix: str = _UPRIGHT[1]  # which puts it upright in the unit square
    dpi: float = USUAL_DPI
    is_archival: bool = True
    source: pikepdf.Pdf | None = None  # which must stay open until the image is saved
    text: OwnText | None = None  # that it draws itself


def pdf_image(pdf: pikepdf.Pdf, scan: Scan) -> PdfImage:
    if scan.suffix == ".pdf":
        with naming_the_cause():
            scale, is_covered = pdfs.layers_of(scan)
            text = images.decode(scan).text if pdfs.may_draw_text(scan) else None
            if not (is_covered or text):
                return _lossless(pdf, images.load_scan(scan))._replace(dpi=72 * scale)
            return _own_page(pdf, pdfs.extract_page(scan), text is not None)._replace(dpi=72 * scale, text=text)
    if images.document_module(scan):
        return _lossless(pdf, images.load_scan(scan))
    with images.opened(scan) as image:
        stated = float(image.info.get("dpi", (0,))[0])
        is_kept = image.format in ("JPEG", "MPO", "JPEG2000") and image.mode in _SPACES
        found = _as_stored(pdf, image, images.encoded(scan)) if is_kept else _lossless(pdf, images.to_pixels(image))
    # 72 and 96 are what programs write when they do not know.
    return found._replace(dpi=stated if stated > 96 else USUAL_DPI)


def _own_page(pdf: pikepdf.Pdf, content: bytes, shows_text: bool) -> PdfImage:
    """A PDF's page as it is, but for text that does not show, which is another program's reading."""
    source = pikepdf.open(io.BytesIO(content))
    page = source.pages[0]
    media = pikepdf.Rectangle(page.mediabox)
    crop = pikepdf.Rectangle(page.cropbox)
    page.trimbox = (media & crop).as_array()
    form = page.as_form_xobject()
    streams = [each for each in source.objects if isinstance(each, pikepdf.Stream) and "/Subtype" in each]
    for stream in streams:
        if stream.Subtype == Name.Form:
            (_remove_invisible_text if shows_text else _remove_text)(stream)
        elif "/Interpolate" in stream:
            del stream.Interpolate
    written = b"".join(each.stream_dict.unparse(resolved=True) for each in streams)
    left, bottom, right, top = map(float, form.BBox.as_list())
    placing = pikepdf.Matrix(*map(float, form.get("/Matrix", (1, 0, 0, 1, 0, 0))))
    shown = placing.transform(pikepdf.Rectangle(left, bottom, right, top))
    to_unit = 1 / shown.width, 0, 0, 1 / shown.height, -shown.llx / shown.width, -shown.lly / shown.height
    is_archival = not any(name in written for name in _NOT_ARCHIVAL) and not shows_text
    matrix = " ".join(f"{each:.10f}" for each in to_unit)
    return PdfImage(pdf.copy_foreign(form), len(content), matrix, is_archival=is_archival, source=source)


def _remove_text(form: pikepdf.Object) -> None:
    kept = []
    in_text = False
    for instruction in pikepdf.parse_content_stream(form):
        in_text |= str(instruction.operator) == "BT"
        if not in_text and str(instruction.operator) != "Tf":
            kept.append(instruction)
        in_text &= str(instruction.operator) != "ET"
    form.write(pikepdf.unparse_content_stream(kept))
    if "/Font" in form.get("/Resources", {}):
        del form.Resources.Font


def _remove_invisible_text(form: pikepdf.Object) -> None:
    kept = []
    are_invisible = [False]
    for instruction in pikepdf.parse_content_stream(form):
        operator = str(instruction.operator)
        if operator == "q":
            are_invisible.append(are_invisible[-1])
        elif operator == "Q" and len(are_invisible) > 1:
            are_invisible.pop()
        elif operator == "Tr":
            are_invisible[-1] = list(instruction.operands) == [_INVISIBLE]
        if not (are_invisible[-1] and operator in ("Tj", "TJ", "'", '"')):
            kept.append(instruction)
    form.write(pikepdf.unparse_content_stream(kept))


def _image(pdf: pikepdf.Pdf, data: bytes, width: int, height: int, **entries: Any) -> PdfImage:
    stream = pdf.make_stream(data, Type=Name.XObject, Subtype=Name.Image, Width=width, Height=height, **entries)
    return PdfImage(stream, len(data), is_archival=entries["ColorSpace"] != Name.DeviceCMYK)


def _as_stored(pdf: pikepdf.Pdf, image: Image.Image, data: bytes) -> PdfImage:
    if image.format == "JPEG2000":
        return _image(pdf, data, *image.size, ColorSpace=_SPACES[image.mode], Filter=Name.JPXDecode)
    found = _image(pdf, data, *image.size, ColorSpace=_SPACES[image.mode], BitsPerComponent=8, Filter=Name.DCTDecode)
    if image.mode == "CMYK":
        found.xobject.Decode = [1, 0] * 4
    return found._replace(matrix=_UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1), _UPRIGHT[1]))


def _lossless(pdf: pikepdf.Pdf, pixels: np.ndarray) -> PdfImage:
    height, width = pixels.shape[:2]
    if pixels.ndim == 2 and ((pixels == 0) | (pixels == 255)).all():
        file = io.BytesIO()
        Image.fromarray(pixels > 0).save(file, "TIFF", compression="group4", strip_size=1 << 40)
        tags = TiffImagePlugin.TiffImageFile(io.BytesIO(file.getvalue())).tag_v2
        (start,) = tags[TiffImagePlugin.STRIPOFFSETS]
        (size,) = tags[TiffImagePlugin.STRIPBYTECOUNTS]
        data = file.getvalue()[start : start + size]
        bits = 1
        method = Name.CCITTFaxDecode
        parameters = Dictionary(K=-1, Columns=width, Rows=height, BlackIs1=True)
    else:
        differences = np.diff(pixels, axis=1, prepend=np.zeros_like(pixels[:, :1]))
        data = zlib.compress(differences.tobytes(), 4)
        bits = 8
        method = Name.FlateDecode
        parameters = Dictionary(Predictor=2, Colors=pixels[0, 0].size, Columns=width)
    space = _SPACES["L" if pixels.ndim == 2 else "RGB"]
    return _image(
        pdf, data, width, height, ColorSpace=space, BitsPerComponent=bits, Filter=method, DecodeParms=parameters
    )
