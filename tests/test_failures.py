"""A failure is never taken for a result, and no output takes the place of a file that is not Wenyuan's own."""

import errno
import io
import shutil
import threading
import time

import fsspec
import pandas as pd
import pytest
from conftest import SAMPLE_CORPUS, digitize_here, remove_here, wenyuan
from leaves import contents, correct, png, save_pdf, scan, text

from wenyuan.archive import commits
from wenyuan.archive.reader import Archive
from wenyuan.edition.book import GAP
from wenyuan.export.formats import export
from wenyuan.io import failures, remote
from wenyuan.pipeline import guards
from wenyuan.pipeline.executors import WorkerLostError, processes
from wenyuan.records.errors import InputError
from wenyuan.scans.sources import loose_pages
from wenyuan.tasks.watcher import progress_text


@pytest.fixture
def out(tmp_path):
    return tmp_path / "archive"


@pytest.fixture
def book(tmp_path, out):
    (tmp_path / "book").mkdir()
    for number in range(2):
        (tmp_path / "book" / f"p{number}.png").write_bytes(png(number))
    digitize_here(out, tmp_path / "book")
    return tmp_path / "book"


@pytest.mark.parametrize("failed_reads", [1, 1000])
def test_a_failed_read_inside_a_pdf_is_never_a_blank_page(tmp_path, out, monkeypatch, failed_reads):
    save_pdf(tmp_path / "a.pdf", 0, 1, 2)
    content, left = (tmp_path / "a.pdf").read_bytes(), [failed_reads]
    second_image = content.index(b"\xff\xd8\xff", content.index(b"\xff\xd8\xff") + 1) + 2000

    class Flaky(io.BytesIO):
        def read(self, size=-1):
            if self.tell() < second_image < self.tell() + size < len(content) and left[0]:
                left[0] -= 1
                raise OSError(errno.EIO, "Input/output error")
            return super().read(size)

    with monkeypatch.context() as patch:
        patch.setattr(failures, "_FIRST_PAUSE", 0.001)
        patch.setattr(remote, "open_file", lambda _: Flaky(content))
        causes = [cause for _, cause in digitize_here(out, tmp_path / "a.pdf").failures]
    assert left[0] < failed_reads
    assert causes == ["reading it failed: Input/output error"] * (failed_reads > 1)
    assert digitize_here(out, tmp_path / "a.pdf").pages_read == len(causes)
    assert list(contents(out).values()) == [text(0), text(1), text(2)]


def test_a_dropped_connection_is_no_damaged_file(out, monkeypatch):
    class DroppedError(Exception):
        pass

    def drop(*_):
        raise DroppedError

    fsspec.filesystem("memory").pipe("/dropping/a.png", png(0))
    with monkeypatch.context() as patch:
        patch.setattr(failures, "_FIRST_PAUSE", 0.001)
        patch.setattr(fsspec.implementations.memory.MemoryFile, "read", drop, raising=False)
        ((_, cause),) = digitize_here(out, "memory://dropping").failures
    assert "damaged" not in cause
    assert digitize_here(out, "memory://dropping").pages_read == 1


def test_a_tiff_page_of_half_the_size_is_a_page(tmp_path):
    scan(0).save(tmp_path / "a.tif", save_all=True, append_images=[scan(1).reduce(2), scan(1).reduce(4)])
    assert [each.frame for each in loose_pages([tmp_path / "a.tif"])] == [1, 2]


def test_a_page_that_failed_is_a_gap_in_every_edition(tmp_path, out, book):
    (book / "p0b.png").write_bytes(png(2)[:500])
    digitize_here(out, book)
    assert "book p0b: it is a gap" in wenyuan("export", out, "--out", tmp_path / "out", code=3).stderr
    assert (tmp_path / "out/book/p0b.txt").read_text("utf-8") == f"{GAP}\n"
    marks = {"html": ("book.html", GAP), "mandoku": ("book/book_001.txt", GAP), "tei": ("book.xml", "<gap")}
    for format, (name, mark) in marks.items():
        assert len(export(Archive(out), format, tmp_path / "out").failures) == 1
        assert (tmp_path / "out" / name).read_text("utf-8").count(mark) == 1
    for format in ("docx", "parquet", "pdf", "alto"):
        assert len(export(Archive(out), format, tmp_path / format).failures) == 1


@pytest.mark.parametrize("damage", [lambda line: line[:40], lambda line: line.replace(b"[", b"(", 1)])
def test_a_damaged_correction_stops_an_export(tmp_path, out, book, damage):
    for place in range(2):
        correct(out, "book", "p0", place, "𠀀")
    first, second = (out / "corrections.jsonl").read_bytes().splitlines()
    (out / "corrections.jsonl").write_bytes(b"%s\n%s\n" % (damage(first), second))
    assert "line 1 of" in wenyuan("export", out, "--out", tmp_path / "text", code=5).stderr
    assert not list((tmp_path / "text").rglob("*.txt"))


def test_an_export_replaces_only_its_own_files(tmp_path, out, book):
    (book / "p1.txt").write_text("my notes")
    with pytest.raises(InputError, match="p1.txt exists, and Wenyuan did not write it"):
        export(Archive(out), "txt", tmp_path)
    assert "did not write it" in wenyuan("read", book, "--out", book, code=2).stderr
    assert ((book / "p1.txt").read_text(), (book / "p0.txt").exists()) == ("my notes", False)
    for _ in range(2):
        export(Archive(out), "docx", tmp_path / "word")
    (tmp_path / "word/book.docx").write_bytes(b"an editor's work")
    with pytest.raises(InputError, match="has been changed"):
        export(Archive(out), "docx", tmp_path / "word")


def test_a_second_export_leaves_nothing_stale(tmp_path, out, book):
    def files():
        return sorted(path.relative_to(tmp_path / "out").as_posix() for path in (tmp_path / "out").rglob("[!.]*.*"))

    for format in ("txt", "tei"):
        export(Archive(out), format, tmp_path / "out")
    remove_here(out, "book", "p0")
    export(Archive(out), "txt", tmp_path / "out")
    assert files() == ["book.xml", "book/p1.txt"]
    digitize_here(out, book.rename(tmp_path / "論語"))
    export(Archive(out), "txt", tmp_path / "out")
    assert files() == ["book.xml", "論語/p1.txt"]


def test_an_export_among_the_scans_is_no_book(out, book):
    export(Archive(out), "pdf", book)
    export(Archive(out), "html", book / "edition")
    wenyuan("read", book / "p0.png", "--overlay", "--out", book)
    assert digitize_here(out, book).pages_read == 0


def test_a_mistyped_bucket_is_not_created(out, book, monkeypatch):
    files = fsspec.filesystem("memory")
    monkeypatch.setattr(type(files), "_strip_protocol", classmethod(lambda _, path: path.removeprefix("memory://")))
    with pytest.raises(InputError, match="no bucket named exprots"):
        export(Archive(out), "txt", "memory://exprots/books")
    assert not files.exists("exprots")


def test_no_command_overwrites_its_input(tmp_path):
    (tmp_path / "a.txt").write_text("太祖聞之大怒", "utf-8")
    corpus = shutil.copy(SAMPLE_CORPUS, tmp_path)
    assert "one of the inputs" in wenyuan("punctuate", tmp_path / "a.txt", "--out", tmp_path / "a.txt", code=2).stderr
    assert "one of the inputs" in wenyuan("corpus", "cluster", corpus, "--out", corpus, code=2).stderr
    assert "no Wenyuan model" in wenyuan("corpus", "language", corpus, "--out", tmp_path / "a.txt", code=2).stderr


def test_a_reader_sees_a_commit_whole_while_its_writer_pauses(out, book, monkeypatch):
    seen, complete = [], commits.complete

    def pause(archive, half):
        if (moving := commits.committed(archive, half) / "pages/000001.parquet").exists():
            moving.replace(archive / "pages/000001.parquet")
            seen.append((len(contents(out)), Archive(out).status()["damaged_files"]))
        complete(archive, half)

    (book / "p2.png").write_bytes(png(2))
    monkeypatch.setattr(commits, "complete", pause)
    digitize_here(out, book)
    assert seen == [(3, [])]
    assert len(pd.read_parquet(out / "pages")) == 3


def hang_beside_a_quick_thread(_, site):
    quick = threading.Thread(target=lambda: [guards.run_stage(time.sleep, [0.05], 60) for _ in range(400)])
    quick.start()
    guards.run_stage(time.sleep, [15], 0.5)


def test_one_thread_does_not_lift_the_time_limit_of_another():
    with processes(1) as pool, pytest.raises(WorkerLostError):
        (handle,) = pool.finished([pool.submit(hang_beside_a_quick_thread, None, "")])
        pool.result(handle)


def test_progress_gives_the_time_left_first_and_a_pace_that_is_not_zero():
    assert progress_text(130, 500, 30, 900) == "3.1 h left; 130 of 500 pages, 30 s each"
    assert progress_text(500, 500, 500, 100) == "500 of 500 pages, 300 a minute"
