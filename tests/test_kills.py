"""Each writing command is killed at many points. The archive is then in its old state or its new, and can go on."""

import os
import random
import shutil
import signal
import sys

import pandas as pd
import pytest
from conftest import ROOT, SAMPLE_BOOK, SAMPLE_CORPUS, digitize_here, remove_here, reprocess_here, restore_here
from PIL import Image

from wenyuan.archive.corrections import Entry, Log
from wenyuan.archive.edits import Edit
from wenyuan.archive.reader import Archive
from wenyuan.archive.store import Store
from wenyuan.corpus.documents import Layout
from wenyuan.pipeline import ingesting
from wenyuan.pipeline.verify import verify

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the commands are forked")
CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir"}
POINTS = 12


def killed_at(point, command, archive):
    """Run a command in a child that dies before its change of this number. Returns its changes if it lived."""
    if (child := os.fork()) == 0:
        changes = []

        def count(event, arguments):
            if event in CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
                changes.append(event)
                if len(changes) == point:
                    os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(count)
        try:
            command(archive)
            os._exit(min(250, len(changes)))
        finally:
            os._exit(255)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code != 255, "the command failed"
    return max(0, code)


def state(archive):
    opened = Archive(archive)
    assert [each.name for each in verify(opened.store) if not each.is_sound] == []
    pages = [(each.name, each.page.text, each.page.model) for each in opened.readings()]
    tables = [name for name in ("glyphs", "features", "documents") if opened.store.parts(name)]
    return pages, {name: len(pd.read_parquet(archive / name)) for name in tables}


def correct(archive):
    (book,) = Archive(archive).books
    page = Archive(archive).page_names(book)[0]
    box = Archive(archive).reading(book, page).page.glyphs[0].box
    Log(archive).add(Entry([Edit(book, page, [box], [("𠀀", box)])]))


def ingest(archive):
    with Store(archive).writing("corpus") as writer:
        ingesting.ingest(writer, [str(SAMPLE_CORPUS)], Layout())


@pytest.mark.parametrize(
    "name", ["digitize", "reprocess", "restore", "correct", "ingest", "upgrade", "renumber", "remove"]
)
def test_a_kill_leaves_the_old_state_or_the_new(tmp_path, name):
    book, start = tmp_path / "book", tmp_path / "start"
    book.mkdir()
    column = Image.open(SAMPLE_BOOK / "page-1.png").crop((700, 0, 1000, 500))
    column.save(book / "1.png")
    if name == "upgrade":
        shutil.copytree(ROOT / "tests/fixtures/format-1/archive", start)
    else:
        digitize_here(start, book)
    if name == "renumber":
        (book / "1.png").rename(book / "2.png")
    else:
        column.save(book / "2.png")
    if name in ("reprocess", "restore"):
        reprocess_here(start, "classical-mqdf")
    command = {
        "digitize": lambda archive: digitize_here(archive, book),
        "reprocess": lambda archive: reprocess_here(archive, "classical"),
        "upgrade": lambda archive: reprocess_here(archive, "classical"),
        "renumber": lambda archive: digitize_here(archive, book),
        "remove": lambda archive: remove_here(archive, "book"),
        "restore": restore_here,
        "correct": correct,
        "ingest": ingest,
    }[name]

    def copy(label):
        return shutil.copytree(start, tmp_path / str(label))

    old, changes = state(start), killed_at(0, command, copy("whole"))
    new = state(tmp_path / "whole")
    assert old != new
    for point in random.Random(0).sample(range(1, changes + 1), min(POINTS, changes)):
        assert killed_at(point, command, archive := copy(point)) == 0
        assert state(archive) in (old, new), point
        if state(archive) == old or name in ("reprocess", "upgrade"):
            command(archive)
            assert state(archive) == new, point
            assert not any((archive / "work").rglob("*.partial")), point
        if name in ("reprocess", "upgrade", "remove") and point % 2:
            restore_here(archive)
            assert state(archive) == old, point
        shutil.rmtree(archive)
