"""An archive's index, kept current as runs commit and people correct."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from cachetools import LRUCache

from wenyuan.archive.commits import MANIFEST
from wenyuan.archive.corrections import Log
from wenyuan.archive.store import Store
from wenyuan.io import progress
from wenyuan.records.errors import ArchiveError, InputError
from wenyuan.records.naming import natural_key
from wenyuan.search import database, deriving, journal, sections
from wenyuan.search.attributes import Volume
from wenyuan.search.pages import IndexedPage

# The attributes of so many glyphs stay in memory. A query on more reads the rest from disk.
_CACHED_GLYPHS = 24_000_000
# After more changes than this, a book's attributes are loaded afresh.
_MOST_PATCHED = 20


class Index:
    """Use it within `current()`. With `books`, only those are seen."""

    def __init__(self, archive: str | Path, books: Sequence[str] | None = None) -> None:
        self.store = Store(archive)
        self.log = Log(self.store.path)
        self.lock = threading.RLock()
        self._scope = set(books or ())
        self._file = database.index_file(self.store.path)
        self.is_limited = bool(books)
        self._volumes = LRUCache[str, Volume](_CACHED_GLYPHS, lambda each: min(len(each.points) + 1, _CACHED_GLYPHS))
        self._seen: tuple = ()
        self._identity: tuple | None = None  # of the file that is open
        self._connect()
        with self.current():
            self.refresh_labels()
            if unknown := self._scope - self.books.keys():
                raise InputError(f"the archive has no book named {min(unknown)}: `wenyuan status` lists them")

    @contextmanager
    def current(self) -> Iterator[None]:
        """Be the only thread to use the index, which has taken in all that the archive holds."""
        with self.lock:
            try:
                self.refresh()
                yield
            except sqlite3.DatabaseError as error:
                if not database.is_damage(error):
                    raise ArchiveError(f"the index {self._file} cannot be used: {error}") from error
                self.database.close()
                self._identity = None
                database.discard(self._file)
                raise ArchiveError(
                    "the index was damaged, and has been deleted: try again, which rebuilds it"
                ) from error

    def refresh(self) -> None:
        if _state(self._file)[:1] != self._identity:
            self._connect()
        manifest = _state(self.store.path / MANIFEST)
        log = _state(self.log.path)
        changes = self.database.execute("PRAGMA data_version").fetchone()[0]
        if (manifest, log, changes) == self._seen:
            return
        if manifest != self._seen[0]:
            self._take_in_sections()
        self._take_in_corrections()
        self._seen = manifest, log, changes
        self._list_books()

    def refresh_labels(self) -> None:
        """Take in any change to a `book.toml`, or to the labels that a run or a collation stored."""
        for name, book in self.books.items():
            if book["labelled_from"] != deriving.label_sources(self.store.path, name, book["origin"]):
                with self.database:
                    deriving.label_book(self.database, self.store.path, name, book["origin"])
        self._list_books()

    def chosen(self, book: str | None) -> list[str]:
        """The named book, or else all."""
        if book and book not in self.books:
            raise InputError(f"there is no book named {book}")
        return [book] if book else list(self.books)

    def volume(self, name: str) -> Volume:
        book = self.books[name]
        volume = self._volumes.get(name)
        if volume is not None and volume.version == book["version"]:
            return volume
        query = "SELECT id, attributes FROM pages JOIN attributes ON page = id"
        query += " WHERE book = ? AND NOT failed AND version > ?"
        if volume is None or volume.arranged != book["arranged"] or book["version"] - volume.version > _MOST_PATCHED:
            pages = self.database.execute(f"{query} ORDER BY place", (name, -1)).fetchall()
            volume = Volume.of(name, book["version"], book["arranged"], pages)
        else:
            for page, attributes in self.database.execute(query, (name, volume.version)).fetchall():
                volume = volume.with_page(page, attributes, book["version"])
        self._volumes[name] = volume
        return volume

    def page(self, page_id: int) -> IndexedPage:
        page = IndexedPage.load(self.database, page_id)
        if page is None or page.book not in self.books or page.row["failed"]:
            raise InputError("there is no such page")
        return page

    def page_named(self, book: str, name: str) -> IndexedPage:
        row = self.database.execute("SELECT id FROM pages WHERE book = ? AND name = ?", (book, name)).fetchone()
        return self.page(row[0] if row else -1)

    def page_known_as(self, lasting_id: str) -> IndexedPage:
        row = self.database.execute("SELECT id FROM pages WHERE lasting_id = ?", (lasting_id,)).fetchone()
        return self.page(row[0] if row else -1)

    def book_of(self, lasting_id: str) -> str | None:
        row = self.database.execute("SELECT book FROM pages WHERE lasting_id = ?", (lasting_id,)).fetchone()
        return row and row[0]

    def close(self) -> None:
        with self.lock:
            self.database.close()

    def _connect(self) -> None:
        self.database = database.connect(self._file)
        self._identity = _state(self._file)[:1]
        self._seen = (None, None, None)
        self._volumes.clear()

    def _list_books(self) -> None:
        rows = {row["name"]: row for row in self.database.execute("SELECT * FROM books WHERE pages > 0")}
        names = [name for name in rows if name in self._scope or not self._scope]
        self.books: dict[str, sqlite3.Row] = {name: rows[name] for name in sorted(names, key=natural_key)}

    def _take_in_sections(self) -> None:
        """A section at a time, so that a build that is stopped goes on from there."""
        stored = {name: self._section_state(name) for name in self.store.parts("pages")}
        listed = dict(map(tuple, self.database.execute("SELECT * FROM sections")))
        for name in listed.keys() - stored.keys():
            with self.database:
                sections.remove_section(self.database, name, kept=set())
                self.database.execute("DELETE FROM sections WHERE name = ?", (name,))
        stale = [name for name in stored if stored[name] != listed.get(name)]
        for number, name in enumerate(stale, 1):
            with self.database:
                self.database.execute("INSERT OR REPLACE INTO sections VALUES (?, ?)", (name, stored[name]))
                self._derive(sections.index_section(self.database, self.store, name))
            progress.report("sections indexed", number, len(stale))

    def _section_state(self, name: str) -> str:
        return str([_state(self.store.file(table, name))[1:] for table in ("pages", "glyphs", "features")])

    def _take_in_corrections(self) -> None:
        with self.database:
            self.database.execute("BEGIN IMMEDIATE")
            query = "SELECT id FROM pages WHERE lasting_id = ?"
            touched = journal.take_in(self.database, self.log)
            self._derive([page for each in touched for (page,) in self.database.execute(query, (each,))])
            unsettled = "SELECT * FROM books WHERE arranged IS NULL OR labelled_from IS NULL OR pages IS NULL"
            for book in self.database.execute(unsettled).fetchall():
                self._settle(book)

    def _derive(self, page_ids: Sequence[int]) -> None:
        versions: dict[str, int] = {}
        for page in filter(None, (IndexedPage.load(self.database, each) for each in page_ids)):
            if page.book not in versions:
                update = "UPDATE books SET version = ifnull(version, 0) + 1, pages = NULL WHERE name = ?"
                self.database.execute(update, (page.book,))
                query = "SELECT version FROM books WHERE name = ?"
                versions[page.book] = self.database.execute(query, (page.book,)).fetchone()[0]
            deriving.derive_page(self.database, page, versions[page.book])

    def _settle(self, book: sqlite3.Row) -> None:
        """Work out again whatever a change to its pages has made unknown of a book."""
        name = book["name"]
        version = (book["version"] or 0) + (book["arranged"] is None)
        if book["arranged"] is None:
            deriving.arrange_book(self.database, self.store.path, name, version)
        if book["arranged"] is None or book["labelled_from"] is None:
            deriving.label_book(self.database, self.store.path, name, book["origin"])
        deriving.total_book(self.database, name, version)


def _state(path: Path) -> tuple[int, ...]:
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return ()
