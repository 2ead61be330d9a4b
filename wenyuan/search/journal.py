"""The correction log, as the index lists it by page and by author."""

import sqlite3

from wenyuan.archive.corrections import Entry, Log


def read_position(database: sqlite3.Connection) -> int:
    row = database.execute("SELECT value FROM progress WHERE name = 'log'").fetchone()
    return row[0] if row else 0


def take_in(database: sqlite3.Connection, log: Log) -> set[str]:
    """List the entries that are new. Returns the lasting ids of the pages that they touch."""
    touched = set[str]()
    position = read_position(database)
    if not _goes_on(database, log):
        touched = {page for (page,) in database.execute("SELECT lasting_id FROM edited")}
        database.execute("DELETE FROM entries")
        database.execute("DELETE FROM edited")
        position = 0
    for entry, end in log.since(position):
        position = end
        if entry:
            touched |= _list(database, entry, position)
    database.execute("INSERT OR REPLACE INTO progress VALUES ('log', ?)", (position,))
    return touched


def standing(database: sqlite3.Connection, lasting_id: str, after: int = 0) -> list[Entry]:
    """The entries that stand on a page, oldest first."""
    query = """
        SELECT line FROM edited JOIN entries USING (position)
        WHERE lasting_id = ? AND position > ? AND stands ORDER BY position
    """
    return [decoded(row) for row in database.execute(query, (lasting_id, after))]


def acts(database: sqlite3.Connection, act: str) -> list[Entry]:
    """Those of a kind that stand, oldest first."""
    return list(
        map(decoded, database.execute("SELECT line FROM entries WHERE act = ? AND stands ORDER BY position", (act,)))
    )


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


def _list(database: sqlite3.Connection, entry: Entry, position: int) -> set[str]:
    glyphs = sum(len(edit.glyphs or edit.replaces) for edit in entry.edits)
    fields = entry.id, entry.author, entry.tab, entry.act, entry.undo, entry.redo, not entry.undo, glyphs
    database.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (position, *fields, entry.encode()))
    if entry.undo:
        database.execute("UPDATE entries SET stands = 0 WHERE id = ?", (entry.undo,))
        withdrawn = database.execute("SELECT line FROM entries WHERE id = ?", (entry.undo,))
        return {page for row in withdrawn.fetchall() for page in decoded(row).targets}
    database.executemany("INSERT INTO edited VALUES (?, ?)", [(page, position) for page in entry.targets])
    return entry.targets
