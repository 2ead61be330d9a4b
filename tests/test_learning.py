from dataclasses import replace

import numpy as np
import pandas as pd
from conftest import SAMPLE_BOOK, TRUTH, reprocess_here, text_of, wenyuan

from wenyuan.archive.corrections import Entry, Log
from wenyuan.archive.edits import Edit
from wenyuan.archive.reader import Archive
from wenyuan.archive.store import Store
from wenyuan.edition.alignment import Aligner
from wenyuan.edition.collation import align_pages
from wenyuan.edition.transcripts import read_transcript
from wenyuan.export.formats import export
from wenyuan.glyphs.products import ByteVectors
from wenyuan.models.reading import Model, load_model
from wenyuan.training.learning import lessons
from wenyuan.training.sets import read_set


def test_alignment_labels_misreadings_and_reports_the_rest():
    page = TRUTH[100:200]
    read = page[:10] + "龍" + page[11:40] + "天地玄黃宇宙洪荒" + page[48:70] + page[71:]
    found = Aligner(TRUTH).align(read)
    assert found.truth == page
    assert found.labels[10] == page[10]
    assert not found.labels.keys() & set(range(40, 48))
    assert [each.kind for each in found.differences] == ["differs", "not aligned", "only in transcript"]
    assert Aligner(TRUTH).align("天地玄黃宇宙洪荒日月盈昃辰宿列張") is None


def test_every_form_of_transcript_gives_the_same_text(sample_archive, tmp_path):
    (tmp_path / "a.txt").write_text("#+TITLE: 題\n<pb:KR_1a>¶\n　子曰：「學(而時/習)&KR0001;[木*目]。」¶", "utf-16")
    assert read_transcript(tmp_path / "a.txt").text == "子曰學而時習〓〓"
    assert read_transcript(SAMPLE_BOOK).text == TRUTH
    export(Archive(sample_archive), "page", tmp_path / "page")
    assert read_transcript(tmp_path / "page").text == "".join(
        each.page.text for each in Archive(sample_archive).readings()
    ).replace("\n", "")


def test_learning_teaches_a_character_that_the_model_lacks(archive, tmp_path):
    full = load_model("classical")
    kept = np.array(full.recognizer.characters) != "書"
    arrays = {name: getattr(full.recognizer, name)[kept] for name in ("log_priors", "extents")}
    arrays["look_alikes"] = full.recognizer.look_alikes[:0]
    arrays["prototypes"] = ByteVectors.of(full.recognizer.prototypes[kept])
    characters = [each for each in full.recognizer.characters if each != "書"]
    Model(replace(full.recognizer, characters=characters, **arrays), full.language).save(tmp_path / "base")
    (tmp_path / "e.txt").write_text("序言在前" + TRUTH.replace("朱點", "丹點")[30:] + "後記", "utf-8")
    options = ["--transcript", tmp_path / "e.txt", "--model", tmp_path / "base", "--glyphs", tmp_path / "g.parquet"]
    out = wenyuan("learn", archive, *options, "--out", tmp_path / "m").stdout
    assert "added 1 character" in out
    assert "held-out" in out
    collation = pd.read_csv(tmp_path / "m.collation.csv")
    assert ["differs", "朱", "丹"] in collation[["kind", "scan", "transcript"]].values.tolist()
    assert sum(each.char == "之" for each in read_set(tmp_path / "g.parquet")) > 20
    store = Store(archive)
    for name in ("base", "m"):
        model = str(tmp_path / name)
        assert reprocess_here(store.path, model).pages_reread == 4
        assert ("藏書之室" in text_of(archive, "page-4")) == (name == "m")

    (tmp_path / "e.txt").write_text("天地玄黃宇宙洪荒" * 50, "utf-8")
    assert (
        "another text"
        in wenyuan("learn", archive, "--transcript", tmp_path / "e.txt", "--out", tmp_path / "n", code=2).stderr
    )
    assert not (tmp_path / "n").exists()


def test_corrections_alone_teach_a_form_and_spoil_nothing(archive, tmp_path):
    edits = [
        Edit("鈔書", each.name, [glyph.box], [("畫", glyph.box)])
        for each in Archive(archive).readings()
        for glyph in each.page.glyphs
        if glyph.char == "書" and each.name in ("page-1", "page-2")
    ]
    Log(archive).add(Entry(edits))
    before, opened = text_of(archive, "page-4"), Archive(archive)
    lessons.learn(
        load_model(), lessons.with_features(opened, list(lessons.gather(align_pages(opened, None, None))))
    ).save(tmp_path / "m")
    store, model = Store(archive), str(tmp_path / "m")
    assert reprocess_here(store.path, model).pages_reread == 4
    assert text_of(archive, "page-4").replace("畫", "書") == before != text_of(archive, "page-4")
