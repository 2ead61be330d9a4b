"""A page keeps its work whatever happens to its file."""

import json
import os
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, digitize_here, remove_here, reprocess_here, restore_here, wenyuan
from leaves import contents, correct, corrected, correction, png, save_pdf, scan, text
from PIL import Image
from reviewing import reviewing

from wenyuan.archive.book_files import write_book_file
from wenyuan.archive.corrections import Log
from wenyuan.archive.reader import Archive
from wenyuan.edition.book import Edition
from wenyuan.export.formats import export
from wenyuan.pipeline import sectioning


@pytest.fixture
def out(tmp_path):
    return tmp_path / "archive"


def save_folder(path, *numbers):
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True)
    for place, number in enumerate(numbers, 1):
        (path / f"{place:04}.png").write_bytes(png(number))


def save_zip(path, *numbers):
    with zipfile.ZipFile(path, "w") as packed:
        for place, number in enumerate(numbers, 1):
            packed.writestr(f"{place:04}.png", png(number))


def save_tiff(path, *numbers):
    first, *rest = map(scan, numbers)
    first.save(path, save_all=True, append_images=rest)


SAVERS = {"book": save_folder, "book.pdf": save_pdf, "book.zip": save_zip, "book.tif": save_tiff}
in_each_form = pytest.mark.parametrize(("name", "save"), SAVERS.items(), ids=list(SAVERS))


def numbered(book, *texts):
    return {(book, f"{place:04}"): each for place, each in enumerate(texts, 1)}


@in_each_form
def test_another_book_under_the_same_name_is_kept_apart(tmp_path, out, name, save):
    save(tmp_path / name, 0, 1, 2)
    digitize_here(out, tmp_path / name)
    correct(out, "book", "0001", 2, "𠀀")
    save(tmp_path / name, 3, 4)
    assert "3 of book. The earlier ones are kept as book (earlier)" in digitize_here(out, tmp_path / name).notices()[0]
    earlier = numbered("book (earlier)", corrected(0, 2, "𠀀"), text(1), text(2))
    assert contents(out) == numbered("book", text(3), text(4)) | earlier
    failures = export(Archive(out), "html", tmp_path / "html").failures
    assert {cause for _, cause in failures} == {"another image has taken its place"}


@in_each_form
def test_only_an_inserted_page_is_read_and_labels_stay_with_their_pages(tmp_path, out, monkeypatch, name, save):
    monkeypatch.setattr(sectioning, "SECTION_PAGES", 2)
    save(tmp_path / name, 0, 2, 3)
    record = tmp_path / ("book/book.toml" if name == "book" else "book.book.toml")
    record.write_text('[leaves]\n"0003" = "卷二 1a"', "utf-8")
    digitize_here(out, tmp_path / name)
    correct(out, "book", "0002", 0, "𠀀")
    write_book_file(out, "book", "leaves", {"marks": {"0001": "1a", "0002": "2a"}})
    with reviewing(out) as app:
        app.change("check", page=2)
        save(tmp_path / name, 0, 1, 2, 3)
        record.write_text('[leaves]\n"0003" = "卷二 1a"', "utf-8")
        outcome = digitize_here(out, tmp_path / name)
        checkers = [app.get("page", book="book", name=f"000{number}")["checked_by"] for number in (1, 2, 3, 4)]
    assert checkers == [None, None, None, ""]
    assert (outcome.pages_read, outcome.pages_reread, outcome.pages_moved) == (1, 0, 2)
    assert contents(out) == numbered("book", text(0), text(1), corrected(2, 0, "𠀀"), text(3))
    assert [leaf.cited for leaf in Edition(Archive(out), "book").leaves.values()] == [
        "1a",
        "[卷一 1b]",
        "2a",
        "卷二 1a",
    ]
    assert not pd.read_parquet(out / "glyphs").duplicated(["book", "page", "order"]).any()


@in_each_form
def test_no_page_stands_twice_when_one_is_taken_out(tmp_path, out, name, save):
    save(tmp_path / name, 0, 1, 2)
    digitize_here(out, tmp_path / name)
    save(tmp_path / name, 0, 2)
    assert digitize_here(out, tmp_path / name).pages_read == 0
    assert contents(out) == numbered("book", text(0), text(2)) | {("book (earlier)", "0002"): text(1)}


@in_each_form
def test_a_book_that_moves_below_another_folder_is_not_read_again(tmp_path, out, name, save):
    (tmp_path / "shelf" / "經部").mkdir(parents=True)
    save(tmp_path / "shelf" / name, 0, 1)
    digitize_here(out, tmp_path / "shelf")
    correct(out, "book", "0002", 0, "𠀀")
    (tmp_path / "shelf" / name).rename(tmp_path / "shelf" / "經部" / name)
    assert digitize_here(out, tmp_path / "shelf").pages_read == 0
    assert contents(out) == numbered("經部/book", text(0), corrected(1, 0, "𠀀"))


def test_a_folder_that_is_packed_is_the_same_book_and_a_copy_is_another_page(tmp_path, out):
    save_folder(tmp_path / "book", 0, 1)
    digitize_here(out, tmp_path / "book")
    shutil.rmtree(tmp_path / "book")
    save_zip(tmp_path / "packed.zip", 0, 1, 1)
    assert digitize_here(out, tmp_path / "packed.zip").pages_read == 1
    assert contents(out) == numbered("packed", text(0), text(1), text(1))


def test_files_of_one_size_and_time_are_told_apart(tmp_path, out):
    def save(*numbers):
        for place, number in enumerate(numbers, 1):
            scan(number).save(tmp_path / "book" / f"{place:04}.bmp")
            os.utime(tmp_path / "book" / f"{place:04}.bmp", (1, 1))

    (tmp_path / "book").mkdir()
    save(0, 2)
    digitize_here(out, tmp_path / "book")
    save(0, 1, 2)
    assert digitize_here(out, tmp_path / "book").pages_read == 1
    assert contents(out) == numbered("book", text(0), text(1), text(2))


RESCANS = {
    "lower": lambda: scan(0, lower=45),
    "finer": lambda: scan(0).resize(np.multiply(scan(0).size, 2).tolist(), Image.Resampling.BICUBIC),
    "on its side": lambda: scan(0).rotate(90, expand=True),
}


@pytest.mark.parametrize("kind", RESCANS)
def test_corrections_follow_a_rescan_by_their_text(tmp_path, out, kind):
    save_folder(tmp_path / "book", 0)
    digitize_here(out, tmp_path / "book")
    correct(out, "book", "0001", 3, "𠀀")
    saved_meanwhile = correction(out, "book", "0001", 8, "𠀁")
    RESCANS[kind]().save(tmp_path / "book" / "0001.png")
    assert digitize_here(out, tmp_path / "book").pages_rescanned == 1
    Log(out).add(saved_meanwhile)
    wanted = corrected(0, 3, "𠀀")[:8] + "𠀁" + text(0)[9:]
    assert contents(out) == numbered("book", wanted)
    with reviewing(out) as app:
        assert app.text() == wanted


def test_a_correction_that_a_rescan_has_cut_off_is_set_aside_and_listed(tmp_path, out):
    save_folder(tmp_path / "book", 0)
    digitize_here(out, tmp_path / "book")
    correct(out, "book", "0001", 11, "𠀀")
    top = Archive(out).reading("book", "0001").page.glyphs[11].box.top
    scan(0).crop((0, 0, scan(0).width, top - 2)).save(tmp_path / "book" / "0001.png")
    assert digitize_here(out, tmp_path / "book").set_aside == {"book 0001": 1}
    assert contents(out) == numbered("book", text(0)[:5] + text(0)[6:11])
    assert [each["text"] for each in Archive(out).status()["corrections_set_aside"]] == ["𠀀"]


def test_a_correction_saved_while_another_page_takes_the_name_goes_with_its_own(tmp_path, out):
    save_folder(tmp_path / "book", 0)
    digitize_here(out, tmp_path / "book")
    late = correction(out, "book", "0001", 0, "𠀀")
    save_folder(tmp_path / "book", 1)
    digitize_here(out, tmp_path / "book")
    Log(out).add(late)
    assert contents(out) == numbered("book", text(1)) | numbered("book (earlier)", corrected(0, 0, "𠀀"))


def test_restore_undoes_only_the_reprocess(tmp_path, out):
    save_folder(tmp_path / "book", 0, 1)
    digitize_here(out, tmp_path / "book")
    reprocess_here(out, "classical-mqdf")
    scan(1, lower=30).save(tmp_path / "book" / "0002.png")
    moved = (tmp_path / "book").rename(tmp_path / "moved")
    digitize_here(out, tmp_path / "moved" / "0001.png", model=None)
    assert restore_here(out) == 2
    pages = pd.read_parquet(out / "pages").set_index("page")
    assert (pages.source["0001"], set(pages.model_name)) == (str(moved / "0001.png"), {"classical"})
    reprocess_here(out, "classical-mqdf")
    scan(0, lower=30).save(moved / "0001.png")
    digitize_here(out, moved / "0001.png", model=None)
    assert restore_here(out) == 1
    assert pd.read_parquet(out / "pages").set_index("page").model_name["0001"] == "classical-mqdf"


def test_a_reprocess_takes_a_changed_file_in_by_the_same_rules(tmp_path, out):
    save_pdf(tmp_path / "book.pdf", 0, 2)
    digitize_here(out, tmp_path / "book.pdf")
    correct(out, "book", "0002", 0, "𠀀")
    save_pdf(tmp_path / "book.pdf", 0, 1, 2)
    reprocess_here(out, from_scans=True)
    assert contents(out) == numbered("book", text(0), text(1), corrected(2, 0, "𠀀"))


def test_each_book_keeps_its_model(tmp_path, out):
    save_folder(tmp_path / "old", 0)
    (tmp_path / "new").mkdir()
    shutil.copy(ROOT / "tests/fixtures/simplified.png", tmp_path / "new")
    digitize_here(out, tmp_path / "old", model="auto")
    reprocess_here(out, "classical")
    digitize_here(out, tmp_path / "new", model="modern")
    (tmp_path / "old").rename(tmp_path / "renamed")
    digitize_here(out, tmp_path / "renamed", model=None)
    reprocess_here(out, from_scans=True)
    assert dict(pd.read_parquet(out / "pages")[["book", "model_name"]].values) == {
        "renamed": "classical",
        "new": "modern",
    }


@pytest.mark.parametrize("tables", [["pages"], ["pages", "spare"]])
def test_a_book_that_shares_a_damaged_page_table_is_mended_or_named(tmp_path, out, tables):
    for number, book in enumerate("ab"):
        save_folder(tmp_path / book, number)
    digitize_here(out, tmp_path / "a", tmp_path / "b")
    correct(out, "b", "0001", 0, "𠀀")
    before = contents(out)
    for table in tables:
        (out / table / "000001.parquet").write_bytes(b"torn")
    left = digitize_here(out, tmp_path / "a").left
    if "spare" in tables:
        assert [book for book, _ in left] == ["b"]
        assert "the book b" in wenyuan("verify", out, code=5).stdout
        digitize_here(out, tmp_path / "b")
    assert contents(out) == before
    wenyuan("verify", out)


def test_a_removal_lasts_through_runs_and_can_be_restored(tmp_path, out):
    save_folder(tmp_path / "book", 0, 1, 2)
    digitize_here(out, tmp_path / "book")
    correct(out, "book", "0002", 0, "𠀀")
    assert "no page named 9" in wenyuan("remove", out, "--book", "book", "--page", "9", code=2).stderr
    assert "Removed 1 page" in wenyuan("remove", out, "--book", "book", "--page", "0002").stdout
    remove_here(out, "book", "0003")
    save_folder(tmp_path / "book", 3, 0, 1, 2)
    assert digitize_here(out, tmp_path / "book").removed == 2
    assert contents(out) == numbered("book", text(3), text(0))
    assert set(pd.read_parquet(out / "glyphs").page) == {"0001", "0002"}
    steps = json.loads(wenyuan("history", out, "--json").stdout)
    assert [(step["command"], step["restore"]) for step in steps] == [
        ("digitize", ""),
        ("remove", ""),
        ("remove", "would undo this"),
        ("digitize", ""),
    ]
    wenyuan("restore", out, "--step", 2)
    assert contents(out) == numbered("book", text(3), text(0), corrected(1, 0, "𠀀"))
    assert "undone" in wenyuan("history", out).stdout
    wenyuan("verify", out)


def test_replaced_readings_are_kept_until_they_are_forgotten(tmp_path, out):
    save_folder(tmp_path / "book", 0)
    digitize_here(out, tmp_path / "book")
    scan(0, lower=20).save(tmp_path / "book" / "0001.png")
    digitize_here(out, tmp_path / "book")
    reprocess_here(out, "classical-mqdf")
    assert len(list(out.glob("previous/*/glyphs/*.parquet"))) == 2
    assert "1 run" in wenyuan("history", out, "--forget").stdout
    assert restore_here(out) == 1
    wenyuan("verify", out)
