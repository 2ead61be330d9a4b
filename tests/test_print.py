"""Modern print, set by Chromium in fonts that no model has learned from."""

import base64
import io
import re
import shutil
import subprocess

import numpy as np
import openpyxl
import pikepdf
import pypdfium2 as pdfium
import pytest
from conftest import digitize_here, sample, schema, shared
from docx import Document
from lxml import etree, html
from PIL import Image
from rapidfuzz.distance import Levenshtein

import wenyuan
from benchmarks.printed_kinds import KINDS, Copy
from benchmarks.printing import MING, MING_WITH_LATIN, SANS, Printed, press
from wenyuan.archive.reader import Archive
from wenyuan.export.delivery import Options
from wenyuan.export.formats import export
from wenyuan.records.page import Cell

INSTALLED = subprocess.run(["fc-list"], capture_output=True, text=True).stdout if shutil.which("fc-list") else ""
pytestmark = pytest.mark.skipif(
    not (shutil.which("chromium") and all(font in INSTALLED for font in ("uming", "wqy-microhei", "DejaVuSerif"))),
    reason="Chromium, fonts-arphic-uming, fonts-wqy-microhei or fonts-dejavu-core is not installed",
)

PROSE = (
    "图书馆今年整理了一批旧书，其中不少已经开始发黄。工作人员先查看每本书的情况，再分别登记，然后送去修补。"
    "修好的书放在通风的房间里，读者可以预约借阅。明年还要继续这项工作，并且把目录公开在网上。"
)
OLD_PROSE = (
    "藏書之室，宜高而明，南北有窗，以通風氣。水火二者，最為大患，不可不防。有來求觀者，當欣然與之，不可深閉固拒。"
)
TABLE = """<table class="ruled"><tr><td rowspan="2">书名<td colspan="2">数量<tr><td>册数<td>比例
<tr><td>论语<td>007<td>45.7%<tr><td>孟子<td><td>=1+2</table>"""
ARTICLE = Printed(
    '<aside style="top: 1.8em; left: 4em">第三章　旧书的修补</aside><aside style="bottom: 1.5em; left: 50%">128</aside>'
    f'<h2>整理旧书的经过</h2><p>{PROSE}</p><p class="foot">表1　各书的数量</p>{TABLE}<p>{PROSE}</p>'
    '<hr style="width: 30%; margin-left: 0; border: 0; border-top: 1px solid">'
    '<p class="foot">①见Second Edition第74-118页。</p>'
)


@pytest.fixture(scope="module")
def printer():
    with press() as opened:
        yield opened


def signs(text):
    """As the measure `all` sees a text: without its spaces, and with narrow forms for wide ones."""
    return "".join(text.translate({code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}).split())


def read(printer, markup, font=MING, is_vertical=False):
    return wenyuan.read(printer.scan(Printed(markup, is_vertical), font, 34))


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_page(printer, kind):
    shared("text/sogou")
    number = list(KINDS).index(kind)
    printed = KINDS[kind](Copy(number))
    page = wenyuan.read(printer.scan(printed, (MING, SANS)[number % 2], 32, number))
    assert Levenshtein.normalized_similarity(signs(page.text), signs(printed.text)) >= 0.97, page.text
    assert page.flags == ()


@pytest.mark.parametrize(
    "line",
    [
        "约占45.7%，见第74-118页，写于20世纪70年代。",
        "书名是Second Edition，共有3册。",
        "他说——这里的《诗》和〔殇〕都要改①。",
        "他打开门，情况没有什么特别。",
        "得掉渣，香得可心。",
    ],
)
def test_a_line_is_read_sign_for_sign(printer, line):
    assert read(printer, line, MING_WITH_LATIN).text == f"{line}\n"


def test_columns_keep_their_marks_in_the_text_and_their_glyphs_whole(printer):
    text = f"治平元年，「{OLD_PROSE}」一九〇二年《詩》云：{OLD_PROSE}"
    page = read(printer, f"<p>{text}</p>", is_vertical=True)
    assert "".join(page.text.split()) == text
    assert not any(glyph.note for glyph in page.glyphs)
    assert page.flags == ()


@pytest.mark.parametrize("colour", ["#3b6", "#d44"])
def test_the_squares_of_manuscript_paper_are_no_text(printer, colour):
    style = f"display: inline-block; width: 1.4em; line-height: 1.4; text-align: center; outline: 1px solid {colour}"
    assert (
        "".join(read(printer, "".join(f'<span style="{style}">{each}</span>' for each in PROSE)).text.split()) == PROSE
    )


def test_a_green_heading_is_text(printer):
    page = read(printer, f'<h2 style="color: #2a5">整理旧书的经过</h2><p>{PROSE}</p>')
    assert page.lines[0].text == "整理旧书的经过"


def test_kana_are_reported_as_unread(printer):
    page = read(printer, f"<p>{PROSE}日本的书名是ひらがなのほん，{PROSE}</p>", SANS)
    assert "书名是，" in "".join(page.text.split())
    assert len(page.unread) >= 6


def test_a_page_of_english_is_not_blank(printer):
    text = "The library holds many rare books, which readers may consult in the reading room on weekdays. " * 4
    page = read(printer, f'<div style="font-size: 0.9em">{text}</div>', MING_WITH_LATIN)
    assert Levenshtein.normalized_similarity(page.text.split(), text.split()) > 0.9


def test_lines_that_do_not_run_on_are_flagged(printer):
    mixed = "".join(f"<div>{line}</div>" for line in re.findall(".{13}", PROSE * 3)[::-1])
    assert "doubtful order" in read(printer, mixed).flags


@pytest.fixture(scope="module")
def article(printer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("article")
    (folder / "书").mkdir()
    Image.fromarray(printer.scan(ARTICLE, MING_WITH_LATIN, 34)).save(folder / "书" / "1.png")
    digitize_here(folder / "archive", folder / "书", model="auto")
    return Archive(folder / "archive")


def exported(archive, format, folder, **options):
    export(archive, format, folder, options=Options(**options))
    return next(path for path in sorted(folder.rglob("[!.]*")) if path.is_file() and path.suffix != ".png")


def test_a_page_is_blocks_of_their_kinds(article):
    page = article.reading("书", "1").page
    kinds = ["heading", "text", "caption", "table", "text", "footnote", "running head", "page number"]
    assert [block.kind for block in page.blocks] == kinds
    assert [block.text for block in page.blocks[-2:]] == ["第三章旧书的修补\n", "128\n"]
    assert "128" not in page.text
    assert page.blocks[0].glyph_size > 1.4 * page.blocks[1].glyph_size
    cells = {cell: lines[0].text for cell, lines in page.blocks[3].cells.items()}
    assert list(cells.items())[:3] == [(Cell(0, 0, 2, 1), "书名"), (Cell(0, 1, 1, 2), "数量"), (Cell(1, 1), "册数")]


ROWS = [["书名", "数量"], ["册数", "比例"], ["论语", "007", "45.7%"], ["孟子", "", "=1+2"]]


def test_a_table_is_a_table_in_tei_html_and_word(article, tmp_path):
    tei = etree.parse(exported(article, "tei", tmp_path / "tei"))
    assert [["".join(cell.itertext()) for cell in row] for row in tei.iter("{*}row")] == ROWS
    assert [dict(cell.attrib) for cell in tei.find(".//{*}row")] == [{"rows": "2"}, {"cols": "2"}]
    assert ["".join(head.itertext()) for head in tei.iter("{*}head")] == ["整理旧书的经过"]
    assert tei.findtext(".//{*}fw[@type='pageNum']") == "128"
    web = html.parse(exported(article, "html", tmp_path / "html"))
    assert [[cell.text_content() for cell in row] for row in web.iter("tr")] == ROWS
    (table,) = Document(exported(article, "docx", tmp_path / "docx")).tables
    assert [[cell.text for cell in row.cells] for row in table.rows] == [
        ["书名", "数量", "数量"],
        ["书名", *ROWS[1]],
        *ROWS[2:],
    ]


def test_a_workbook_keeps_text_as_text(article, tmp_path):
    listed, sheet = openpyxl.load_workbook(exported(article, "xlsx", tmp_path))
    assert list(listed.values)[1] == ("1", "1", "1", "表1　各书的数量")
    assert list(sheet.values)[2:] == [("论语", "007", "45.7%"), ("孟子", None, "=1+2")]
    assert (sheet["B3"].data_type, sheet["C4"].data_type) == ("s", "s")
    assert sorted(map(str, sheet.merged_cells.ranges)) == ["A1:A2", "B1:C1"]


def test_blocks_reach_page_alto_and_hocr(article, tmp_path):
    page = etree.parse(exported(article, "page", tmp_path / "page"))
    types = [region.get("type") for region in page.find("{*}Page").findall("{*}TextRegion")]
    assert types == ["heading", "paragraph", "caption", "paragraph", "footnote", "header", "page-number"]
    assert dict(page.find(".//{*}TableCellRole").attrib) == {
        "rowIndex": "0",
        "columnIndex": "0",
        "rowSpan": "2",
        "colSpan": "1",
    }
    alto = etree.parse(exported(article, "alto", tmp_path / "alto"))
    assert alto.findall(".//{*}TextBlock")[-1].get("TAGREFS") == "margin page-number"
    assert alto.find(".//{*}SP").getnext().get("CONTENT").startswith("Edition")
    hocr = etree.parse(exported(article, "hocr", tmp_path / "hocr"))
    assert [each.get("class") for each in hocr.find(".//{*}div")][2:4] == ["ocr_caption", "ocr_table"]
    for tree, name in ((page, "pagecontent-2019-07-15.xsd"), (alto, "alto-4-4.xsd")):
        schema(name).assertValid(tree)


def test_the_main_text_keeps_its_punctuation(article, tmp_path):
    assert PROSE in "".join(exported(article, "txt", tmp_path, layers="main").read_text("utf-8").split())


def background(image):
    file = io.BytesIO()
    Image.fromarray(image).save(file, "PNG")
    source = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    return f'<img src="{source}" style="position: absolute; inset: 0; width: 100%; height: 100%; z-index: -1">'


def texts_of(path):
    return pdfium.PdfDocument(path)[0].get_textpage().get_text_range()


@pytest.mark.parametrize("is_vertical", [False, True])
def test_a_pdfs_own_text_is_exact_and_its_page_is_kept(printer, tmp_path, is_vertical):
    poem = "藏書之室宜高明，", "龘靐齉爩鱻麤龗。"
    paper = np.random.default_rng(0).integers(215, 250, (40, 34), np.uint8)
    markup = background(paper) + "".join(f"<div>{line}</div>" for line in poem)
    (tmp_path / "詩.pdf").write_bytes(printer.pdf(Printed(markup, is_vertical), MING, 20))
    digitize_here(tmp_path / "archive", tmp_path / "詩.pdf", model="auto")
    page = Archive(tmp_path / "archive").reading("詩", "0001").page
    assert (tuple(page.text.split()), page.expected_accuracy, page.flags) == (poem, 1, ())
    out = exported(Archive(tmp_path / "archive"), "pdf", tmp_path / "out")
    assert "".join(texts_of(out).split()) == "".join(poem)
    before, after = (
        np.asarray(pdfium.PdfDocument(each)[0].render().to_pil(), float) for each in (tmp_path / "詩.pdf", out)
    )
    assert np.abs(before - after[: len(before), : before.shape[1]]).mean() < 1


@pytest.mark.parametrize(
    "style", ["color: transparent", "position: absolute; z-index: -2", "position: absolute; top: 0"]
)
def test_a_hidden_layer_and_a_stamp_are_not_the_text_of_a_scan(printer, tmp_path, style):
    image, text = sample(4)
    markup = f'{background(image)}<div style="{style}">某某图书馆藏</div>'
    (tmp_path / "a.pdf").write_bytes(printer.pdf(Printed(markup), MING, 20))
    assert Levenshtein.distance(wenyuan.read(tmp_path / "a.pdf").text, text) <= 4


def test_a_pdf_that_misnames_its_glyphs_is_read_by_their_shapes(printer, tmp_path):
    with pikepdf.open(io.BytesIO(printer.pdf(Printed(f"<p>{PROSE}</p>"), MING, 20))) as pdf:
        for font in pdf.pages[0].Resources.Font.values():
            table = font.ToUnicode.read_bytes()
            font.ToUnicode.write(re.sub(rb"(> <)([5-8])(...>\n)", lambda found: found[1] + b"9" + found[3], table))
        pdf.save(tmp_path / "a.pdf")
    assert "图书馆" not in texts_of(tmp_path / "a.pdf")
    assert Levenshtein.distance("".join(wenyuan.read(tmp_path / "a.pdf").text.split()), PROSE) <= 1
