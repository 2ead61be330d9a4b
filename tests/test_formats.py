"""What users stored in formats 1 and 2 must open in every later version. The fixtures are never rebuilt."""

import shutil

import numpy as np
import pandas as pd
from conftest import ROOT, digitize_here, reprocess_here, restore_here, sample
from reviewing import reviewing

import wenyuan
from wenyuan.archive.section import Section
from wenyuan.corpus.sources import read_documents
from wenyuan.edition.book import Edition
from wenyuan.models.reading import load_model
from wenyuan.pipeline.verify import verify

FIXTURES = ROOT / "tests" / "fixtures" / "format-1"


def test_the_archive_opens_whole(tmp_path):
    path = shutil.copytree(FIXTURES / "archive", tmp_path / "archive")
    archive = wenyuan.open_archive(path)
    assert (archive.status()["pages_done"], archive.status()["damaged_files"]) == (1, [])
    assert archive.reading("book", "page").page.text.startswith("抄書小記卷一\n")
    assert pd.read_parquet(path / "glyphs").char[0] == "鈔"
    assert len(Section.load(archive.store, "000001").features["book", "page"]) == archive.status()["characters"]
    assert [each.label for each in read_documents([path])] == ["sports", "finance", None]


def test_the_archive_is_upgraded_searched_reprocessed_and_restored_without_its_scans(tmp_path):
    path = shutil.copytree(FIXTURES / "archive", tmp_path / "archive")
    before = wenyuan.open_archive(path).reading("book", "page").page
    assert before.flags == ("read by an earlier version",)
    with reviewing(path) as app:
        example = {"book": "book", "name": "page", "box": list(before.glyphs[1].box)}
        assert app.post("similar", {"examples": [example]})["glyphs"]
    assert reprocess_here(path, "auto").pages_reread == 1
    after = wenyuan.open_archive(path).reading("book", "page").page
    assert (after.lines[0].text, after.model) == ("抄書小記卷一", "classical")
    assert len(pd.read_parquet(path / "glyphs")) == len(before.glyphs)
    assert restore_here(path) == 1
    assert wenyuan.open_archive(path).reading("book", "page").page == before
    assert wenyuan.open_archive(path).status()["format_version"] == 3
    assert all(each.is_sound for each in verify(wenyuan.open_archive(path).store))


def test_the_models_still_work():
    (model,) = (FIXTURES / "archive" / "models").iterdir()
    assert load_model(model).language.cost("鈔書") < load_model(model).language.cost("書鈔")
    assert wenyuan.read(np.ascontiguousarray(sample(1)[0]), model).lines[0].text == "鈔書小記卷一"
    assert wenyuan.TextModel.load(FIXTURES / "texts.model").predict(["球队进球"])[0].label == "sports"


def test_an_archive_of_format_2_keeps_its_work_when_its_pages_are_renamed(tmp_path):
    """It has a correction, a checked page, an e-text's labels and a reprocess that can be undone."""
    path = shutil.copytree(FIXTURES.with_name("format-2") / "archive", tmp_path / "archive")
    scans = shutil.copytree(FIXTURES.with_name("format-2") / "scans", tmp_path / "scans")

    def work():
        archive = wenyuan.open_archive(path)
        labels = {book: Edition(archive, book).leaves for book in archive.books}
        return [
            (
                each.page.lines[0].text,
                all(glyph.corrected for glyph in each.page.glyphs),
                labels[each.book][each.name].side,
            )
            for each in archive.readings()
        ]

    before = work()
    assert before == [("抄書小記卷一", False, "2a"), ("鈔書小記卷一", True, "1a")]
    (scans / "book" / "1.png").rename(scans / "book" / "7.png")
    (scans / "bound.pdf").rename(scans / "renamed.pdf")
    outcome = digitize_here(path, scans, model=None)
    assert (outcome.pages_moved, outcome.pages_read) == (2, 0)
    assert wenyuan.open_archive(path).books == ["book", "renamed"]
    assert restore_here(path) == 2
    assert work() == before
    assert wenyuan.open_archive(path).page_names("book") == ["7"]
    assert all(each.is_sound for each in verify(wenyuan.open_archive(path).store))
    assert (
        wenyuan.TextModel.load(FIXTURES.with_name("format-2") / "texts.model").predict(["球队进球"])[0].label
        == "sports"
    )
