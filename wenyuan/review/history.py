"""Undo and redo. Each belongs to the person, and the browser tab, that made the step."""

import sqlite3
from dataclasses import replace
from typing import Literal, NamedTuple

from wenyuan.archive.corrections import Entry
from wenyuan.archive.edits import Edit
from wenyuan.archive.rescans import on_present_scan
from wenyuan.review.requests import Author, StaleError
from wenyuan.search import journal
from wenyuan.search.hits import Answer, cited
from wenyuan.search.index import Index

Direction = Literal["undo", "redo"]
_STEPS = "SELECT * FROM entries WHERE author = ? AND tab = ? AND act IS NOT 'take'"


class Retracing(NamedTuple):
    step: Entry  # that is undone or repeated
    entry: Entry  # that does so


def retracing(index: Index, author: Author, direction: Direction) -> Retracing | None:
    return _undoing(index, author) if direction == "undo" else _redoing(index, author)


def described(index: Index, step: Entry) -> Answer:
    """What a step did, and where, so that its author can see it before it is undone."""
    places = []
    edits = step.edits or [Edit(step.pages[0], step.pages[1], page_id=step.page_id)]
    for edit in edits:
        page = index.page_known_as(edit.target)
        placed = on_present_scan(step.id, edit, page.summary.history) or edit
        boxes = [box for _, box in placed.glyphs] or placed.replaces or [each.box for each in placed.annotations]
        change = {"was": "".join(edit.saw), "now": "".join(char for char, _ in edit.glyphs)}
        places.append(cited(page) | change | {"boxes": boxes})
    return {"id": step.id, "kind": step.act or _kind(edits[0]), "places": places}


def _kind(edit: Edit) -> str:
    if edit.is_editorial:
        return "label" if edit.label is not None else "edition"
    return "glyphs" if edit.whole is None else "check" if edit.checked else "lines"


def _undoing(index: Index, author: Author) -> Retracing | None:
    for row in index.database.execute(f"{_STEPS} AND stands ORDER BY position DESC", author):
        last = journal.decoded(row)
        if all(index.book_of(page) in index.books for page in last.targets or [last.page_id]):
            _check_untouched(index.database, last, row["position"], None)
            return Retracing(last, Entry(author=author.name, tab=author.tab, undo=last.id))
    return None


def _redoing(index: Index, author: Author) -> Retracing | None:
    """A new step ends what can be redone."""
    redone = set()
    for row in index.database.execute(f"{_STEPS} ORDER BY position DESC", author):
        if row["redo"]:
            redone.add(row["redo"])
        elif not row["undo"]:
            return None
        elif row["undo"] not in redone:
            undone = index.database.execute("SELECT * FROM entries WHERE id = ?", (row["undo"],)).fetchone()
            step = journal.decoded(undone)
            fresh = Entry()
            _check_untouched(index.database, step, row["position"], author)
            return Retracing(step, replace(step, redo=step.id, id=fresh.id, at=fresh.at))
    return None


def _check_untouched(database: sqlite3.Connection, step: Entry, since: int, but: Author | None) -> None:
    """Refuse if a later step, of anyone `but` this author, rests on it."""
    for page in step.targets:
        own = [edit for edit in step.edits if edit.target == page]
        for later in (each for each in journal.standing(database, page, since) if (each.author, each.tab) != but):
            others = [edit for edit in later.edits if edit.target == page]
            who = later.author or "someone"
            if later.act == "confirm" and any(not edit.is_editorial for edit in own):
                raise StaleError(f"{who} has since confirmed the page, so it stays as it is")
            is_changed = step.act == "confirm" and but is not None and any(not edit.is_editorial for edit in others)
            if is_changed or any(_meet(edit, other) for edit in own for other in others):
                raise StaleError(f"{who} has since worked on the same glyphs, so it stays as it is")


def _meet(first: Edit, second: Edit) -> bool:
    if first.is_editorial != second.is_editorial:
        return False
    return first.whole is not None or second.whole is not None or bool(first.footprint() & second.footprint())
