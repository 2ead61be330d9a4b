import json
import re
import shutil
import zipfile
from types import SimpleNamespace
from urllib.parse import unquote

import docx
import pandas as pd
import pikepdf
import pytest
from conftest import TRUTH, digitize_here, sample, shared, text_of, wenyuan
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree, html
from PIL import Image
from reviewing import reviewing

from wenyuan import punctuate
from wenyuan.archive.reader import Archive, Reading
from wenyuan.edition.book import AUTOMATIC, Edition
from wenyuan.edition.leaves import Leaf, Sheet, label_pages, opening_juan
from wenyuan.edition.punctuator import MARKS
from wenyuan.edition.record import Record
from wenyuan.edition.transcripts import read_transcript
from wenyuan.export.delivery import Options
from wenyuan.export.formats import export
from wenyuan.records.page import Box, Glyph, Line, Page

TITLE = "<鈔> & \"書\" 'x'"
RECORD = f'title = {json.dumps(TITLE)}\nauthor = "無名氏"\nshelfmark = "RB-1"\n[leaves]\n"page-2" = "卷二 24a"\n'


@pytest.fixture(scope="module")
def described(tmp_path_factory):
    """The sample book, whose record was written after it was read."""
    folder = tmp_path_factory.mktemp("described")
    (folder / "鈔書").mkdir()
    for number in range(1, 5):
        Image.fromarray(sample(number)[0]).save(folder / "鈔書" / f"page-{number}.png")
    digitize_here(folder / "archive", folder / "鈔書")
    (folder / "鈔書" / "book.toml").write_text(RECORD, "utf-8-sig")
    return Archive(folder / "archive")


def labels(sheets, **record):
    return [leaf.cited for leaf in label_pages(sheets, Record(**record), {})]


def test_leaves_count_on():
    single, spreads = ([Sheet(name, aspect) for name in "abc"] for aspect in (0.7, 1.4))
    assert labels(single, leaves={"a": "卷二 24a"}) == ["卷二 24a", "卷二 24b", "卷二 25a"]
    assert labels(spreads, leaves={"b": "卷二 24b"}) == ["", "卷二 24b–25a", "卷二 25b–26a"]
    assert labels(single, labels={"b": "3r"}, bookmarks={"b": "卷上"}) == ["", "卷上 3r", "卷上"]
    assert labels([single[0], single[1]._replace(opens="卷三"), single[2]]) == ["", "[卷三 1a]", "[卷三 1b]"]


def test_a_juan_begins_at_its_title_and_not_in_a_list_or_at_its_end():
    assert opening_juan(["欽定四庫全書", "論語集解義疏卷二", "魏何晏集解"]) == "卷二"
    assert opening_juan(["目錄", "卷一", "卷二", "卷三", "卷四"]) == opening_juan(["子曰", "論語卷一"]) == ""


def test_headings_paragraphs_and_whole_notes(described):
    passages = list(Edition(described, "鈔書").passages())
    assert [(each.kind, each.main_text) for each in passages if each.kind != "paragraph"][:3] == [
        ("juan", "鈔書小記卷一"),
        ("heading", "論紙墨第一"),
        ("heading", "論行款第二"),
    ]
    notes = [
        "".join(letter.text for letter in span.letters) for each in passages for span in each.spans if span.is_note
    ]
    assert "近水則生蟲近火則可危" in notes


def test_a_note_and_its_paragraph_run_over_columns_and_pages():
    def page(number, halves):
        """Two full columns of eight glyphs."""
        boxes = (
            Box(100 - 50 * (place // 8), 40 * (place % 8), 140 - 50 * (place // 8), 40 * (place % 8 + 1))
            for place in range(16)
        )
        glyphs = [Glyph("注" if half else "文", box, 1, half, ()) for half, box in zip(halves, boxes, strict=True)]
        lines = Line(tuple(glyphs[:8]), "body"), Line(tuple(glyphs[8:]), "body")
        return Reading("書", str(number), number, None, Page(200, 320, "vertical", 0, lines, ()))

    note = ["right"] * 2 + ["left"] * 2
    pages = [page(1, [None] * 12 + note), page(2, note + [None] * 12)]
    edition = Edition(SimpleNamespace(readings=lambda _: pages), "書")
    edition.leaves = {"1": Leaf(), "2": Leaf()}
    (passage,) = edition.passages()
    assert [(span.is_note, len(span.letters)) for span in passage.spans if span.letters] == [
        (False, 12),
        (True, 8),
        (False, 12),
    ]


def test_a_heading_keeps_its_gap_and_a_raised_column_goes_on_from_the_page_before():
    def page(number, *columns):
        """A dot is a blank place."""
        lines = []
        for place, column in enumerate(columns):
            left, glyphs = 200 - 50 * place, []
            for found in re.finditer(r"(\.*)([^.])", column):
                box = Box(left, 40 * found.start(2), left + 40, 40 * found.end(2))
                glyphs.append(Glyph(found[2], box, 1, None, (), gap=len(found[1])))
            lines.append(Line(tuple(glyphs), "body"))
        return Reading("書", str(number), number, None, Page(300, 400, "vertical", 0, tuple(lines), ()))

    pages = [
        page(1, "四庫全書..經部", "..神物撝訶存漢晉經", "..學之一綫俾待"),
        page(2, "聖世而復顯者其應運而", "..來信有非偶然者矣"),
    ]
    edition = Edition(SimpleNamespace(readings=lambda _: pages), "書")
    edition.leaves = {"1": Leaf(), "2": Leaf()}
    heading, paragraph = (passage.main_text for passage in edition.passages())
    assert heading == "四庫全書\u3000經部"
    assert "俾待聖世" in paragraph


@pytest.mark.parametrize(
    ("text", "line"), [('title = "a"\nauthor = 皇侃', 2), ('\n\ntitel = "a"', 3), ('[leaves]\nx = "1a"', 2)]
)
def test_a_bad_record_names_its_line_and_loses_nothing(shelved, tmp_path, text, line):
    archive, book = shelved
    (book / "book.toml").write_text(text, "utf-8")
    assert f"book.toml, line {line}" in wenyuan("export", archive, "--out", tmp_path / "out", code=2).stderr
    assert not (tmp_path / "out").exists()
    assert text_of(archive)


def test_a_pdf_gives_its_record_labels_and_bookmarks(described, tmp_path):
    export(described, "pdf", tmp_path)
    with pikepdf.open(tmp_path / "鈔書.pdf") as pdf:
        assert (pdf.open_metadata().pdfa_status, pdf.Root.ViewerPreferences.Direction) == ("2B", "/R2L")
    digitize_here(tmp_path / "again", tmp_path / "鈔書.pdf")
    edition = Edition(Archive(tmp_path / "again"), "鈔書")
    assert (edition.record.title, edition.record.author) == (TITLE, "無名氏")
    assert [str(leaf) for leaf in edition.leaves.values()][1:] == ["卷二 24a", "卷二 24b", "卷二 25a"]


def test_the_reading_editions(described, tmp_path):
    for format in ("html", "docx"):
        assert export(described, format, tmp_path).failures == []
    page = html.parse(str(tmp_path / "鈔書.html")).getroot()
    assert page.findtext(".//h1") == TITLE and AUTOMATIC in page.text_content()
    text = page.find(".//main").text_content().replace("\n", "")
    plain = "".join(each.page.text for each in described.readings()).replace("\n", "")
    assert text != plain == "".join(each for each in text if each not in MARKS)
    assert [each.get("data-label") for each in page.find_class("leaf")][:2] == ["[卷一 1a]", "卷二 24a"]
    assert (tmp_path / "鈔書.scans" / "page-2.png").exists()
    paragraphs = docx.Document(tmp_path / "鈔書.docx").paragraphs
    assert (paragraphs[0].text, paragraphs[3].style.name, paragraphs[3].text) == (TITLE, "Heading 2", "論紙墨第一")


def test_mandoku_tei_and_the_glyph_table(described, tmp_path):
    for format in ("mandoku", "tei", "parquet"):
        export(described, format, tmp_path)
    juan = (tmp_path / "鈔書" / "鈔書_002.txt").read_text("utf-8")
    assert f"#+TITLE: {TITLE}\n" in juan and "<pb:鈔書_002-24a>¶\n" in juan
    assert "大患(近水則生蟲/近火則可危)不可不防¶\n" in juan
    tei = etree.parse(tmp_path / "鈔書.xml")
    assert (tei.findtext(".//{*}title"), tei.findtext(".//{*}idno")) == (TITLE, "RB-1")
    assert "".join(tei.find(".//{*}div/{*}div/{*}head").itertext()) == "論紙墨第一"
    table = pd.read_parquet(tmp_path / "鈔書.parquet")
    assert table.char.tolist() == described.table("glyphs").char.tolist()
    assert table.leaf.unique().tolist() == ["1a", "24a", "24b", "25a"]


@pytest.mark.parametrize(
    ("layers", "wanted", "unwanted"), [("main", "大患不可不防", "近水"), ("notes", "近水則生蟲", "大患")]
)
def test_the_main_text_or_the_notes_alone(described, tmp_path, layers, wanted, unwanted):
    export(described, "txt", tmp_path, options=Options(layers=layers))
    text = (tmp_path / "鈔書" / "page-4.txt").read_text("utf-8")
    assert wanted in text and unwanted not in text


def test_iiif_and_mets_name_only_files_that_are_there(described, tmp_path):
    export(described, "iiif", tmp_path / "a", options=Options(base_url="https://example.org/x/"))
    manifest = json.loads((tmp_path / "a" / "鈔書" / "manifest.json").read_bytes())
    canvas = manifest["items"][1]
    assert (manifest["label"], canvas["label"]) == ({"none": [TITLE]}, {"none": ["卷二 24a"]})
    assert canvas["annotations"][0]["items"][0]["body"]["value"] == "論行款第二"
    assert canvas["annotations"][0]["items"][0]["motivation"] == ["supplementing", "commenting"]
    for linked in (canvas["seeAlso"][0], canvas["annotations"][0], canvas["items"][0]["items"][0]["body"]):
        assert (tmp_path / "a" / unquote(linked["id"].removeprefix("https://example.org/x/"))).is_file()
    export(described, "mets", tmp_path / "b")
    mets = etree.parse(tmp_path / "b" / "鈔書" / "mets.xml")
    files = mets.xpath("//*[local-name()='FLocat']/@*[local-name()='href']")
    assert len(files) == 8 and all((tmp_path / "b" / "鈔書" / name).is_file() for name in files)
    assert read_transcript(tmp_path / "b" / "鈔書" / "mets.xml").text[:12] == TRUTH[:12]


def test_page_images_and_hocr_by_page(described, tmp_path):
    export(described, "hocr", tmp_path, options=Options(images=True, by_page=True))
    assert "image &quot;page-3.png&quot;" in (tmp_path / "鈔書" / "page-3.hocr").read_text("utf-8")
    assert Image.open(tmp_path / "鈔書" / "page-3.png").size == sample(3)[0].shape[::-1]


def test_punctuation_in_either_script():
    assert punctuate("人皆有不忍人之心先王有不忍人之心斯有不忍人之政矣").count("心，") >= 1
    traditional, simplified = punctuate("太祖聞之大怒遣將軍擊之\n太祖闻之大怒遣将军击之").split()
    assert [each in MARKS for each in traditional] == [each in MARKS for each in simplified]
    assert traditional.startswith("太祖聞之") and "怒，" in traditional


@given(st.text(st.sampled_from("子曰學而時習之𠀀⿰木\ufe00a1 ，「」\r\n"), max_size=40) | st.text(max_size=20))
def test_punctuation_changes_no_character(text):
    remaining = iter(punctuate(text))
    assert all(each in remaining for each in text)
    assert [each for each in punctuate(text) if each not in MARKS] == [each for each in text if each not in MARKS]


def test_transcripts_as_escriptorium_exports_them(tmp_path):
    def region(name, *readings):
        equivalents = "".join(
            f'<TextEquiv index="{index}"><Unicode>{text}</Unicode></TextEquiv>' for index, text in readings
        )
        return f'<TextRegion id="{name}"><TextLine>{equivalents}</TextLine></TextRegion>'

    def group(index, *names):
        members = "".join(f'<RegionRefIndexed index="{place}" regionRef="{name}"/>' for place, name in enumerate(names))
        return f'<OrderedGroupIndexed index="{index}">{members}</OrderedGroupIndexed>'

    order = f"<ReadingOrder><OrderedGroup>{group(1, 'c', 'd')}{group(0, 'a', 'b')}</OrderedGroup></ReadingOrder>"
    regions = (
        region("d", (0, "丁□")) + region("c", (0, "丙")) + region("b", (2, "己"), (1, "乙")) + region("a", (0, "甲"))
    )
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as packed:
        packed.writestr("1.xml", f'<PcGts xmlns="urn:page"><Page>{order}{regions}</Page></PcGts>')
        packed.writestr("METS.xml", '<mets xmlns="http://www.loc.gov/METS/"/>')
    assert read_transcript(tmp_path / "a.zip").text == "甲乙丙丁〓"


def test_collation_is_listed_labels_the_leaves_and_is_answered_in_review(archive, tmp_path):
    pages = [
        f"<pb:KR1_WYG_001-{side}>¶\n{sample(number)[1]}" for number, side in enumerate(("7a", "7b", "8a", "8b"), 1)
    ]
    (tmp_path / "e.txt").write_text("".join(pages).replace("朱點", "丹點").replace("其硯", "其石硯"), "utf-8")
    wenyuan("collate", archive, "--transcript", tmp_path / "e.txt", "--out", tmp_path / "out")
    rows = pd.read_csv(tmp_path / "out" / "collation.csv")[
        ["scan", "transcript", "citation", "verdict"]
    ].values.tolist()
    assert ["朱", "丹", "鈔書 001-8a", "likely edition"] in rows
    pictures = html.parse(str(tmp_path / "out" / "index.html")).xpath("//img/@src")
    assert len(pictures) == len(rows) and all((tmp_path / "out" / each).exists() for each in pictures)
    with reviewing(archive) as app:
        found = {each["transcript"]: each for each in app.get("differences")["glyphs"]}
        app.post("correct", [found["石"]["accept"]])
        app.post("correct", [found["丹"]["refuse"]])
        assert not {"石", "丹"} & {each["transcript"] for each in app.get("differences")["glyphs"]}
    assert "其石硯" in text_of(archive) and "朱點" in text_of(archive, "page-3")


def test_real_pages_take_kanripos_labels(tmp_path):
    (tmp_path / "book").mkdir()
    for scan in sorted(shared("pages/siku/learn").glob("*.tif"))[:4]:
        shutil.copy(scan, tmp_path / "book")
    digitize_here(tmp_path / "archive", tmp_path / "book")
    etext = shared("pages/siku/learn-etext.txt")
    wenyuan("collate", tmp_path / "archive", "--transcript", etext, "--out", tmp_path / "out")
    marks = [leaf.mark for leaf in Edition(Archive(tmp_path / "archive"), "book").leaves.values()]
    assert marks == [label for _, label in read_transcript(etext).marks[:4]]
