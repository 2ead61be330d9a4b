"""The correction log, as the index lists it by page and by author."""

import sqlite3

from wenyuan.archive.corrections import Entry, Log
from wenyuan.archive.page_row import Key


def read_position(database: sqlite3.Connection) -> int:
    row = database.execute("SELECT value FROM progress WHERE name = 'log'").fetchone()
    return row[0] if row else 0


def take_in(database: sqlite3.Connection, log: Log) -> set[Key]:
    """List the entries that are new. Returns the pages that they touch."""
    touched, position = set[Key](), read_position(database)
    if not _goes_on(database, log):
        touched = {(book, page) for book, page in database.execute("SELECT book, page FROM edited")}
        database.execute("DELETE FROM entries")
        database.execute("DELETE FROM edited")
        position = 0
    for entry, position in log.since(position):  # noqa: B020
        if entry:
            touched |= _list(database, entry, position)
    database.execute("INSERT OR REPLACE INTO progress VALUES ('log', ?)", (position,))
    return touched


def standing(database: sqlite3.Connection, key: Key, after: int = 0) -> list[Entry]:
    """The entries that stand on a page, oldest first."""
    query = """
        SELECT line FROM edited JOIN entries USING (position)
        WHERE book = ? AND page = ? AND position > ? AND stands ORDER BY position
    """
    return [decoded(row) for row in database.execute(query, (*key, after))]


def decoded(row: sqlite3.Row) -> Entry:
    entry = Entry.decode(row["line"])
    assert entry is not None
    return entry


def _goes_on(database: sqlite3.Connection, log: Log) -> bool:
    """Whether the log still holds the last entry that was listed. It may have been taken from a backup."""
    last = database.execute("SELECT position, id FROM entries ORDER BY position DESC LIMIT 1").fetchone()
    if last is None:
        return True
    before = database.execute("SELECT max(position) FROM entries WHERE position < ?", (last[0],)).fetchone()[0]
    found = next((entry for entry, _ in log.since(before or 0) if entry), None)
    return found is not None and found.id == last["id"]


def _list(database: sqlite3.Connection, entry: Entry, position: int) -> set[Key]:
    glyphs = sum(len(edit.glyphs or edit.replaces) for edit in entry.edits)
    fields = entry.id, entry.author, entry.tab, entry.act, entry.undo, entry.redo, not entry.undo, glyphs
    database.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (position, *fields, entry.encode()))
    if entry.undo:
        withdrawn = database.execute("UPDATE entries SET stands = 0 WHERE id = ? RETURNING line", (entry.undo,))
        return {key for row in withdrawn.fetchall() for key in decoded(row).keys}
    database.executemany("INSERT INTO edited VALUES (?, ?, ?)", [(*key, position) for key in entry.keys])
    return entry.keys
