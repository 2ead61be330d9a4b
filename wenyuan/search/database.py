"""The index's SQLite file. All of it is derived from the archive, so it may be deleted at any time."""

import hashlib
import sqlite3
from pathlib import Path

from platformdirs import user_cache_path

from wenyuan.io.files import delete, is_writable

# A file of another version is never opened: each has its own name.
_NAME = "index-4.sqlite"
_SCHEMA = """
PRAGMA page_size = 32768;
-- A write-ahead log needs shared memory, which a network disk does not give.
PRAGMA journal_mode = TRUNCATE;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS progress (name TEXT PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS sections (name TEXT PRIMARY KEY, state TEXT);
-- `version` rises with each change to a book's text, and `arranged` with each change to its list of pages.
CREATE TABLE IF NOT EXISTS books (
    name TEXT PRIMARY KEY, version INTEGER, arranged INTEGER, origin TEXT, labelled_from TEXT,
    pages INTEGER, glyphs INTEGER, checked INTEGER, doubtful INTEGER, expected_right REAL,
    pages_checked INTEGER, pages_confirmed INTEGER
);
CREATE TABLE IF NOT EXISTS pages (
    id INTEGER PRIMARY KEY, lasting_id TEXT UNIQUE,
    book TEXT, name TEXT, section TEXT, failed INTEGER, place INTEGER, version INTEGER,
    label TEXT, aspect REAL, sheet TEXT, glyphs INTEGER, checked INTEGER, doubtful INTEGER, expected_right REAL,
    checked_by TEXT, confirmed_by TEXT, changed_by TEXT
);
CREATE INDEX IF NOT EXISTS pages_by_name ON pages (book, name);
CREATE INDEX IF NOT EXISTS pages_by_section ON pages (section);
-- What the model read.
CREATE TABLE IF NOT EXISTS readings (page INTEGER PRIMARY KEY, summary TEXT, chars TEXT, candidates TEXT, glyphs BLOB);
CREATE TABLE IF NOT EXISTS corrected (page INTEGER PRIMARY KEY, chars TEXT, glyphs BLOB, editing TEXT);
CREATE TABLE IF NOT EXISTS attributes (page INTEGER PRIMARY KEY, attributes BLOB);
CREATE TABLE IF NOT EXISTS shapes (section TEXT, book TEXT, embedding_id TEXT, owners BLOB, codes BLOB);
-- Of each row of `shapes`: the mean shape of each character, and the glyphs that are unlike theirs.
CREATE TABLE IF NOT EXISTS typical_shapes (
    part INTEGER PRIMARY KEY, section TEXT, book TEXT, embedding_id TEXT, points BLOB, codes BLOB
);
CREATE INDEX IF NOT EXISTS typical_shapes_by_section ON typical_shapes (section);
CREATE INDEX IF NOT EXISTS shapes_by_section ON shapes (section);
-- How the model's readings of each character fared where they were checked.
CREATE TABLE IF NOT EXISTS answers (page INTEGER, point INTEGER, errors REAL, expected REAL);
CREATE INDEX IF NOT EXISTS answers_by_page ON answers (page);
-- The correction log. `position` is where an entry ends in that file.
CREATE TABLE IF NOT EXISTS entries (
    position INTEGER PRIMARY KEY, id TEXT, author TEXT, tab TEXT, act TEXT, undo TEXT, redo TEXT,
    stands INTEGER, glyphs INTEGER, line BLOB
);
CREATE INDEX IF NOT EXISTS entries_by_id ON entries (id);
CREATE INDEX IF NOT EXISTS entries_by_tab ON entries (author, tab, position, stands, glyphs);
CREATE INDEX IF NOT EXISTS entries_by_act ON entries (act, stands);
CREATE TABLE IF NOT EXISTS edited (lasting_id TEXT, position INTEGER, PRIMARY KEY (lasting_id, position));
"""
_PATIENCE = 3600  # seconds: another process may be building the index


def index_file(archive: Path) -> Path:
    """In the archive; or, if that may not be written, in the user's cache."""
    folder = archive / "index"
    if not is_writable(folder):
        folder = user_cache_path("wenyuan") / "indexes" / hashlib.sha256(bytes(archive)).hexdigest()[:16]
    return folder / _NAME


def connect(path: Path) -> sqlite3.Connection:
    """Open the index. One that is missing or damaged is made anew."""
    if path.exists():
        try:
            return _opened(path)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
    discard(path)
    return _opened(path)


def is_damage(error: sqlite3.DatabaseError) -> bool:
    return error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def discard(path: Path) -> None:
    for ending in ("-journal", ""):
        delete(Path(f"{path}{ending}"))


def _opened(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, _PATIENCE, check_same_thread=False, isolation_level="IMMEDIATE")
    connection.row_factory = sqlite3.Row
    try:
        connection.executescript(_SCHEMA)
    except sqlite3.DatabaseError:
        connection.close()
        raise
    return connection
