import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from conftest import SAMPLE_BOOK, TRUTH, sample, wenyuan
from PIL import Image

from wenyuan.archive.reader import Archive
from wenyuan.edition.punctuator import MARKS, Punctuator
from wenyuan.models.reading import load_model
from wenyuan.training.glyph_table import cut_book, read_glyphs


def test_a_boxed_book_is_cut_into_a_table_of_labelled_glyphs(tmp_path, served, sample_archive):
    page = Archive(sample_archive).reading("鈔書", "page-4").page
    (tmp_path / "book").mkdir()
    Image.fromarray(sample(4)[0]).save(tmp_path / "book" / "1.png")
    boxes = ((each.char, *each.box) for each in page.glyphs)
    lines = (
        f"{char} {left} {page.height - bottom} {right} {page.height - top} 0\n"
        for char, left, top, right, bottom in boxes
    )
    (tmp_path / "book" / "1.box").write_text("".join(lines), "utf-8")
    wenyuan("glyphs", "cut", tmp_path / "book", "--out", tmp_path / "glyphs.parquet", env=served)
    assert pd.read_parquet(tmp_path / "glyphs.parquet").char.tolist() == [glyph.char for glyph in page.glyphs]
    assert json.loads(wenyuan("glyphs", "evaluate", tmp_path / "glyphs.parquet", "--json").stdout)["accuracy"] > 0.95


def test_the_punctuator_is_built_from_punctuated_texts(tmp_path, served):
    pytest.importorskip("torch", reason="the `train` extra is not installed")
    (tmp_path / "texts").mkdir()
    paragraphs = ("甲乙丙丁，戊己庚辛？子丑寅卯辰巳。" * times for times in range(1, 35))
    (tmp_path / "texts" / "a.txt").write_text("\n".join(paragraphs), "utf-8")
    options = ["--passes", 25, "--work", tmp_path, "--out", tmp_path]
    wenyuan("glyphs", "build-punctuator", tmp_path / "texts", *options, env=served)
    best = (
        Punctuator.load(tmp_path / "punctuator.npz")
        .probabilities("甲乙丙丁戊己庚辛子丑寅卯辰巳" * 2)
        .marks.argmax(1)[:14]
    )
    assert {place: MARKS[mark - 1] for place, mark in enumerate(best.tolist()) if mark} == {3: "，", 7: "？", 13: "。"}


def test_a_long_run_is_split_into_subflows(tmp_path, served, prefect):
    """With sections of one page, a subflow of one worker holds eight."""
    (tmp_path / "long").mkdir()
    for number in range(9):
        Image.open(SAMPLE_BOOK / "page-1.png").crop((700, 80, 960, 500 + number)).save(
            tmp_path / "long" / f"{number}.png"
        )
    program = """
from wenyuan.cli import launch, main
from wenyuan.pipeline import sectioning
load = launch.load_flow
def load_with_short_runs(name):
    flow = load(name)
    from wenyuan.tasks import watcher
    sectioning.SECTION_PAGES = watcher.SECTIONS_PER_RUN = 1
    return flow
launch.load_flow = load_with_short_runs
main.main()
"""
    arguments = ["digitize", tmp_path / "long", "--archive", tmp_path / "out", "--workers", "1"]
    subprocess.run([sys.executable, "-c", program, *arguments], env=served, check=True)
    assert Archive(tmp_path / "out").status()["pages_done"] == 9
    runs = prefect("/flow_runs/filter", flows={"name": {"any_": ["part of a long run"]}})
    assert sorted((run["name"], run["state_type"]) for run in runs) == [
        ("long 0 to 7", "COMPLETED"),
        ("long 8", "COMPLETED"),
    ]


def test_a_book_with_only_page_texts_is_labelled_by_alignment(tmp_path):
    shutil.copytree(SAMPLE_BOOK, tmp_path / "book")
    first = tmp_path / "book" / "page-1.gt.txt"
    first.write_text(first.read_text("utf-8").replace("鈔書小記", "鈔書大記"), "utf-8")
    count = cut_book(tmp_path / "book", tmp_path / "glyphs.parquet")
    labels, glyphs = zip(*read_glyphs(tmp_path / "glyphs.parquet"), strict=True)
    assert count > 0.95 * len(TRUTH)
    assert "".join(labels).startswith("鈔書記卷一")
    recognizer = load_model("classical").recognizer
    best = recognizer.score(recognizer.embed_glyphs(glyphs[:5])).classes[:, 0]
    assert "".join(recognizer.characters[label] for label in best) == "鈔書記卷一"
