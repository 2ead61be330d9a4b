"""The editor's layer: punctuation, paragraphs, headings, juan, labels and kinds are corrections."""

import random

import docx
import numpy as np
import pandas as pd
import pytest
from conftest import digitize_here, reprocess_here, sample, wenyuan
from lxml import etree, html
from PIL import Image
from reviewing import Client, reviewing

from wenyuan.archive.reader import Archive
from wenyuan.edition.book import Edition
from wenyuan.export.delivery import Options
from wenyuan.export.formats import export


def at(letters, phrase):
    """The letter at which a phrase ends."""
    return letters["".join(each["char"] for each in letters).index(phrase) + len(phrase) - 1]


def decided(archive):
    """Each glyph of the first page, with the mark after it and what begins at it."""
    glyphs = Archive(archive).reading("鈔書", "page-1").page.glyphs
    return [(each.char, each.editing.mark, each.editing.begins) for each in glyphs]


def rescan(book, lower):
    pixels = np.pad(sample(1)[0], ((lower, 0), (0, 0)), constant_values=255)
    Image.fromarray(pixels).save(book / "page-1.png")


def test_every_export_and_hit_has_the_decisions_and_says_which_marks_were_checked(shelved, tmp_path):
    archive, book = shelved
    with reviewing(archive) as app:
        app.decide(at(app.letters(), "古之學者"), "mark", "！")
        app.decide(at(app.letters(), "古"), "opening", "「")
        app.decide(at(app.letters(), "鈔書小記卷一論"), "begins", "heading 2")
        app.label("卷七 30b", page=1)
        rescan(book, 45)
        digitize_here(archive, book)
        (hit,) = app.get("search", query="古之學者")["glyphs"]
        assert (hit["match"], hit["punctuation"]) == ("「古之學者！", "checked")
        assert app.get("search", query="書成之後")["glyphs"][0]["label"] == "卷七 31a"
    for format in ("txt", "mandoku", "html", "docx", "tei", "parquet"):
        export(Archive(archive), format, tmp_path / format)
    assert "「古之學者！" in (tmp_path / "txt/鈔書/page-1.txt").read_text("utf-8")
    assert "page-1: all added marks are checked" in (tmp_path / "txt/鈔書/PUNCTUATION").read_text("utf-8")
    assert "**** 論紙墨第一¶" in (tmp_path / "mandoku/鈔書/鈔書_001.txt").read_text("utf-8")
    assert "<pb:鈔書_007-30b>" in (tmp_path / "mandoku/鈔書/鈔書_007.txt").read_text("utf-8")
    page = html.parse(str(tmp_path / "html/鈔書.html"))
    assert (page.xpath("//i[@class='checked']/text()"), page.findtext(".//h4")) == (["「", "！"], "論紙墨第一")
    runs = [run for paragraph in docx.Document(tmp_path / "docx/鈔書.docx").paragraphs for run in paragraph.runs]
    assert {run.style.name for run in runs if "，" in run.text} <= {"Automatic", "Automatic Note", "Leaf"}
    assert [run.style.name for run in runs if "者！" in run.text] == ["Default Paragraph Font"]
    assert [each.text for each in etree.parse(tmp_path / "tei/鈔書.xml").iterfind(".//{*}pc[@resp='#editor']")] == [
        "「",
        "！",
    ]
    assert pd.read_parquet(tmp_path / "parquet/鈔書.parquet").mark_checked.dropna().tolist() == [True, True]
    export(Archive(archive), "txt", tmp_path / "plain", options=Options(punctuated=False))
    assert "！" not in (tmp_path / "plain/鈔書/page-1.txt").read_text("utf-8")


def test_a_juan_and_a_lines_kind_can_be_set_and_taken_back(archive):
    def cited():
        return [leaf.cited for leaf in Edition(Archive(archive), "鈔書").leaves.values()]

    with reviewing(archive) as app:
        app.decide(app.letters(2)[0], "begins", "juan", page=2)
        assert (
            cited()[1:]
            == ["[卷一 1b]", "[論校讎第三 1a]", "[論校讎第三 1b]"]
            == [each["label"] for each in app.get("pages")["pages"]][1:]
        )
        app.decide(app.letters()[0], "kind", "running head")
        assert cited()[0] == "" and app.get("search", query="小記", layer="main")["total"] == 0
        assert Archive(archive).reading("鈔書", "page-1").page.blocks[0].kind == "running head"
        assert app.retrace("undo") and app.retrace("undo")
        assert cited()[::3] == ["[卷一 1a]", "[卷一 2b]"]


def test_a_stale_or_foreign_decision_is_refused(archive):
    with reviewing(archive) as app:
        letter = app.letters()[20]
        app.decide(letter, "mark", "。")
        app.decide(letter, "mark", "，", status=409)
        for field, value in (("opening", "<b>"), ("opening", "字"), ("begins", "heading 9"), ("kind", None)):
            app.decide(letter, field, value, status=400)


def test_a_punctuated_etext_offers_its_marks(archive, tmp_path):
    text = "".join(sample(1)[1].split())
    (tmp_path / "e.txt").write_text("".join(char + "；" * (place % 7 == 6) for place, char in enumerate(text)), "utf-8")
    told = wenyuan("collate", archive, "--transcript", tmp_path / "e.txt", "--out", tmp_path / "out").stdout
    assert "punctuation is offered for 1 page" in told
    with reviewing(archive) as app:
        offered = app.get("edition", **app.named())["offered"]
        assert offered == [[each["box"], "", "；"] for each in app.glyphs()[6::7]]


@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_decisions_edits_undos_and_new_readings_gives_what_a_plain_list_would(shelved, seed):
    rng, (archive, book) = random.Random(seed), shelved
    with reviewing(archive) as app:
        client = Client(app.url, "tab")
        history, undone = [(decided(archive), "")], []
        for step in range(60):
            (glyphs, label), draw, place = history[-1], rng.random(), rng.randrange(1, 25)
            glyphs, (char, mark, begins) = list(glyphs), glyphs[place]
            if draw < 0.15 and len(history) > 1:
                client.retrace("undo")
                undone.append(history.pop())
            elif draw < 0.25 and undone:
                client.retrace("redo")
                history.append(undone.pop())
            else:
                if draw < 0.5:
                    glyphs[place] = char, rng.choice(["，", "。", "》；", ""]), begins
                    client.decide(app.letters()[place], "mark", glyphs[place][1])
                elif draw < 0.7:
                    glyphs[place] = char, mark, rng.choice(["nothing", "paragraph", "heading 1", "heading 3", "juan"])
                    client.decide(app.letters()[place], "begins", glyphs[place][2])
                elif draw < 0.8:
                    client.label(label := f"卷三 {step}a")
                elif draw < 0.85:
                    client.change("check")
                else:
                    glyphs[place] = chr(0x4E10 + step), mark, begins
                    client.relabel(app.glyphs()[place], glyphs[place][0])
                history, undone = [*history, (glyphs, label)], []
            if step == 20:
                reprocess_here(archive, "classical", from_scans=True)
            if step == 40:
                rescan(book, 31)
                digitize_here(archive, book)
            assert (decided(archive), Archive(archive).reading("鈔書", "page-1").page.label) == history[-1]


def test_a_mark_follows_a_glyph_that_is_split_or_deleted(archive):
    with reviewing(archive) as app:
        for place in (14, 18):
            app.decide(app.letters()[place], "mark", "！")
        glyphs = app.glyphs()
        left, top, right, bottom = glyphs[14]["box"]
        app.relabel(glyphs[18], "")
        middle = (top + bottom) // 2
        app.replace([glyphs[14]], [["甲", [left, top, right, middle]], ["乙", [left, middle, right, bottom]]])
        assert [char for char, mark, _ in decided(archive) if mark] == ["乙", glyphs[17]["char"]]
