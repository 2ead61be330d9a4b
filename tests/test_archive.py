import json
import os
import shutil

import pandas as pd
import pytest
from conftest import SAMPLE_BOOK, digitize_here, reprocess_here, restore_here, running, wenyuan
from PIL import Image

from wenyuan.archive import commits
from wenyuan.archive.reader import Archive
from wenyuan.archive.store import Store
from wenyuan.export.formats import export
from wenyuan.language import ngrams
from wenyuan.models.reading import Model, load_model
from wenyuan.pipeline import drafting, plan, sectioning
from wenyuan.pipeline.jobs import Readers
from wenyuan.pipeline.loose import read_book
from wenyuan.pipeline.model_choice import ModelChoice
from wenyuan.pipeline.reprocessing import Selection
from wenyuan.pipeline.watching import Watcher
from wenyuan.records.errors import ArchiveError, InputError
from wenyuan.scans.sources import loose_pages


def texts(archive):
    return {(each.book, each.name): each.page.text for each in Archive(archive).readings()}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    digitize_here(folder / "archive", shutil.copytree(SAMPLE_BOOK, folder / "book"))
    return folder


@pytest.fixture
def book(tmp_path, original):
    """A copy of the sample book, beside a copy of its archive that has been shown where the scans now are."""
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    digitize_here(tmp_path / "archive", tmp_path / "book")
    return tmp_path / "book"


@pytest.fixture(scope="module")
def other_language(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "other.model"
    language = ngrams.fit(["入" * 50, "曰" * 50, "令" * 50, "末" * 50] * 2000)
    Model(load_model("classical").recognizer, language).save(path)
    return path


@pytest.fixture
def archive(book):
    return book.parent / "archive"


def test_pandas_opens_each_table_and_they_agree(sample_archive):
    pages, glyphs, features = (pd.read_parquet(sample_archive / name) for name in ("pages", "glyphs", "features"))
    assert pages.page.tolist() == [f"page-{number}" for number in range(1, 5)]
    assert "".join(glyphs.char[glyphs.region == "body"]) == "".join(pages.text).replace("\n", "")
    assert features[["page", "order", "left"]].equals(glyphs[["page", "order", "left"]])
    assert len(features.line_elements[0]) == 256
    assert list(pages.text) == [page.text for page in read_book(loose_pages([SAMPLE_BOOK]), Readers("classical"))]


def test_a_second_run_does_only_new_or_changed_pages(book, archive):
    os.utime(book / "page-1.png", (1, 1))
    for _ in range(2):
        outcome = digitize_here(archive, book)
        assert (outcome.up_to_date, outcome.pages_read) == (4, 0)
    shutil.copy(book / "page-1.png", book / "page-10.png")
    outcome = digitize_here(archive, book)
    assert (outcome.pages_read, outcome.pages_reread, outcome.up_to_date) == (1, 4, 0)
    digitize_here(book.parent / "fresh", book)
    assert list(texts(archive).items()) == list(texts(book.parent / "fresh").items())
    assert len(Store(archive).parts("glyphs")) == 1


def test_a_moved_archive_and_moved_scans_are_not_read_again(book, archive):
    before, elsewhere = texts(archive), book.parent / "elsewhere"
    elsewhere.mkdir()
    shutil.move(book, elsewhere)
    shutil.move(archive, elsewhere)
    assert digitize_here(elsewhere / "archive", elsewhere / "book").pages_read == 0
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
    monkeypatch.setattr(sectioning, "SECTION_PAGES", 3)
    for name, count in {"a": 4, "b": 2, "c": 2}.items():
        (tmp_path / "shelf" / name).mkdir(parents=True)
        for number in range(count):
            (tmp_path / "shelf" / name / f"{number}.png").touch()
    monkeypatch.setattr(plan, "_MOST_IN_MEMORY", 3)
    digitize_here(tmp_path / "archive", tmp_path / "shelf")
    pages = pd.read_parquet(tmp_path / "archive" / "pages")
    assert pages.groupby("section").book.sum().tolist() == ["aaa", "abb", "cc"]
    assert pages.page[:3].tolist() == ["0", "1", "2"]


def test_files_still_being_copied_wait(book, tmp_path):
    os.utime(book / "page-1.png", (1, 1))
    for number in (2, 3, 4):
        (book / f"page-{number}.png").touch()
    outcome = digitize_here(tmp_path / "inbox", book, settle=600)
    assert (outcome.waiting, outcome.pages_read) == (3, 1)


@pytest.mark.parametrize("table", ["pages", "glyphs", "features"])
def test_a_flipped_byte_is_named_refused_and_mended(book, archive, table):
    before, path = texts(archive), archive / table / "000001.parquet"
    content, status = bytearray(path.read_bytes()), path.stat()
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert f"damaged: {table}/000001.parquet" in wenyuan("verify", archive, code=5).stdout
    assert Archive(archive).status()["damaged_files"] == [f"{table}/000001.parquet"]
    if table != "features":
        assert path.name in wenyuan("export", archive, "--out", book.parent / "out", code=5).stderr
    assert digitize_here(archive, book).pages_read == (4 if table == "features" else 0)
    assert texts(archive) == before
    assert len(pd.read_parquet(archive / "features")) == len(pd.read_parquet(archive / "glyphs"))
    assert Archive(archive).status()["damaged_files"] == []


def test_damaged_features_whose_scan_is_gone_cost_no_reading(book, archive):
    before = texts(archive)
    (archive / "features" / "000001.parquet").write_bytes(b"torn")
    (book / "page-2.png").unlink()
    assert "not all of its scans" in digitize_here(archive, book).failures[0][1]
    assert texts(archive) == before


def test_a_commit_that_was_cut_short_is_completed_by_a_reader(book, archive, monkeypatch):
    def move_one_and_die(path, half):
        if (first := path / "work/scans/committed/features/000001.parquet").exists():
            first.replace(archive / "features/000001.parquet")
            raise KeyboardInterrupt
        complete(path, half)

    complete = commits.complete
    shutil.copy(book / "page-1.png", book / "page-5.png")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(commits, "complete", move_one_and_die)
        digitize_here(archive, book)
    status = Archive(archive).status()
    assert (status["pages_done"], status["damaged_files"]) == (5, [])


def test_a_new_language_model_needs_no_scan_and_can_be_undone(book, archive, other_language):
    before, manifest = texts(archive), Store(archive).manifest()
    shutil.rmtree(book)
    outcome = reprocess_here(archive, other_language)
    assert (outcome.pages_read, outcome.pages_reread) == (0, 4)
    assert outcome.pages_changed == sum(before[key] != text for key, text in texts(archive).items()) > 0
    assert outcome.before["book"].expected_accuracy > outcome.after["book"].expected_accuracy
    assert reprocess_here(archive).up_to_date == 4
    assert restore_here(archive) == 4
    assert texts(archive) == before
    assert Store(archive).manifest()["model"] == manifest["model"]


def test_an_interrupted_reprocessing_and_its_sequel_are_restored_together(book, archive, other_language):
    before, features = texts(archive), pd.read_parquet(archive / "features")
    median = pd.read_parquet(archive / "pages").expected_accuracy.median()

    class Interrupting(Watcher):
        def in_parts(self, run, plan, executor):
            super().in_parts(run, plan, executor)
            raise KeyboardInterrupt

    with running(archive, other_language, watcher=Interrupting()) as run, pytest.raises(KeyboardInterrupt):
        run.reprocess(Selection(below_confidence=median))
    assert pd.read_parquet(archive / "pages").model.value_counts().tolist() == [2, 2]
    assert reprocess_here(archive, "classical-mqdf").pages_read == 4
    assert restore_here(archive) == 4
    assert texts(archive) == before
    assert pd.read_parquet(archive / "features").embedding_scale.equals(features.embedding_scale)
    with pytest.raises(ArchiveError, match="no previous reading"):
        restore_here(archive)


def test_a_new_network_reads_the_stored_ink_of_a_page_whose_scan_is_gone(book, archive):
    before = texts(archive)["book", "page-2"]
    (book / "page-2.png").unlink()
    assert reprocess_here(archive, "classical-mqdf", failed=True).summary() == ""
    outcome = reprocess_here(archive, "classical-mqdf")
    assert (outcome.pages_read, outcome.pages_reread) == (3, 1)
    assert texts(archive)["book", "page-2"][:4] == before[:4]
    assert len(reprocess_here(archive, from_scans=True, books=["book"]).left) == 1


def test_a_model_for_one_book_is_for_that_book_alone(book, archive, other_language):
    reprocess_here(archive, other_language, books=["book"])
    models = ModelChoice(Store(archive))
    assert models.for_book("another") == "classical"
    assert models.readers("book").model == pd.read_parquet(archive / "pages").model[0] != models.readers().model


def test_a_scan_that_breaks_or_vanishes_keeps_its_reading(book, archive):
    before = texts(archive)
    (book / "page-1.png").write_bytes((book / "page-1.png").read_bytes()[:3000])
    for _ in range(2):
        ((name, cause),) = digitize_here(archive, book).failures
        assert name.endswith("page-1.png") and "truncated" in cause and "earlier reading is kept" in cause
    assert texts(archive) == before


@pytest.mark.parametrize("error", [MemoryError(), OSError(5, "Input/output error")])
def test_a_passing_failure_is_tried_again_by_the_next_run(tmp_path, monkeypatch, error):
    def fail(scan, reduction):
        raise error

    shutil.copy(SAMPLE_BOOK / "page-1.png", tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(drafting.images, "decode", fail)
        assert len(digitize_here(tmp_path / "archive", tmp_path / "page-1.png").failures) == 1
    assert digitize_here(tmp_path / "archive", tmp_path / "page-1.png").pages_read == 1


def test_no_export_overwrites_a_source_and_long_names_are_shortened(tmp_path):
    shelf, long = tmp_path / "shelf", "長" * 83
    (shelf / "論語").mkdir(parents=True)
    page = Image.open(SAMPLE_BOOK / "page-1.png").crop((700, 0, 1000, 600))
    page.save(shelf / "論語.pdf")
    for ending in "ab":
        page.save(shelf / "論語" / f"{long}{ending}.png")
    digitize_here(tmp_path / "archive", shelf / "論語", shelf / "論語.pdf")
    source = (shelf / "論語.pdf").read_bytes()
    with pytest.raises(InputError, match="one of the inputs"):
        export(Archive(tmp_path / "archive"), "pdf", shelf)
    assert (shelf / "論語.pdf").read_bytes() == source
    for ending in "ab":
        page.save(tmp_path / f"{long}.{ending}.pdf")
    digitize_here(tmp_path / "archive", *tmp_path.glob("*.pdf"))
    export(Archive(tmp_path / "archive"), "hocr", tmp_path / "out")
    names = [path.name for path in (tmp_path / "out").glob("*.hocr")]
    assert len(names) == 4 and max(len(name.encode()) for name in names) <= 255


def test_a_moved_archive_finds_its_own_downloads(tmp_path):
    downloaded = Store.create(tmp_path / "archive").path / "downloads" / "0123456789ab" / "鈔書"
    downloaded.mkdir(parents=True)
    shutil.copy(SAMPLE_BOOK / "page-1.png", downloaded)
    digitize_here(tmp_path / "archive", downloaded)
    moved = (tmp_path / "archive").rename(tmp_path / "moved")
    assert export(Archive(moved), "pdf", tmp_path / "out").failures == []
    assert digitize_here(moved, moved / "downloads" / "0123456789ab" / "鈔書").up_to_date == 1


def test_any_fsspec_address_is_a_source_and_a_destination(tmp_path, sample_archive):
    import fsspec

    files = fsspec.filesystem("memory")
    files.put(str(SAMPLE_BOOK / "page-1.png"), "/shelf/鈔書/page-1.png")
    with files.open("/shelf/bound.pdf", "wb") as pdf:
        Image.open(SAMPLE_BOOK / "page-2.png").convert("1").save(pdf, "PDF")
    assert digitize_here(tmp_path / "archive", "memory://shelf").pages_read == 2
    assert digitize_here(tmp_path / "archive", "memory://shelf").up_to_date == 2
    export(Archive(tmp_path / "archive"), "txt", "memory://out")
    assert files.cat("/out/鈔書/page-1.txt").decode()[:6] == texts(sample_archive)["鈔書", "page-1"][:6]
    assert files.cat("/out/bound/0001.txt").decode()[:5] == texts(sample_archive)["鈔書", "page-2"][:5]


def test_estimate_and_the_list_of_pages(sample_archive):
    found = json.loads(wenyuan("estimate", SAMPLE_BOOK, "--workers", 2, "--json").stdout)
    status = Archive(sample_archive).status()
    assert (found["pages"], found["characters"]) == (4, status["characters"])
    assert found["hours"] > 0 and found["expected_accuracy"] == pytest.approx(status["expected_accuracy"], abs=0.001)
    pages = json.loads(wenyuan("status", sample_archive, "--pages", "--json").stdout)
    accuracies = [page["expected_accuracy"] for page in pages]
    assert accuracies == sorted(accuracies) and accuracies[0] > 0.95
    assert [page["flags"] for page in pages] == [[]] * 4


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
