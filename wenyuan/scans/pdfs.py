"""Pages inside PDF files, rendered one at a time at the resolution of the scan that each holds."""

import atexit
import io
import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from PIL import Image

from wenyuan.io.failures import GuardedStream
from wenyuan.records.errors import InputError, PassingError
from wenyuan.records.own_text import OwnText
from wenyuan.records.scan import Scan
from wenyuan.scans.decoding import check_size, naming_the_cause
from wenyuan.scans.pdf_layers import Layers, drawn_content, find_layers, hide_text
from wenyuan.scans.pdf_text import own_text, shown_over
from wenyuan.scans.zips import open_scan

# pdfium keeps whatever it has read until a file is closed, and opening one takes time in proportion to its pages.
# So it is opened again after about this many bytes of pages.
_BYTES_BETWEEN_OPENINGS = 32 << 20
# pdfium must not be used from two threads at once.
_LOCK = threading.RLock()


class _QuietStream(GuardedStream):
    """pdfium reads through a callback, in which an exception would only be printed."""

    def readinto(self, buffer: Any) -> int:
        if self.failure is None:
            with suppress(PassingError):
                return super().readinto(buffer)
        return 0


@dataclass
class _Opened:
    file: Scan
    stream: GuardedStream
    pdf: pdfium.PdfDocument
    bytes_read: float = 0


_last: list[_Opened] = []


@atexit.register
def _close() -> None:
    while _last:
        _last.pop().pdf.close()


@contextmanager
def _document(scan: Scan) -> Iterator[pdfium.PdfDocument]:
    file = replace(scan, frame=0)
    with _LOCK:
        if _last and (_last[0].file != file or _last[0].bytes_read > _BYTES_BETWEEN_OPENINGS):
            _close()
        if not _last:
            stream = _QuietStream(open_scan(file))
            with _raising_failure_of(stream):
                _last.append(_Opened(file, stream, _open(stream)))
        _last[0].bytes_read += file.size / max(1, len(_last[0].pdf))
        with _raising_failure_of(_last[0].stream):
            yield _last[0].pdf


@contextmanager
def _raising_failure_of(stream: GuardedStream) -> Iterator[None]:
    """pdfium goes on after a failed read, and draws an empty page. Whatever it then makes or keeps is dropped."""
    try:
        yield
    finally:
        if stream.failure:
            _close()
            raise stream.failure


@contextmanager
def _page(scan: Scan) -> Iterator[pdfium.PdfPage]:
    with _document(scan) as pdf, closing(pdf[max(0, scan.frame - 1)]) as page:
        yield page


def _open(stream: GuardedStream) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(stream, autoclose=True)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError("the PDF is encrypted: save a copy without its password") from None
        raise InputError("the PDF is empty, damaged or truncated") from None


def count_pages(file: Scan) -> int:
    with _document(file) as pdf:
        return len(pdf)


def extract_page(scan: Scan) -> bytes:
    """A PDF of the one page."""
    file = io.BytesIO()
    with _document(scan) as pdf, closing(pdfium.PdfDocument.new()) as single:
        single.import_pages(pdf, [max(0, scan.frame - 1)])
        single.save(file)
    return file.getvalue()


def layers_of(scan: Scan) -> Layers:
    with _page(scan) as page:
        return find_layers(page, extract_page(scan))


def content_of(scan: Scan) -> list[bytes]:
    """What a page draws, wherever it stands and in whichever file."""
    with _page(scan) as page:
        return drawn_content(page, extract_page(scan))


def may_draw_text(scan: Scan) -> bool:
    """A quick test. Only rendering shows whether an image hides that text."""
    with _page(scan) as page:
        return own_text(page, *(math.ceil(side) for side in page.get_size())) is not None


def render(scan: Scan) -> tuple[Image.Image, OwnText | None]:
    """The page as a viewer shows it, and the text that it draws visibly."""
    scale, is_covered = layers_of(scan)
    with _page(scan) as page:
        width, height = page.get_size()
        check_size(width * scale, height * scale)

        def drawn() -> Image.Image:
            # pdfium rounds sizes up, and one pixel too many would resample the whole scan.
            bitmap = page.render(scale * (1 - 1e-5), may_draw_forms=False, draw_annots=not is_covered)
            return bitmap.to_pil().convert("RGB")

        image = drawn()
        text = own_text(page, *image.size)
        if text is None or not is_covered:
            return image, text
        hide_text(page)
        beneath = np.asarray(drawn())
    text = shown_over(text, np.asarray(image), beneath)
    return image, text and text._replace(beneath=beneath)


def describe(file: Scan) -> dict[str, Any]:
    """What a PDF says of its book and its pages, as the fields of a Record."""
    with naming_the_cause(), _document(file) as pdf:
        names = [replace(file, frame=number + 1).stem for number in range(len(pdf))]
        labels = {name: pdf.get_page_label(number).strip() for number, name in enumerate(names)}
        # Labels that merely count the pages say nothing.
        is_counted = all(label in ("", str(number)) for number, label in enumerate(labels.values(), 1))
        bookmarks: dict[str, str] = {}
        for bookmark in pdf.get_toc():
            number = bookmark.get_dest().get_index() if bookmark.get_dest() else None
            if number is not None and number < len(names) and ("卷" in bookmark.get_title() or bookmark.level == 0):
                bookmarks[names[number]] = bookmark.get_title().strip()
        told: dict[str, Any] = {name: pdf.get_metadata_value(name.title()).strip() for name in ("title", "author")}
    told["labels"] = {} if is_counted else {name: label for name, label in labels.items() if label}
    told["bookmarks"] = bookmarks
    return {name: value for name, value in told.items() if value}
