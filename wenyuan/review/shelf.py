"""What the library shows of each book, and of those that were removed."""

import json
from collections import Counter
from typing import Any

from wenyuan.archive import catalogue, history
from wenyuan.archive.page_row import relocated
from wenyuan.edition.record import FIELDS, read_record
from wenyuan.records.errors import InputError
from wenyuan.records.naming import natural_key
from wenyuan.records.page import BLANK
from wenyuan.review import sampling
from wenyuan.search.hits import Answer
from wenyuan.search.index import Index


def shelf(index: Index) -> list[Answer]:
    """Every book, even one of which no page could be read."""
    failed = dict(map(tuple, index.database.execute("SELECT book, count(*) FROM pages WHERE failed GROUP BY 1")))
    names = index.books if index.is_limited else sorted({*index.books, *failed}, key=natural_key)
    return [_counts(index, name) | {"failed": failed.get(name, 0)} for name in names]


def book_details(index: Index, book: str) -> Answer:
    rows = index.database.execute("SELECT * FROM pages JOIN readings ON page = id WHERE book = ?", (book,)).fetchall()
    if not rows or (index.is_limited and book not in index.books):
        raise InputError(f"there is no book named {book}")
    (origin,) = index.database.execute("SELECT origin FROM books WHERE name = ?", (book,)).fetchone()
    try:
        record = read_record(index.store.path, book, relocated(origin, index.store.path)).described()
        problem = ""
    except InputError as error:
        record = {}
        problem = str(error)
    flags = Counter(
        flag for row in rows if not row["failed"] for flag in json.loads(row["summary"])[-1] if flag != BLANK
    )
    taken = sampling.samples(index, book) if book in index.books else []
    sampled = sampling.estimate(taken)
    return _counts(index, book) | {
        "record": {field: record.get(field, "") for field in FIELDS},
        "problem": problem,
        "failures": _failures(index, book, {row["section"] for row in rows if row["failed"]}),
        "flags": dict(flags.most_common()),
        "sampled": sampled and sampled._asdict(),
        "sampled_by": dict(Counter(entry.author for entry in taken)),
    }


def removed_books(index: Index) -> list[Answer]:
    """The removals that can be undone, each with the number of its step."""
    store = index.store
    undoable = set(history.undoable(index.store))
    removals = ((number, step) for number, step in enumerate(history.steps(store), 1) if step.kind == "remove")
    notes = ((number, step.notes(store)) for number, step in removals if step in undoable)
    return [{"step": number, "book": own.get("book", ""), "pages": own.get("pages", 0)} for number, own in notes]


def _counts(index: Index, book: str) -> Answer:
    row: Any = index.books.get(book) or Counter()
    counts = {
        name: row[name] for name in ("pages", "glyphs", "checked", "doubtful", "pages_checked", "pages_confirmed")
    }
    expected = (row["checked"] + row["expected_right"]) / row["glyphs"] if row["glyphs"] else None
    return {"book": book, "expected_accuracy": expected} | counts


def _failures(index: Index, book: str, sections: set[str]) -> list[Answer]:
    columns = "book", "page", "error"
    rows = (row for section in sorted(sections) for row in catalogue.read_pages(index.store, section, columns))
    return [{"page": row.page, "error": row.error} for row in rows if row.book == book and row.status == "failed"]
