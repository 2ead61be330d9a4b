"""Giving pages new names, books and places, in one commit. Each stays in its section, and its labels go with it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from wenyuan.archive.book_files import BOOK_FILES, book_file, encode_book_file, read_book_file
from wenyuan.archive.commits import Writer
from wenyuan.archive.page_row import PageRow
from wenyuan.archive.section import BOTH, Section
from wenyuan.archive.store import Store


class Move(NamedTuple):
    before: PageRow
    after: PageRow | None  # None: a failure that no longer has a scan


def commit_moves(
    store: Store, writer: Writer, moves: Sequence[Move], renamed_books: Mapping[str, str], manifest: Mapping[str, Any]
) -> None:
    """`renamed_books` are those that pass their record on to another."""
    by_section = defaultdict(list)
    for move in moves:
        by_section[move.before.section].append(move)
    for name, own in by_section.items():
        is_renamed = any(after is None or after.key != before.key for before, after in own)
        tables = [table for table in BOTH if is_renamed and store.is_sound(table, name)]
        old = Section.load(store, name, tables=tables)
        section = old.copy()
        for before, _ in own:
            section.drop(before.key)
        for before, after in own:
            if after:
                section.put(after, old, before.key, tables)
        writer.stage(section.encode(tables))
    writer.stage(_moved_book_files(store, moves, renamed_books))
    writer.commit(manifest=manifest)


def _moved_book_files(store: Store, moves: Sequence[Move], renamed_books: Mapping[str, str]) -> dict[str, bytes]:
    """The labels, differences and records that name these pages, under their new names."""
    names = {before.key: after.key for before, after in moves if after and after.key != before.key}
    books = {book for pair in names.items() for book, _ in pair}
    old = {book: {kind: read_book_file(store.path, book, kind) for kind in BOOK_FILES} for book in books}
    new: dict[str, Any] = {
        book: {"leaves": {"marks": {}}, "collation": {"findings": [], "punctuation": []}} for book in books
    }
    for book, files in old.items():
        for page, mark in files["leaves"].get("marks", {}).items():
            target, name = names.get((book, page), (book, page))
            new[target]["leaves"]["marks"][name] = mark
        for kind in ("findings", "punctuation"):
            for each in files["collation"].get(kind, ()):
                target, name = names.get((book, each["page"]), (book, each["page"]))
                new[target]["collation"][kind].append(each | {"book": target, "page": name})
        home = renamed_books.get(book, book)
        if files["description"] and home != book:
            new[home]["description"] = files["description"]
            new[book].setdefault("description", {})
        if files["record"] and (home != book or "record" not in new[book]):
            new[home]["record"] = _followed(files["record"], book, home, names)
            if home != book:
                new[book].setdefault("record", {})
    return {
        book_file(store.path, book, kind).relative_to(store.path).as_posix(): encode_book_file(book, content)
        for book, files in new.items()
        for kind, content in files.items()
        if any(content.values()) or old[book][kind]
    }


def _followed(record: dict[str, Any], book: str, home: str, names: Mapping[tuple, tuple[str, str]]) -> dict[str, Any]:
    """A record that notes where each page now is which its `book.toml` labels."""
    followed = {}
    for written, label in record.get("own", {}).get("leaves", {}).items():
        noted_label, page = record.get("followed", {}).get(written, (label, written))
        page = page if noted_label == label else written
        target, name = names.get((book, page), (book, page))
        followed[written] = label, name if target == home else None
    return record | {"followed": followed}
