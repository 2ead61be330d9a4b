"""Real pages read nearly as well as docs/benchmarks.md says. Each set is sampled, and so read a little worse."""

import json
import shutil
import subprocess
import sys

import pytest
from conftest import shared

import wenyuan


def accuracy(truths, pages, folder):
    for truth, page in zip(truths, pages, strict=True):
        shutil.copy(truth, folder)
        (folder / truth.name.replace(".gt", "")).write_text(page.text, "utf-8")
    scored = subprocess.run([sys.executable, shared("tools/score"), folder, folder], capture_output=True, check=True)
    return json.loads(scored.stdout)["accuracy"]


def scan_of(truth):
    return next(
        each for each in truth.parent.glob(truth.name.replace("gt.txt", "*")) if each.suffix not in (".txt", ".box")
    )


@pytest.mark.parametrize(
    ("name", "every", "least"),
    [
        ("siku/test", 6, 0.972),
        ("woodblock", 5, 0.98),
        ("library/guangyun", 6, 0.915),
        ("library/koreana", 5, 0.872),
        ("library/dvsktt", 5, 0.925),
        ("library/songs-lu", 5, 0.942),
        ("library/songs-zhang", 5, 0.964),
    ],
)
def test_each_set(tmp_path, name, every, least):
    truths = sorted(shared(f"pages/{name}").glob("*.gt.txt"))[::every]
    pages = wenyuan.read_book(list(map(scan_of, truths)))
    found = accuracy(truths, pages, tmp_path)
    assert found > least
    assert sum(page.expected_accuracy for page in pages) / len(pages) == pytest.approx(found, abs=0.05)


def test_the_line_element_model_reads_the_manuscript(tmp_path):
    truths = sorted(shared("pages/siku/test").glob("*.gt.txt"))[::6]
    assert accuracy(truths, wenyuan.read_book(list(map(scan_of, truths)), model="classical-mqdf"), tmp_path) > 0.9


@pytest.mark.parametrize(
    "name", ["dark-paper", "keystone", "show-through", "turned-90", "watermark-grey", "layered", "wavelet"]
)
def test_a_page_of_notes_as_it_was_scanned(tmp_path, name):
    truth = shared(f"pages/as-scanned/{name}.gt.txt")
    assert accuracy([truth], [wenyuan.read(scan_of(truth))], tmp_path) > 0.96


def test_the_close_columns_of_an_unruled_manuscript_are_not_notes():
    page = wenyuan.read(shared("pages/untranscribed/red-notes/ref-page2.png"))
    body = [glyph for line in page.lines if line.region == "body" for glyph in line.glyphs]
    assert len(body) > 200
    assert not any(glyph.note for glyph in body)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("siku-framed/v01_029.jpg", "以旁證非祖其"),
        ("library/songs-lu/lu_057.png", "十六夜出"),
    ],
    ids=["half a note", "a heading beside a halved title"],
)
def test_a_first_column_is_not_taken_for_a_running_title(name, words):
    assert words in wenyuan.read(shared(f"pages/{name}")).text.splitlines()[0]


def test_a_halved_title_beside_a_table_is_no_note():
    assert "七政" not in wenyuan.read(shared("pages/untranscribed/siku-tables/06054854.cn_page_112.png")).text


def test_a_running_title_that_stands_far_out_is_no_column():
    assert "影印" not in wenyuan.read(shared("pages/untranscribed/library/qisha_two_tier.jpg")).text


def test_two_glyphs_abreast_in_a_tight_note_are_parted():
    assert "所種" in wenyuan.read(shared("pages/library/songs-lu/lu_115.png")).text


def signs_read(truth, page, folder):
    shutil.copy(truth, folder / "page.gt.txt")
    (folder / "page.txt").write_text(page.text, "utf-8")
    scored = subprocess.run([sys.executable, shared("tools/score"), folder, folder], capture_output=True, check=True)
    return json.loads(scored.stdout)


@pytest.mark.parametrize(
    ("name", "measure", "least"),
    [
        ("modern/mixed/book_04", "all", 0.98),
        ("modern/mixed/magazine_06", "all", 0.98),
        ("modern/mixed/newspaper_14", "found", 0.8),
        ("modern/letterpress/v1_p0170", "all", 0.975),
    ],
)
def test_real_modern_pages(tmp_path, name, measure, least):
    truth = shared(f"pages/{name}.gt.txt")
    page = wenyuan.read(scan_of(truth))
    scored = signs_read(truth, page, tmp_path)
    assert scored[measure] >= least
    assert page.is_doubtful == (scored["all"] < 0.9)


def test_each_reported_page(tmp_path):
    truths = sorted(shared("pages/as-reported").glob("*.gt.txt"))
    scores = {truth.name: signs_read(truth, wenyuan.read(scan_of(truth)), tmp_path)["all"] for truth in truths}
    assert {name: score for name, score in scores.items() if score < 0.97} == {}


def test_an_old_book_gets_no_arabic_digit():
    pages = wenyuan.read_book(sorted(shared("pages/untranscribed/other-books").glob("genealogy-*.jpg")))
    assert not any(glyph.char.isascii() for page in pages for glyph in page.glyphs)
    assert "三十三郎三子" in pages[0].text
