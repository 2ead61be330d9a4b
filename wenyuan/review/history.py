"""Undo and redo. Each belongs to the person, and the browser tab, that made the step."""

import sqlite3
from collections.abc import Sequence

from wenyuan.archive.corrections import Entry
from wenyuan.archive.edits import Edit
from wenyuan.review.requests import Author, StaleError
from wenyuan.search import journal
from wenyuan.search.index import Index


def undoing(index: Index, author: Author) -> tuple[Entry, Entry] | None:
    """The entry that withdraws the author's last step, and that step."""
    query = "SELECT * FROM entries WHERE author = ? AND tab = ? AND stands AND act IS NULL ORDER BY position DESC"
    for row in index.database.execute(query, author):
        last = journal.decoded(row)
        if all(index.book_of(edit.target) in index.books for edit in last.edits):
            _check_untouched(index.database, last.edits, row["position"], None)
            return Entry(author=author.name, tab=author.tab, undo=last.id), last
    return None


def redoing(index: Index, author: Author) -> Entry | None:
    """The entry that repeats the step that the author undid last. A new step ends what can be redone."""
    redone = set()
    query = "SELECT * FROM entries WHERE author = ? AND tab = ? AND act IS NULL ORDER BY position DESC"
    for row in index.database.execute(query, author):
        if row["redo"]:
            redone.add(row["redo"])
        elif not row["undo"]:
            return None
        elif row["undo"] not in redone:
            step = journal.decoded(
                index.database.execute("SELECT * FROM entries WHERE id = ?", (row["undo"],)).fetchone()
            )
            _check_untouched(index.database, step.edits, row["position"], author)
            return Entry(step.edits, author.name, author.tab, redo=step.id)
    return None


def _check_untouched(database: sqlite3.Connection, edits: Sequence[Edit], since: int, but: Author | None) -> None:
    """Refuse if a later step, of anyone `but` this author, rests on the same glyphs."""
    for edit in edits:
        footprint = edit.footprint()
        for later in journal.standing(database, edit.target, since):
            others = [each for each in later.edits if each.target == edit.target and (later.author, later.tab) != but]
            if any(each.whole is not None or edit.whole is not None or each.footprint() & footprint for each in others):
                raise StaleError(
                    f"{later.author or 'someone'} has since worked on the same glyphs, so it stays as it is"
                )
