"""Any sequence of what libraries do to their files leaves each page's work where a plain model says, once."""

import os
import random
from dataclasses import dataclass, field

import pandas as pd
import pytest
from conftest import digitize_here, remove_here, reprocess_here, restore_here
from leaves import correct, png, text

from wenyuan.archive.reader import Archive
from wenyuan.archive.store import Store
from wenyuan.pipeline import sectioning
from wenyuan.pipeline.verify import verify

BOOKS = "ab"


@dataclass
class Leaf:
    number: int
    book: str | None  # None once another page has taken its place
    name: int
    lower: int = 0
    corrections: dict[int, str] = field(default_factory=dict)
    is_removed: bool = False
    cuts: int = 0  # how often it has been reprocessed

    @property
    def text(self):
        return "".join(self.corrections.get(place, char) for place, char in enumerate(text(self.number)))


class Library:
    def __init__(self, folder, rng):
        self.shelf, self.archive, self.rng = folder / "shelf", folder / "archive", rng
        self.leaves, self.undoable, self.clock = [], [], 0
        for book in BOOKS:
            (self.shelf / book).mkdir(parents=True)
            self.new(book, 10)
        self.digitize(read=len(BOOKS))

    def path(self, leaf):
        return self.shelf / leaf.book / f"{leaf.name}.png"

    def write(self, leaf):
        self.clock += 1
        self.path(leaf).write_bytes(png(leaf.number, leaf.lower))
        os.utime(self.path(leaf), (self.clock, self.clock))

    def new(self, book, name):
        self.leaves.append(Leaf(len(self.leaves), book, name))
        self.write(self.leaves[-1])

    def shelved(self, book=None):
        return [leaf for leaf in self.leaves if leaf.book and book in (None, leaf.book)]

    def any_live(self):
        return self.rng.choice([leaf for leaf in self.shelved() if not leaf.is_removed])

    def free_name(self, book):
        return self.rng.choice(sorted(set(range(99)) - {leaf.name for leaf in self.shelved(book)}))

    def put(self, leaf, book, name):
        old, leaf.book, leaf.name = self.path(leaf), book, name
        old.rename(self.path(leaf))

    def digitize(self, read):
        assert digitize_here(self.archive, self.shelf).pages_read == read

    def add(self):
        book = self.rng.choice(BOOKS)
        self.new(book, self.free_name(book))
        self.digitize(read=1)

    def rename(self):
        leaf = self.rng.choice(self.shelved())
        self.put(leaf, leaf.book, self.free_name(leaf.book))
        self.digitize(read=0)

    def move(self):
        book = self.rng.choice(BOOKS)
        self.put(self.rng.choice(self.shelved()), book, self.free_name(book))
        self.digitize(read=0)

    def insert(self):
        first = self.rng.choice(self.shelved())
        book, name = first.book, first.name
        for leaf in sorted(self.shelved(book), key=lambda leaf: -leaf.name):
            if leaf.name >= name:
                self.put(leaf, book, leaf.name + 1)
        self.new(book, name)
        self.digitize(read=1)

    def rescan(self):
        leaf = self.any_live()
        leaf.lower = (leaf.lower + 45) % 61
        self.write(leaf)
        self.digitize(read=1)

    def replace(self):
        leaf = self.rng.choice(self.shelved())
        book, leaf.book = leaf.book, None
        self.new(book, leaf.name)
        self.digitize(read=1)

    def remove(self):
        if sum(not leaf.is_removed for leaf in self.shelved()) > 1:
            leaf = self.any_live()
            remove_here(self.archive, leaf.book, str(leaf.name))
            leaf.is_removed = True
            self.undoable.append(leaf)

    def correct(self):
        leaf, place, char = self.any_live(), self.rng.randrange(12), chr(0x20000 + self.rng.randrange(999))
        correct(self.archive, leaf.book, str(leaf.name), place, char)
        leaf.corrections[place] = char

    def reprocess(self):
        reprocess_here(self.archive, from_scans=True)
        self.undoable.append(None)

    def restore(self):
        if self.undoable:
            restore_here(self.archive)
            if leaf := self.undoable.pop():
                leaf.is_removed = False

    def check(self):
        def place(book, name):
            return (book, name) if book in BOOKS else ("", "")

        found = [(*place(*each[:2]), "".join(each.page.text.split())) for each in Archive(self.archive).readings()]
        live = [leaf for leaf in self.leaves if not leaf.is_removed]
        assert sorted(found) == sorted((*place(leaf.book or "?", str(leaf.name)), leaf.text) for leaf in live)
        assert len(pd.read_parquet(self.archive / "glyphs")) == 12 * len(live)


@pytest.mark.parametrize("seed", range(int(os.environ.get("WENYUAN_TEST_SEEDS", 3))))
def test_any_sequence_of_changes(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(sectioning, "SECTION_PAGES", 3)
    rng = random.Random(seed)
    library = Library(tmp_path, rng)
    steps = 3 * ["add", "rename", "move", "insert", "rescan", "replace", "remove", "correct", "reprocess", "restore"]
    for step in rng.sample(steps + 5 * ["correct"], 35):
        getattr(library, step)()
        library.check()
    assert all(each.is_sound for each in verify(Store(library.archive)))
