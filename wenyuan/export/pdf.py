"""Searchable PDF/A-2: each scan under invisible text that lies on its glyphs."""

import re
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import pikepdf
from pikepdf import Array, Dictionary, Name
from PIL import ImageCms

from wenyuan.archive.reader import Reading
from wenyuan.edition.book import Edition, reliable_asides
from wenyuan.export.delivery import Delivery
from wenyuan.export.markup import software_version, storable
from wenyuan.export.pdf_font import InvisibleFont
from wenyuan.export.pdf_images import USUAL_DPI, PdfImage, pdf_image
from wenyuan.export.pdf_text import invisible_text
from wenyuan.records.errors import InputError
from wenyuan.records.page import Line, enclosing, quarter_turns

_LONGEST_PAGE = 14_400  # points: the format's limit
# pikepdf holds new images in memory until it saves, so pages go to a file of their own after this many bytes.
_PART_BYTES = 64 << 20
_PRINTED = 4  # the flag that PDF/A asks of an annotation
# In a file that reads from the right, PDFium (as in Chrome) reverses the stretches of a line between its marks and its
# rarest characters. So a book is declared to do so only if this share of its lines are columns without any.
_PLAIN = re.compile("[\u3400-\u9fff]*")
_PLAIN_SHARE = 0.9


class _Pages:
    """A book's pages, in temporary files."""

    def __init__(self, delivery: Delivery, folder: Path) -> None:
        self.font = InvisibleFont()
        self.files = list[Path]()
        self.is_archival = True
        self._lines = 0
        self._plain_columns = 0
        self._failures = delivery.failures
        self._folder = folder
        self._part = pikepdf.new()
        self._images = list[PdfImage]()

    def add(self, reading: Reading) -> None:
        page = reading.page
        pdf = self._part
        images = Dictionary()
        picture = ""
        dpi = USUAL_DPI
        drawn = None
        try:
            image = pdf_image(pdf, reading.scan)
            images.Scan = image.xobject
            dpi = image.dpi
            drawn = image.text
            picture = f"q {page.width} 0 0 {page.height} 0 0 cm {image.matrix} cm /Scan Do Q\n"
            self._images.append(image)
            self.is_archival &= image.is_archival
        except InputError as error:
            self._failures.append((str(reading.scan), str(error)))
        scale = min(72 / dpi, _LONGEST_PAGE / max(page.width, page.height))
        content = f"q {scale:.6f} 0 0 {scale:.6f} 0 0 cm\n{picture}{''.join(invisible_text(page, self.font, drawn))}Q"
        sheet = Dictionary(Type=Name.Page, MediaBox=[0, 0, page.width * scale, page.height * scale])
        sheet.Resources = Dictionary(XObject=images)
        sheet.Contents = pdf.make_stream(content.encode())
        sheet.Rotate = -90 * quarter_turns(page.skew) % 360
        if asides := reliable_asides(page):
            sheet.Annots = [_annotation(pdf, line, page.height, scale) for line in asides]
        pdf.pages.append(pikepdf.Page(pdf.make_indirect(sheet)))
        self._lines += len(page.lines)
        if page.direction == "vertical":
            self._plain_columns += sum(bool(_PLAIN.fullmatch(line.text)) for line in page.lines)
        if sum(image.size for image in self._images) > _PART_BYTES:
            self.flush()

    @property
    def reads_leftward(self) -> bool:
        return self._plain_columns > _PLAIN_SHARE * self._lines

    def flush(self) -> None:
        self.files.append(self._folder / f"{len(self.files)}.pdf")
        self._part.save(self.files[-1])
        self._part = pikepdf.new()
        self._images = []


def write(delivery: Delivery) -> None:
    """A page whose scan cannot be opened holds the text alone."""
    edition = delivery.edition
    with TemporaryDirectory() as folder, ExitStack() as opened, pikepdf.new() as pdf:
        pages = _Pages(delivery, Path(folder))
        for reading, _ in edition.pages():
            pages.add(reading)
        pages.flush()
        for file in pages.files:
            pdf.pages.extend(opened.enter_context(pikepdf.open(file)).pages)
        font = pages.font.embed(pdf)
        for page in pdf.pages:
            page.obj.Resources.Font = Dictionary(F=font)
        pdf.Root.ViewerPreferences = Dictionary(
            Direction=Name.R2L if pages.reads_leftward else Name.L2R, DisplayDocTitle=True
        )
        _add_leaves(pdf, edition)
        _add_record(pdf, edition, pages.is_archival)
        with delivery.destination.writing(edition.book, ".pdf") as path:
            pdf.save(path, min_version="1.7")


def _annotation(pdf: pikepdf.Pdf, line: Line, height: int, scale: float) -> Dictionary:
    """A strip, a margin or a red note, where it can be read and does not run into the text."""
    left, top, right, bottom = enclosing(line.glyphs)
    place = [left * scale, (height - bottom) * scale, right * scale, (height - top) * scale]
    blank = pdf.make_stream(b"", Type=Name.XObject, Subtype=Name.Form, BBox=place, Resources=Dictionary())
    return Dictionary(
        Type=Name.Annot, Subtype=Name.Square, Rect=place, Contents=line.text, F=_PRINTED, AP=Dictionary(N=blank)
    )


def _add_leaves(pdf: pikepdf.Pdf, edition: Edition) -> None:
    names = edition.archive.page_names(edition.book)
    labels = (Dictionary(P=edition.leaves[name].cited or name) for name in names)
    pdf.Root.PageLabels = Dictionary(Nums=Array([part for pair in enumerate(labels) for part in pair]))
    with pdf.open_outline() as outline:
        for juan, numbers in groupby(range(len(names)), key=lambda number: edition.leaves[names[number]].cited_juan):
            if juan:
                outline.root.append(pikepdf.OutlineItem(juan, next(numbers)))


def _add_record(pdf: pikepdf.Pdf, edition: Edition, is_archival: bool) -> None:
    record = {name: storable(value) for name, value in edition.record.described().items()}
    pdf.Root.Lang = edition.language
    profile = pdf.make_stream(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), N=3)
    intent = Dictionary(
        Type=Name.OutputIntent, S=Name.GTS_PDFA1, OutputConditionIdentifier="sRGB", DestOutputProfile=profile
    )
    pdf.Root.OutputIntents = [intent]
    about = "; ".join(record[name] for name in ("edition", "date", "institution", "shelfmark") if name in record)
    fields = {
        "dc:title": record["title"],
        "dc:creator": [record["author"]] if "author" in record else None,
        "dc:description": about,
        "dc:identifier": record.get("shelfmark"),
        "dc:rights": record.get("rights"),
        "pdf:Producer": f"Wenyuan {software_version()}",
        "pdfaid:part": "2" if is_archival else "",
        "pdfaid:conformance": "B" if is_archival else "",
    }
    with pdf.open_metadata(set_pikepdf_as_editor=False) as metadata:
        metadata.update({name: value for name, value in fields.items() if value})
