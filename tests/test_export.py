import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
from conftest import digitize_here, sample, schema
from editions import edition_of_pages
from lxml import etree
from PIL import Image, ImageOps

from wenyuan.archive.reader import Archive
from wenyuan.edition.record import Record
from wenyuan.export import pdf
from wenyuan.export.alto import alto
from wenyuan.export.delivery import Delivery, Options
from wenyuan.export.destination import Destination
from wenyuan.export.formats import export
from wenyuan.export.hocr import hocr
from wenyuan.export.page_xml import page_xml
from wenyuan.export.tei import tei
from wenyuan.records.errors import InputError
from wenyuan.records.page import Box, Glyph, Line
from wenyuan.scans import pdfs
from wenyuan.scans.images import load_scan
from wenyuan.scans.sources import loose_pages

ODD = ["𠀀", "<", "⿰木目", "&"]


@pytest.fixture(scope="module")
def reading(sample_archive):
    """A real page, with awkward characters, a centre strip and unread ink added."""
    found = Archive(sample_archive).reading("鈔書", "page-4")
    lines = list(found.page.lines)
    odd = [replace(glyph, char=char) for glyph, char in zip(lines[1].glyphs, ODD, strict=False)]
    lines[1] = replace(lines[1], glyphs=(*odd, *lines[1].glyphs[len(ODD) :]))
    strip = Line((Glyph("卷", Box(20, 300, 60, 340), 0.5, None, (("卷", 0.5), ("券", 0.4))),), "strip")
    return found._replace(name="1 <a>", page=replace(found.page, lines=(*lines, strip), unread=(Box(5, 5, 9, 9),)))


def edition_of(reading):
    return edition_of_pages(reading, record=Record("<書>"))


def parsed(parts):
    return etree.fromstring("".join(parts).encode())


@pytest.mark.parametrize(("write", "name"), [(page_xml, "pagecontent-2019-07-15.xsd"), (alto, "alto-4-4.xsd")])
def test_exports_are_valid(reading, write, name):
    for page in (
        reading.page,
        replace(reading.page, lines=(), unread=()),
        replace(reading.page, direction="horizontal"),
    ):
        schema(name).assertValid(parsed(write(reading._replace(page=page), "a.png")))


def test_page_values(reading):
    root = parsed(page_xml(reading, "a.png"))
    body = root.find(f".//{{*}}TextRegion[@id='{root.find('.//{*}RegionRefIndexed').get('regionRef')}']")
    assert (body.get("readingDirection"), body.get("textLineOrder")) == ("top-to-bottom", "right-to-left")
    assert body.findtext("{*}TextEquiv/{*}Unicode") + "\n" == reading.page.text
    glyphs = root.findall(".//{*}Glyph")
    assert [glyph.findtext(".//{*}Unicode") for glyph in glyphs] == [glyph.char for glyph in reading.page.glyphs]
    assert glyphs[-1].find("{*}Coords").get("points") == "20,300 60,300 60,340 20,340"
    assert [(each.findtext("{*}Unicode"), float(each.get("conf"))) for each in glyphs[-1].findall("{*}TextEquiv")] == [
        ("卷", 0.5),
        ("券", 0.4),
    ]


def test_alto_values(reading):
    root = parsed(alto(reading, "a.png"))
    assert {line.get("BASEDIRECTION") for line in root.iter("{*}TextLine")} == {"ttb"}
    glyphs = root.findall(".//{*}Glyph")
    assert [glyph.get("CONTENT") for glyph in glyphs] == list("".join(glyph.char for glyph in reading.page.glyphs))
    assert [glyphs[-1].get(name) for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT", "GC")] == [
        "20",
        "300",
        "40",
        "40",
        "0.5000",
    ]
    assert glyphs[-1][0].get("CONTENT") == "券"


def test_lines_have_baselines_and_their_words_are_joined(reading):
    page, layout = parsed(page_xml(reading, "a.png")), parsed(alto(reading, "a.png"))
    assert page.findall(".//{*}Baseline")[-1].get("points") == "40,300 40,340"
    assert layout.findall(".//{*}TextLine")[-1].get("BASELINE") == "40 300 40 340"
    assert len(page.findall(".//{*}Relation")) == len(page.findall(".//{*}Word")) - len(reading.page.lines) > 0
    for root in (page, layout):
        assert root.get("{http://www.w3.org/2001/XMLSchema-instance}schemaLocation").split()[0] == root.nsmap[None]


def test_a_pdf_source_keeps_its_images_whatever_its_box_and_decoding(tmp_path):
    Image.fromarray(255 - sample(1)[0]).save(tmp_path / "plain.pdf", quality=90)
    with pikepdf.open(tmp_path / "plain.pdf") as source:
        page = source.pages[0]
        (image,) = page.Resources.XObject.values()
        image.Decode, stored = [1, 0], image.read_raw_bytes()
        page.MediaBox = [side + 300 for side in page.MediaBox]
        page.contents_add(b"1 0 0 1 300 300 cm", prepend=True)
        source.save(tmp_path / "a.pdf")
    digitize_here(tmp_path / "archive", tmp_path / "a.pdf")
    assert export(Archive(tmp_path / "archive"), "pdf", tmp_path / "out").failures == []
    assert stored in (tmp_path / "out" / "a.pdf").read_bytes()
    shown = load_scan(*loose_pages([tmp_path / "out" / "a.pdf"]))
    assert np.abs(shown.astype(float) - sample(1)[0]).mean() < 2


def test_hocr_values(reading):
    root = parsed(hocr("<書>", [(reading, "a.png")], {}))
    assert ["".join(line.itertext()) for line in root.xpath("//*[@class='ocr_line']")] == [
        line.text for line in reading.page.lines
    ]
    assert root.xpath("//*[@class='ocrx_cinfo']")[-1].get("title") == "x_bboxes 20 300 60 340; x_conf 50.00"


def test_tei_values(reading):
    root = parsed(tei(edition_of(reading)))
    assert [each.get("n") for each in root.iter("{*}pb")] == ["1 <a>"]
    assert len(root.findall(".//{*}lb")) == len(reading.page.text.splitlines())
    assert "".join(root.find(".//{*}body").itertext()) == reading.page.text.replace("\n", "")
    assert (root.findtext(".//{*}note"), root.find(".//{*}milestone").tail) == ("近水則生蟲", "近火則可危")


def test_no_export_tells_the_folder_of_a_scan_on_windows(reading):
    on_windows = reading._replace(scan=replace(reading.scan, source="C:\\Users\\li\\scans\\p1.png"))
    assert [each.get("facs") for each in parsed(tei(edition_of(on_windows))).iter("{*}pb")] == ["p1.png"]
    assert Delivery(edition_of(on_windows), None, Options(), []).image_name(on_windows) == "p1.png"


def as_pdf(reading):
    with TemporaryDirectory() as folder:
        delivery = Delivery(edition_of(reading), Destination(Path(folder)), Options(), [])
        pdf.write(delivery)
        assert delivery.failures == []
        return (Path(folder) / "書.pdf").read_bytes()


def test_pdfium_finds_phrases_on_their_glyphs(reading):
    page = pdfium.PdfDocument(as_pdf(reading))[0]
    text = page.get_textpage()
    for phrase in ("有來求觀者", "<⿰木目&", "大患近水則生蟲近火則可危不可"):
        assert text.search(phrase).get_next(), text.get_text_bounded()
    assert "𠀀<" in text.get_text_bounded()
    left, bottom, right, top = (
        np.array(text.get_charbox(text.search("求觀").get_next()[0])) * reading.page.width / page.get_width()
    )
    box = next(glyph.box for glyph in reading.page.glyphs if glyph.char == "求")
    assert np.allclose([left, reading.page.height - top, right, reading.page.height - bottom], box, atol=14)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler's pdftotext is not installed")
def test_pdftotext_gives_the_text_in_order(reading):
    text = subprocess.run(["pdftotext", "-", "-"], input=as_pdf(reading), capture_output=True).stdout.decode()
    assert text.split() == reading.page.text.split()


@pytest.mark.parametrize(
    "form", ["1.png", "grey.png", "colour.png", "a.jp2", "cmyk.jpg", "a.pdf", *(f"{n}.jpg" for n in range(1, 9))]
)
def test_the_pdf_shows_the_scan_and_keeps_its_bytes(tmp_path, reading, form):
    image, exif = Image.fromarray(sample(4)[0][100:400, 700:900]), Image.Exif()
    image = image.point(lambda shade: shade // 2 + 90) if form != "1.png" else image
    image = (
        ImageOps.colorize(image, "navy", "ivory")
        if form == "colour.png"
        else image.convert("CMYK")
        if "cmyk" in form
        else image
    )
    if form[0].isdigit() and form.endswith("jpg"):
        exif[0x0112] = int(form[0])
    image.save(tmp_path / form, exif=exif)
    upright = (
        Image.fromarray(load_scan(*loose_pages([tmp_path / form])))
        if form == "a.pdf"
        else ImageOps.exif_transpose(Image.open(tmp_path / form))
    ).convert("L")
    page = replace(reading.page, width=upright.width, height=upright.height)
    content = as_pdf(reading._replace(scan=loose_pages([tmp_path / form])[0], page=page))
    shown = pdfium.PdfDocument(content)[0]
    pixels = shown.render(upright.width / shown.get_width() * 0.99999).to_pil().convert("L")
    assert np.abs(np.asarray(pixels, float) - upright).mean() < (14 if "cmyk" in form else 2)
    if not form.endswith("png"):
        assert (tmp_path / form).read_bytes()[1000:2000] in content


def test_each_format_lands_where_the_manual_says(tmp_path, sample_archive):
    for format in ("txt", "page", "alto", "hocr", "tei", "pdf"):
        assert export(Archive(sample_archive), format, tmp_path / format) == (4, [])
    names = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    assert names >= {
        "txt/鈔書/page-1.txt",
        "page/鈔書/page-4.xml",
        "alto/鈔書/page-2.xml",
        "hocr/鈔書.hocr",
        "tei/鈔書.xml",
        "pdf/鈔書.pdf",
    }


def test_a_pdf_never_replaces_its_own_scan_and_names_a_missing_one(tmp_path):
    Image.fromarray(sample(1)[0]).save(tmp_path / "a.pdf")
    digitize_here(tmp_path / "archive", tmp_path / "a.pdf")
    with pytest.raises(InputError, match="one of the inputs"):
        export(Archive(tmp_path / "archive"), "pdf", tmp_path)
    (tmp_path / "a.pdf").unlink()
    pdfs._close()  # This process still has it open.
    assert len(export(Archive(tmp_path / "archive"), "pdf", tmp_path / "out").failures) == 1
    assert pdfium.PdfDocument(tmp_path / "out" / "a.pdf")[0].get_textpage().search("古之學者").get_next()
