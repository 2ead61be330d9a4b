import json
import os
import shutil

import pandas as pd
import pytest
from conftest import SAMPLE_BOOK, carry_out, digitize_here, wenyuan

from wenyuan.archive import planning
from wenyuan.archive.reader import Archive
from wenyuan.archive.reprocessing import Selection, plan_reprocessing, restore
from wenyuan.archive.store import Store, Writer
from wenyuan.errors import ArchiveError
from wenyuan.language import ngrams
from wenyuan.models import Model, load_model
from wenyuan.reading.book import read_book
from wenyuan.scans.sources import loose_pages


def texts(archive):
    return {(each.book, each.name): each.page.text for each in Archive(archive).readings()}


@pytest.fixture
def book(tmp_path):
    shutil.copytree(SAMPLE_BOOK, tmp_path / "book")
    digitize_here(tmp_path / "archive", tmp_path / "book")
    return tmp_path / "book"


@pytest.fixture
def archive(book):
    return book.parent / "archive"


def test_pandas_opens_each_table_and_they_agree(sample_archive):
    pages, glyphs, features = (pd.read_parquet(sample_archive / name) for name in ("pages", "glyphs", "features"))
    assert pages.page.tolist() == [f"page-{number}" for number in range(1, 5)]
    assert "".join(glyphs.char[glyphs.region == "body"]) == "".join(pages.text).replace("\n", "")
    assert features[["page", "order", "left"]].equals(glyphs[["page", "order", "left"]])
    assert len(features.line_elements[0]) == 256
    assert list(pages.text) == [page.text for page in read_book(loose_pages([SAMPLE_BOOK]))]


def test_a_second_run_does_only_new_or_changed_pages(book, archive):
    os.utime(book / "page-1.png", (1, 1))
    plan, _ = digitize_here(archive, book)
    assert (plan.up_to_date, plan.count("draft")) == (4, 0)
    assert not digitize_here(archive, book)[0].sections
    shutil.copy(book / "page-3.png", book / "page-2.png")
    shutil.copy(book / "page-1.png", book / "page-10.png")
    assert digitize_here(archive, book)[1].pages_read == 2
    digitize_here(book.parent / "fresh", book)
    assert list(texts(archive).items()) == list(texts(book.parent / "fresh").items())
    assert len(Store(archive).parts("glyphs")) == 1


def test_a_moved_archive_and_moved_scans_are_not_read_again(book, archive):
    before, elsewhere = texts(archive), book.parent / "elsewhere"
    elsewhere.mkdir()
    shutil.move(book, elsewhere)
    shutil.move(archive, elsewhere)
    assert digitize_here(elsewhere / "archive", elsewhere / "book")[1].pages_read == 0
    assert texts(elsewhere / "archive") == before
    assert all(each.scan.source.startswith(str(elsewhere)) for each in Archive(elsewhere / "archive").readings())


def test_namesakes_never_overwrite_each_other(book, archive):
    other = book.parent / "other" / "book"
    other.mkdir(parents=True)
    shutil.copy(book / "page-2.png", other / "page-1.png")
    shutil.copy(book / "page-3.png", other / "page-1.tif")
    before = texts(archive)
    digitize_here(archive, other)
    assert set(texts(archive)) - set(before) == {("other-book", "page-1"), ("other-book", "page-1.tif")}
    assert before.items() <= texts(archive).items()


def test_long_books_are_cut_into_sections_and_short_ones_share_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "SECTION_PAGES", 3)
    for name, count in {"a": 4, "b": 2, "c": 2}.items():
        (tmp_path / "shelf" / name).mkdir(parents=True)
        for number in range(count):
            (tmp_path / "shelf" / name / f"{number}.png").touch()
    plan = planning.plan_digitization(Store.create(tmp_path / "archive"), [str(tmp_path / "shelf")], "classical")
    assert ["".join(page.book for page in job.pages) for job in plan.sections.values()] == ["aaa", "abb", "cc"]


def test_files_still_being_copied_wait(book, tmp_path):
    os.utime(book / "page-1.png", (1, 1))
    for number in (2, 3, 4):
        (book / f"page-{number}.png").touch()
    plan, outcome = digitize_here(tmp_path / "inbox", book, settle=600)
    assert (plan.waiting, outcome.pages_read) == (3, 1)


@pytest.mark.parametrize("table", ["pages", "glyphs", "features"])
def test_a_truncated_file_is_found_and_redone(book, archive, table):
    before, path = texts(archive), archive / table / "000001.parquet"
    path.write_bytes(path.read_bytes()[:-40])
    assert Archive(archive).status()["damaged_files"] == [f"{table}/000001.parquet"]
    assert digitize_here(archive, book)[1].pages_read == (0 if table == "glyphs" else 4)
    assert texts(archive) == before
    assert len(pd.read_parquet(archive / "features")) == len(pd.read_parquet(archive / "glyphs"))


def test_a_commit_that_was_cut_short_is_completed(book, archive, monkeypatch):
    def move_one_and_die(writer):
        if (first := writer.work / "committed/features/000001.parquet").exists():
            first.replace(archive / "features/000001.parquet")
            raise KeyboardInterrupt

    shutil.copy(book / "page-1.png", book / "page-5.png")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Writer, "_apply", move_one_and_die)
        digitize_here(archive, book)
    with Store(archive).writing("scans"):
        status = Archive(archive).status()
    assert (status["pages_done"], status["damaged_files"]) == (5, [])


def test_a_new_language_model_needs_no_scan_and_can_be_undone(book, archive):
    before, store, model = texts(archive), Store(archive), str(book.parent / "model")
    Model(load_model("classical").recognizer, ngrams.fit(["入" * 50, "曰" * 50, "令" * 50, "末" * 50] * 2000)).save(
        book.parent / "model"
    )
    shutil.rmtree(book)
    outcome = carry_out(store, plan_reprocessing(store, model, Selection()), model, keep_previous=True)
    assert (outcome.pages_read, outcome.pages_reread) == (0, 4)
    assert outcome.pages_changed == sum(before[key] != text for key, text in texts(archive).items()) > 0
    assert not plan_reprocessing(store, model, Selection()).sections
    with store.writing("scans") as writer:
        assert restore(writer) == 4
    assert texts(archive) == before


def test_reprocessing_selects_and_keeps_pages_whose_scan_is_gone(book, archive):
    store, confidences = Store(archive), sorted(pd.read_parquet(archive / "pages").confidence)
    doubtful = Selection(below_confidence=(confidences[0] + confidences[1]) / 2)
    assert plan_reprocessing(store, "classical-mqdf", doubtful).count("draft") == 1
    assert not plan_reprocessing(store, "classical-mqdf", Selection(failed=True)).sections
    before = texts(archive)
    (book / "page-2.png").unlink()
    plan = plan_reprocessing(store, "classical-mqdf", Selection(books=["book"]))
    assert carry_out(store, plan, "classical-mqdf", keep_previous=True).pages_read == 3
    assert len(plan.left) == 1
    assert texts(archive)["book", "page-2"] == before["book", "page-2"]
    with store.writing("scans") as writer:
        restore(writer)
    assert texts(archive) == before


def test_a_dry_run_changes_nothing(archive):
    before = {path: path.stat().st_mtime_ns for path in archive.rglob("*")}
    assert "Would read 4 pages from scans" in wenyuan("reprocess", archive, "--model", "modern", "--dry-run").stdout
    assert {path: path.stat().st_mtime_ns for path in archive.rglob("*")} == before


def test_a_second_run_on_one_archive_is_refused(book, archive, home):
    with Store(archive).writing("scans"):
        assert "another run" in wenyuan("digitize", book, "--archive", archive, env=home, code=5).stderr


def test_folders_that_are_not_archives_are_left_alone(tmp_path):
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(ArchiveError, match="not an archive"):
        Store.create(tmp_path)
    (tmp_path / "archive.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ArchiveError, match="upgrade"):
        Store(tmp_path)
