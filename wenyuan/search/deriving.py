"""What the index works out from a page's reading and corrections, and from a book's pages."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np

from wenyuan.archive.annotating import label_of
from wenyuan.archive.applying import apply, still_unread
from wenyuan.archive.book_files import book_file, read_book_file
from wenyuan.archive.corrections import Entry
from wenyuan.archive.page_row import relocated
from wenyuan.archive.rescans import in_force
from wenyuan.edition.juan import find_divisions
from wenyuan.edition.leaves import label_pages
from wenyuan.edition.record import kept_record, read_record, toml_of
from wenyuan.edition.sheets import WIDE_GAP, Row, Sheet
from wenyuan.io import remote
from wenyuan.records.errors import InputError
from wenyuan.records.page import BLOCK_KINDS, Box, Editing
from wenyuan.search import attributes, journal
from wenyuan.search.pages import IndexedPage, PageSummary, Text

DOUBTFUL = 0.9
# An error misleads the reading of its neighbours, and a wrong cut spoils two glyphs.
_BESIDE_AN_ERROR = 3.0
# The probability that unread ink is a missed character, which no glyph's own confidence shows.
_MISSED = 0.02
# Of 255, what complete doubt adds to how odd a glyph looks among those of its character.
_ODDNESS_OF_DOUBT = 77


def derive_page(database: sqlite3.Connection, page: IndexedPage, version: int) -> None:
    """Apply a page's corrections, and store all that follows from its text."""
    text = page.as_read
    unread = [Box(*box) for box in page.summary.unread]
    entries = [each for each in journal.standing(database, page.lasting_id) if each.id not in page.summary.set_aside]
    edits = [(entry.id, edit) for entry in entries for edit in entry.edits if edit.target == page.lasting_id]
    edits = in_force(edits, page.summary.history)
    database.execute("DELETE FROM corrected WHERE page = ?", (page.id,))
    database.execute("DELETE FROM answers WHERE page = ?", (page.id,))
    is_changed = np.zeros(len(text.chars), bool)
    if edits:
        slots = apply(text.slots(), edits, page.summary.flow, page.summary.expected_accuracy)
        text = text.with_slots(slots)
        unread = list(still_unread(unread, slots))
        is_changed = np.array([slot.source < 0 or slot.char != page.as_read.chars[slot.source] for slot in slots], bool)
        database.execute("INSERT INTO corrected VALUES (?, ?, ?, ?)", (page.id, *text.encode()))
        database.executemany("INSERT INTO answers VALUES (?, ?, ?, ?)", _answers(page, text, is_changed))
    own = _attributes(text, is_changed, unread)
    database.execute("INSERT OR REPLACE INTO attributes VALUES (?, ?)", (page.id, own.tobytes()))
    checked = int(text.glyphs["checked"].sum())
    sheet = json.dumps(Sheet.of(_rows(text), page.row["aspect"], label_of(edits)))
    counts = len(own), checked, int((own["kind"] & attributes.DOUBTFUL > 0).sum()), _expected_right(page, text)
    update = """
        UPDATE pages SET version = ?, sheet = ?, glyphs = ?, checked = ?, doubtful = ?, expected_right = ?,
            checked_by = ?, confirmed_by = ?, changed_by = ? WHERE id = ?
    """
    database.execute(update, (version, sheet, *counts, *_vouched(entries), page.id))
    if sheet != page.row["sheet"]:
        database.execute("UPDATE books SET labelled_from = NULL WHERE name = ?", (page.book,))


def arrange_book(database: sqlite3.Connection, archive: Path, book: str, version: int) -> None:
    """Put a book's pages in order."""
    pages = database.execute("SELECT id, summary FROM pages JOIN readings ON page = id WHERE book = ?", (book,))
    ordered = sorted(pages, key=lambda row: PageSummary(*json.loads(row["summary"])).scan(archive).order)
    database.executemany("UPDATE pages SET place = ? WHERE id = ?", enumerate(row["id"] for row in ordered))
    database.execute("UPDATE books SET arranged = ?, labelled_from = NULL WHERE name = ?", (version, book))


def total_book(database: sqlite3.Connection, book: str, version: int) -> None:
    update = """
        UPDATE books SET (version, pages, glyphs, checked, doubtful, expected_right, pages_checked, pages_confirmed) = (
            SELECT :version, count(*), sum(glyphs), sum(checked), sum(doubtful), sum(expected_right),
                count(checked_by), count(confirmed_by)
            FROM pages WHERE book = :book AND NOT failed
        ) WHERE name = :book
    """
    database.execute(update, {"book": book, "version": version})


def label_sources(archive: Path, book: str, origin: str) -> str:
    """The state of the files from which a book's labels come."""
    own = Path(toml_of(relocated(origin, archive)))
    files = book_file(archive, book, "record"), book_file(archive, book, "leaves"), own
    return str([entry and entry[2:] for entry in (remote.examine(str(file)) for file in files)])


def label_book(database: sqlite3.Connection, archive: Path, book: str, origin: str) -> None:
    """A `book.toml` that is wrong, or in a remote store, counts as it was when a run last read it."""
    state = label_sources(archive, book, origin)
    record = kept_record(archive, book)
    if not remote.is_remote(origin):
        with suppress(InputError):
            record = read_record(archive, book, relocated(origin, archive))
    pages = database.execute("SELECT id, name, sheet FROM pages WHERE book = ? ORDER BY place", (book,)).fetchall()
    sheets = {page["name"]: Sheet.from_fields(json.loads(page["sheet"])) for page in pages}
    marks = read_book_file(archive, book, "leaves").get("marks", {})
    leaves = label_pages(sheets, find_divisions(list(sheets.values())).juan, record, marks)
    labels = [(leaves[page["name"]].cited, page["id"]) for page in pages]
    database.executemany("UPDATE pages SET label = ? WHERE id = ?", labels)
    database.execute("UPDATE books SET labelled_from = ? WHERE name = ?", (state, book))


def _answers(page: IndexedPage, text: Text, is_changed: np.ndarray) -> list[tuple[int, int, float, float]]:
    """For each checked glyph: the page, the model's character, whether it was wrong, and how likely that seemed."""
    places = np.flatnonzero(text.glyphs["checked"] & (text.glyphs["source"] >= 0))
    sources = text.glyphs["source"][places]
    points = attributes.points_of(page.as_read.chars)[sources]
    doubts = 1 - page.as_read.glyphs["confidence"][sources]
    answers = zip(points.tolist(), is_changed[places].tolist(), doubts.tolist(), strict=True)
    return [(page.id, *answer) for answer in answers]


def _attributes(text: Text, is_changed: np.ndarray, unread: Sequence[Box]) -> np.ndarray:
    glyphs = text.glyphs
    own = np.zeros(len(text.chars), attributes.ATTRIBUTES)
    doubts = 1 - glyphs["confidence"]
    if unread and len(glyphs):
        offsets = glyphs["box"] - np.array(unread)[:, None]
        doubts[np.abs(offsets[..., :2] + offsets[..., 2:]).sum(2).argmin(1)] += _MISSED
    doubts[(np.flatnonzero(is_changed)[:, None] + (-1, 1)).clip(0, len(glyphs) - 1)] *= _BESIDE_AN_ERROR
    is_aside = glyphs["region"] > 0
    own["point"] = attributes.points_of(text.chars)
    own["kind"] = (
        attributes.NOTE * (glyphs["half"] > 0) + attributes.ASIDE * is_aside + attributes.CHECKED * glyphs["checked"]
    )
    own["kind"][(glyphs["confidence"] < DOUBTFUL) & ~is_aside] |= attributes.DOUBTFUL
    own["doubt"] = np.searchsorted(attributes.DOUBTS[:-1], doubts)
    own["oddness"] = (glyphs["oddness"] + _ODDNESS_OF_DOUBT * (1 - glyphs["confidence"])).clip(0, 255)
    return own


def _expected_right(page: IndexedPage, text: Text) -> float:
    """How many of the unchecked glyphs are expected to be right, by the page's own figure."""
    confidence = text.glyphs["confidence"][~text.glyphs["checked"]].sum()
    read = page.as_read.glyphs["confidence"]
    return float(confidence * min(1, page.summary.expected_accuracy / read.mean())) if read.any() else 0.0


def _rows(text: Text) -> list[Row]:
    glyphs = text.glyphs
    rows = []
    starts = np.flatnonzero(np.diff(glyphs["line"], prepend=-1) | np.diff(glyphs["region"], prepend=-1)).tolist()
    is_main = (glyphs["half"] == 0).tolist()
    is_set_off = (glyphs["gap"] > 1).tolist()
    for start, end in pairwise([*starts, len(glyphs)]):
        main = [place for place in range(start, end) if is_main[place]]
        written = "".join(WIDE_GAP * is_set_off[place] + text.chars[place] for place in main).lstrip(WIDE_GAP)
        begins = text.editing.get(main[0] if main else start, Editing()).begins
        rows.append(Row(written, end - start, BLOCK_KINDS[glyphs["kind"][start]], begins))
    return rows


def _vouched(entries: Sequence[Entry]) -> tuple[str | None, str | None, str | None]:
    """Who checked a page, who confirmed it, and who last changed its glyphs. A later change needs confirming again."""
    checked_by = None
    confirmed_by = None
    changed_by = None
    for entry in entries:
        if any(edit.checked for edit in entry.edits):
            checked_by = entry.author
        if any(not edit.is_editorial for edit in entry.edits):
            changed_by = entry.author
            confirmed_by = None
        if entry.act == "confirm" and checked_by is not None:
            confirmed_by = entry.author
    return checked_by, confirmed_by, changed_by
