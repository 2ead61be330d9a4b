"""Windows neither replaces nor deletes a file that is open. On other systems, that rule is imposed here."""

import os
import threading
from pathlib import Path

import psutil
import pytest
from conftest import reprocess_here, restore_here, text_of

from wenyuan.io.outputs import output_file
from wenyuan.records.errors import ArchiveError
from wenyuan.search.database import index_file
from wenyuan.search.index import Index


@pytest.fixture(autouse=True)
def open_files_stay(monkeypatch):
    def guarded(change):
        def refusing(*paths, **options):
            opened = [Path(each.path) for each in psutil.Process().open_files()]
            if any(each.is_relative_to(path) for each in opened for path in paths):
                error = PermissionError(13, "being used by another process", paths[-1])
                error.winerror = 32
                raise error
            return change(*paths, **options)

        return refusing

    if os.name != "nt":
        for name in ("replace", "rename", "unlink"):
            monkeypatch.setattr(os, name, guarded(getattr(os, name)))


def test_a_run_waits_for_whoever_is_reading_the_archive(archive):
    before = text_of(archive)
    files = [path.open("rb") for path in (archive / "archive.json", *archive.rglob("*.parquet"))]
    threading.Timer(3, lambda: [file.close() for file in files]).start()
    assert reprocess_here(archive, "classical-mqdf").pages_read == 4
    assert all(file.closed for file in files)
    restore_here(archive)
    assert text_of(archive) == before


def test_an_output_waits_for_whoever_is_reading_the_last(tmp_path):
    for content in ("first", "second"):
        with output_file(tmp_path / "out.txt") as partial:
            partial.write_text(content)
        threading.Timer(0.3, (tmp_path / "out.txt").open().close).start()
    assert (tmp_path / "out.txt").read_text() == "second"


def test_a_damaged_index_is_closed_before_it_is_deleted(archive):
    index = Index(archive)
    file = index_file(archive)
    with file.open("r+b") as damaged:
        damaged.write(b"?" * file.stat().st_size)
    with pytest.raises(ArchiveError, match="damaged"), index.current():
        index.page_named("鈔書", "page-1")
    with index.current():
        assert index.chosen(None) == ["鈔書"]
    index.close()
