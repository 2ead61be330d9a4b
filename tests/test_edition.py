import json
import shutil
import zipfile
from datetime import UTC, datetime
from urllib.parse import unquote

import docx
import pandas as pd
import pikepdf
import pytest
from conftest import TRUTH, digitize_here, sample, shared, text_of, wenyuan
from lxml import etree, html
from PIL import Image
from reviewing import reviewing

from wenyuan.archive.reader import Archive
from wenyuan.edition.book import AUTOMATIC, Edition
from wenyuan.edition.punctuator import MARKS
from wenyuan.edition.transcripts import read_transcript
from wenyuan.export.delivery import Options
from wenyuan.export.formats import export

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
        assert pdf.check_pdf_syntax() == []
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
    assert "此鈔書之大法也。" in text
    assert text != plain == "".join(each for each in text if each not in MARKS + "《》")
    assert [each.get("data-label") for each in page.find_class("leaf")][:2] == ["[卷一 1a]", "卷二 24a"]
    assert (tmp_path / "鈔書.scans" / "page-2.png").exists()
    paragraphs = docx.Document(tmp_path / "鈔書.docx").paragraphs
    assert docx.Document(tmp_path / "鈔書.docx").core_properties.created.year == datetime.now(UTC).year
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
    assert mets.findtext(".//{*}identifier[@type='urn']").startswith("urn:uuid:")
    assert len(files) == 8 and all((tmp_path / "b" / "鈔書" / name).is_file() for name in files)
    assert read_transcript(tmp_path / "b" / "鈔書" / "mets.xml").text[:12] == TRUTH[:12]


def test_mets_names_a_file_as_it_is_called(tmp_path):
    (tmp_path / "書").mkdir()
    Image.fromarray(sample(1)[0]).save(tmp_path / "書" / "卷 一&.png")
    digitize_here(tmp_path / "archive", tmp_path / "書")
    export(Archive(tmp_path / "archive"), "mets", tmp_path / "out")
    links = etree.parse(tmp_path / "out/書/mets.xml").xpath("//*[local-name()='FLocat']/@*[local-name()='href']")
    assert links == ["卷 一&.png", "卷 一&.alto.xml"]


def test_page_images_and_hocr_by_page(described, tmp_path):
    export(described, "hocr", tmp_path, options=Options(images=True, by_page=True))
    assert "image &quot;page-3.png&quot;" in (tmp_path / "鈔書" / "page-3.hocr").read_text("utf-8")
    assert Image.open(tmp_path / "鈔書" / "page-3.png").size == sample(3)[0].shape[::-1]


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
