"""A book's juan, headings, paragraphs, footnotes and labels."""

import zipfile
from dataclasses import replace

import docx
import pyarrow.parquet as pq
import pytest
from conftest import digitize_here, shared
from editions import edition_of_pages, labels, outline, page
from lxml import etree

from wenyuan.archive.reader import Archive
from wenyuan.edition.book import Edition
from wenyuan.edition.record import Record
from wenyuan.export import glyph_table, mandoku, reading_edition, tei, text, word
from wenyuan.export.delivery import Delivery, Options
from wenyuan.export.destination import Destination
from wenyuan.records.page import Box

FULL = "子曰學而時習之不亦說乎有朋自遠方來"
TEXT = page(*[FULL] * 10)


def opening(title):
    return page(title, *[FULL] * 9)


def headings(edition):
    return [(each.level, each.main_text) for each in edition.passages() if each.is_heading]


def test_leaves_count_on():
    def counted(*pages, **record):
        return labels(edition_of_pages(*pages, record=Record(**record)))

    spread = replace(TEXT, width=3000)
    assert counted(TEXT, TEXT, TEXT, leaves={"1": "卷二 24a"}) == ["卷二 24a", "卷二 24b", "卷二 25a"]
    assert counted(spread, spread, spread, leaves={"2": "卷二 24b"}) == ["", "卷二 24b–25a", "卷二 25b–26a"]
    assert counted(TEXT, TEXT, TEXT, labels={"2": "3r"}, bookmarks={"2": "卷上"}) == ["", "卷上 3r", "卷上"]
    assert counted(TEXT, TEXT, leaves={"1": "一二〇九"}) == ["一二〇九", "一二一〇"]
    assert counted(TEXT, opening("論語卷三"), TEXT) == ["", "[卷三 1a]", "[卷三 1b]"]
    assert counted(TEXT, opening("論語卷三"), leaves={"1": "卷二 9b"}) == ["卷二 9b", "[卷三 1a]"]


@pytest.mark.parametrize(
    "contents",
    [
        [page("歌曲目錄", ".卷之一", "..琴曲一首", ".卷之二", "..越九歌十首"), page(".卷之三", "..令", "歌曲目錄終")],
        [page("目錄", "歌曲卷一", *[FULL] * 3), page("歌曲卷二", *[FULL] * 3)],
        [page(".卷一", "..易類", ".卷二", "..書類"), page(".卷三", "..詩類")],
    ],
)
def test_a_list_of_contents_opens_no_juan(contents):
    edition = edition_of_pages(*contents, opening("歌曲卷第一"), TEXT, opening("歌曲卷第二"))
    assert labels(edition) == ["", "", "[卷一 1a]", "[卷一 1b]", "[卷二 1a]"]
    assert [text for kind, text in outline(edition) if kind == "juan"] == ["歌曲卷第一", "歌曲卷第二"]


@pytest.mark.parametrize("writer", [text, mandoku, reading_edition, word, tei, glyph_table])
def test_contents_and_a_closing_title_are_in_every_edition(writer, tmp_path):
    contents = page("歌曲目錄", ".卷之一", "..琴曲一首", ".卷之二", "..越九歌十首")
    edition = edition_of_pages(contents, opening("歌曲卷第一"), page(FULL, FULL, "歌曲卷第一終"))
    assert {("entry", "越九歌十首"), ("entry", "歌曲卷第一終")} <= set(outline(edition))
    writer.write(Delivery(edition, Destination(tmp_path), Options(), []))
    written = "".join(written_text(file) for file in tmp_path.rglob("*") if file.is_file())
    assert "越九歌十首" in written and "歌曲卷第一終" in written


def written_text(file):
    if file.suffix == ".docx":
        return "".join(paragraph.text for paragraph in docx.Document(file).paragraphs)
    if file.suffix == ".parquet":
        return "".join(pq.read_table(file)["char"].to_pylist())
    return file.read_text("utf-8")


def test_no_label_is_better_than_a_false_one():
    closed = page(FULL, "論語卷一")
    assert labels(edition_of_pages(opening("論語卷一"), closed, TEXT)) == ["[卷一 1a]", "[卷一 1b]", ""]
    skipped = [opening("論語卷一"), TEXT, TEXT, opening("論語卷三")]
    assert labels(edition_of_pages(*skipped)) == ["[卷一 1a]", "", "", "[卷三 1a]"]
    misread = [opening(f"論語卷{number}") for number in "一二九三四"]
    assert labels(edition_of_pages(*misread))[1:4] == ["[卷二 1a]", "[卷二 1b]", "[卷三 1a]"]
    assert labels(edition_of_pages(page(*[FULL] * 5, "論語卷二", *[FULL] * 4), TEXT)) == ["[卷二]", "[卷二]"]
    assert labels(edition_of_pages(page(FULL, "其說見卷五", *[FULL] * 4))) == [""]


def test_a_title_may_have_an_author_or_a_commentary_in_its_column():
    first = page(
        "欽定四庫全書",
        ".義疏卷二......何晏集解",
        "............皇侃義疏",
        f".八佾第三疏({FULL}天子之樂也)",
        f".({FULL * 2}"[:-2] + ")",
        ".(標篇也)",
        FULL,
    )
    assert [(kind, text[:6]) for kind, text in outline(edition_of_pages(page(FULL, "義疏卷一"), first))][-5:] == [
        ("juan", "義疏卷二　何"),
        ("paragraph", "皇侃義疏"),
        ("heading", "八佾第三"),
        ("paragraph", "疏(子曰學而"),
        ("paragraph", FULL[:6]),
    ]


def test_a_heading_is_like_the_others_of_its_book():
    titled = [page("..春曉", FULL, "好"), page("..夜思", FULL, "好"), page("..登樓", FULL, "好")]
    sheets = [
        page(FULL, "好", "....邇"),
        page(FULL, "好", "..........過六"),
        page(FULL, "好", "....六"),
        page(FULL, "好", ".....通一"),
    ]
    assert headings(edition_of_pages(*titled, *sheets, page("..秋興", FULL))) == [
        (1, each) for each in ("春曉", "夜思", "登樓", "秋興")
    ]


def test_a_note_and_its_paragraph_run_over_columns_and_pages():
    pages = page("文" * 8, "文文文文文文(注注注注)"), page(), page("(注注注注)文文文文文文", "文" * 8)
    assert outline(edition_of_pages(*pages)) == [("paragraph", f"{'文' * 14}({'注' * 8}){'文' * 14}")]


def test_a_page_is_full_though_its_neighbours_have_smaller_glyphs_or_more_pixels():
    def scaled(whole, factor):
        def resized(glyph):
            return replace(glyph, box=Box(*(round(side * factor) for side in glyph.box)))

        return replace(
            whole, lines=tuple(replace(line, glyphs=tuple(map(resized, line.glyphs))) for line in whole.lines)
        )

    for neighbour in scaled(page(*[FULL * 2] * 10), 0.5), scaled(TEXT, 2):
        assert len(outline(edition_of_pages(neighbour, neighbour, TEXT))) == 1
    assert len(outline(edition_of_pages(TEXT, TEXT, page("學而時習之", "有朋自遠方")))) == 2


def test_a_heading_keeps_its_gap_and_a_raised_column_goes_on_from_the_page_before():
    pages = (
        page("四庫全書..經部", "..神物撝訶存漢晉經", "..學之一綫俾待"),
        page("聖世而復顯者其應運而", "..來信有非偶然者矣"),
    )
    (_, heading), (_, paragraph) = outline(edition_of_pages(*pages))
    assert heading == "四庫全書\u3000經部" and "俾待聖世" in paragraph


def printed(*lines):
    return page(*lines, direction="horizontal")


MODERN = (
    printed(
        ("heading", ".....前言"),
        "..蔬菜含有丰富的维生素①，是每",
        "天不可缺少的食物，应当多吃一些。",
        "..水果也是如此，其中的维生素含",
        ("footnote", "①维生素，即维他命。"),
        ("page number", "·7·"),
    ),
    printed("量也很高，而且容易被人体吸收利用", "起来。", ("running head", "菜谱"), ("page number", "8")),
)


def test_print_keeps_its_own_paragraphs_and_marks_and_its_footnotes_are_notes(tmp_path):
    edition = edition_of_pages(*MODERN, punctuation="automatic")
    assert outline(edition) == [
        ("heading", "前言"),
        ("paragraph", "蔬菜含有丰富的维生素①(①维生素，即维他命。)，是每天不可缺少的食物，应当多吃一些。"),
        ("paragraph", "水果也是如此，其中的维生素含量也很高，而且容易被人体吸收利用起来。"),
    ]
    assert edition.notices == []
    lines = ["".join(letter.text for letter in line) for line in next(edition.columns())[1]]
    assert lines == MODERN[0].text.split()
    assert "维他命" not in str(outline(edition_of_pages(*MODERN, layers="main")))
    assert etree.fromstring("".join(tei.tei(edition)).encode()).find(".//{*}p/{*}note").get("place") == "foot"
    word.write(Delivery(edition, Destination(tmp_path), Options(), []))
    assert "维生素①，是每" in docx.Document(tmp_path / "書.docx").paragraphs[3].text
    assert "即维他命" in zipfile.ZipFile(tmp_path / "書.docx").read("word/footnotes.xml").decode()


@pytest.mark.parametrize(
    ("numbers", "cited"),
    [
        (["一二〇七", "一二〇八", "", "一二一〇"], ["一二〇七", "一二〇八", "[一二〇九]", "一二一〇"]),
        (["11", "72", "13", "- 14 -"], ["11", "[12]", "13", "14"]),
        (["17", "62"], ["序", "序"]),
    ],
)
def test_printed_page_numbers_are_checked_against_each_other(numbers, cited):
    pages = [printed("正文，正文。", *[("page number", number)] * bool(number)) for number in numbers]
    assert labels(edition_of_pages(*pages, record=Record(bookmarks={"1": "序"}))) == cited


def test_real_books(tmp_path):
    books = shared("pages/untranscribed/songs-front"), shared("pages/untranscribed/modern/side-lines.pdf")
    digitize_here(tmp_path / "archive", *books, model="auto")
    songs, modern = (
        Edition(Archive(tmp_path / "archive"), name, punctuation="automatic") for name in ("songs-front", "side-lines")
    )
    assert labels(songs)[:10] == [""] * 8 + ["[卷一 1a]", "[卷一 1b]"]
    assert "罔匪仁術，討者弗戮，" in str(outline(songs)).replace("。", "，")
    assert labels(modern) == ["一二〇七", "一二〇八", "一二〇九"]
    assert "賦役書" in [text for _, text in headings(modern)]
    read = "".join(each.page.text for each in modern.archive.readings(["side-lines"]))
    assert "".join("".join(text for _, text in outline(modern)).split()) == "".join(read.split())


def test_numbered_headings_in_type_are_ranked_as_they_nest_and_a_list_has_none():
    text = "..将肉切成薄片，放在碗里，加上酱油和淀粉，用手", "抓匀备用。"
    dishes = [
        line
        for dish in ("（一〇九）烧带鱼", "（一一〇）清汤鱼丸")
        for line in (dish, "一、原料：", *text, "二、制法：", *text)
    ]
    listed = ["（一）不用大火", "（二）不加盖", *text, "三、先炒，后焖。", *text]
    passages = edition_of_pages(printed(*dishes, *listed)).passages()
    assert [(each.level, each.main_text) for each in passages if each.is_heading] == [
        (1, "（一〇九）烧带鱼"),
        (2, "一、原料："),
        (2, "二、制法："),
        (1, "（一一〇）清汤鱼丸"),
        (2, "一、原料："),
        (2, "二、制法："),
    ]
