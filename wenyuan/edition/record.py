"""A book's catalogue record, and the labels that its source gives its pages.

The archive keeps what it last found. A `book.toml` that can still be reached counts as it is now.
"""

import datetime
import re
import tomllib
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from wenyuan.archive.book_files import read_book_file, write_book_file
from wenyuan.io import remote
from wenyuan.io.files import decode
from wenyuan.records.errors import InputError, PassingError
from wenyuan.records.scan import BOUND_SUFFIXES, FRAMED_SUFFIXES
from wenyuan.scans import iiif
from wenyuan.scans.sources import file_scan

FIELDS = ("title", "author", "date", "edition", "shelfmark", "institution", "rights", "language")
_LARGEST_FILE = 5 << 20


@dataclass(frozen=True)
class Record:
    title: str = ""
    author: str = ""
    date: str = ""
    edition: str = ""
    shelfmark: str = ""
    institution: str = ""
    rights: str = ""
    language: str = ""
    # By the names of pages: labels from which later pages count on; labels of single pages; where each juan begins.
    leaves: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    bookmarks: dict[str, str] = field(default_factory=dict)
    spreads: bool | None = None  # whether a scan shows two sides, if its shape is not to decide
    canvases: dict[str, dict[str, Any]] = field(default_factory=dict)  # of a book that came from IIIF

    def described(self) -> dict[str, str]:
        """The catalogue's fields that have a value."""
        return {name: getattr(self, name) for name in FIELDS if getattr(self, name)}


def read_record(archive: Path, book: str, origin: str, pages: Container[str] | None = None) -> Record:
    """The record of a book that was read from `origin`. A `book.toml` may name only these `pages`."""
    kept = read_book_file(archive, book, "record")
    own = _from_toml(origin, None) if origin and _state(origin) else None
    source = _from_source(origin, kept)["source"] if origin else kept.get("source", {})
    found = _with_leaves_followed(Record(**source | (kept.get("own", {}) if own is None else own)), kept)
    if own and pages is not None and any(page not in pages for page in found.leaves):
        _from_toml(origin, {page for page in own["leaves"] if page in pages or page not in found.leaves})
    found = replace(found, **read_book_file(archive, book, "description").get("fields", {}))
    return replace(found, title=found.title or book)


def change_record(archive: Path, book: str, fields: Mapping[str, str]) -> None:
    """These outrank `book.toml` and the source."""
    kept = read_book_file(archive, book, "description").get("fields", {})
    changed = {name: " ".join(value.split()) for name, value in fields.items() if name in FIELDS}
    write_book_file(archive, book, "description", {"fields": kept | changed})


def kept_record(archive: Path, book: str) -> Record:
    """The record as the archive last found it."""
    kept = read_book_file(archive, book, "record")
    return _with_leaves_followed(Record(**kept.get("source", {}) | kept.get("own", {})), kept)


def _with_leaves_followed(record: Record, kept: dict[str, Any]) -> Record:
    """A label stays with its page when that is renamed, until its line in `book.toml` is changed."""
    followed = kept.get("followed", {})
    leaves = {}
    for written, label in record.leaves.items():
        noted_label, page = followed.get(written, (label, written))
        leaves[page if noted_label == label else written] = label
    return replace(record, leaves={page: label for page, label in leaves.items() if page is not None})


def keep_records(archive: Path, origins: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Store the record of each (book, origin) that has changed. Returns the files that are wrong, with the cause."""
    failures = []
    for book, origin in origins:
        kept = read_book_file(archive, book, "record")
        found = {"own": kept.get("own", {}), "followed": kept.get("followed", {})} | _from_source(origin, kept)
        try:
            found["own"] = _from_toml(origin, None) if _state(origin) else found["own"]
        except InputError as error:
            failures.append((toml_of(origin), str(error).removeprefix(f"{toml_of(origin)}, ")))
        if (found["own"], found["source"]) != (kept.get("own", {}), kept.get("source", {})):
            write_book_file(archive, book, "record", found)
    return failures


def toml_of(origin: str) -> str:
    """Where a book's own record would lie."""
    suffix = PurePosixPath(origin).suffix
    is_file = suffix.lower() in BOUND_SUFFIXES | FRAMED_SUFFIXES and not Path(origin).is_dir()
    return f"{origin.removesuffix(suffix)}.book.toml" if is_file else f"{origin}/book.toml"


def _state(path: str) -> list[int] | None:
    try:
        entry = remote.examine(path)
    except InputError:
        return None
    return [entry.size, entry.modified] if entry else None


def _from_source(origin: str, kept: dict[str, Any]) -> dict[str, Any]:
    """What a PDF or a manifest says of itself, and the state of that file. It is opened only if it has changed."""
    is_pdf = origin.lower().endswith(".pdf")
    state = _state(origin if is_pdf else f"{origin}/{iiif.DESCRIPTION}")
    if state is None or state == kept.get("state"):
        return {"state": kept.get("state"), "source": kept.get("source", {})}
    if not is_pdf:
        return {"state": state, "source": iiif.read_description(Path(origin))}
    from wenyuan.scans import pdfs

    try:
        return {"state": state, "source": pdfs.describe(file_scan(origin))}
    except InputError:  # Reading its pages reports that.
        return {"state": None, "source": kept.get("source", {})}


def _from_toml(origin: str, pages: Container[str] | None) -> dict[str, Any]:
    path = toml_of(origin)
    if (state := _state(path)) is None:
        return {}
    try:
        if state[0] > _LARGEST_FILE:
            raise InputError(f"it is past the limit of {_LARGEST_FILE >> 20} MB")
        with remote.open_file(path) as stream:
            return _parsed(decode(stream.read()), pages)
    except OSError as error:
        raise PassingError(f"{path}, {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}, {error}") from None


def _parsed(text: str, pages: Container[str] | None) -> dict[str, Any]:
    lines = text.splitlines()

    def wrong(key: str, cause: str) -> InputError:
        begins = re.compile(rf"\s*\[*\s*[\"']?{re.escape(key)}[\"']?\s*[=\].]")
        return InputError(f"line {next((n for n, line in enumerate(lines, 1) if begins.match(line)), 1)}: {cause}")

    def as_text(key: str, value: Any) -> str:
        if isinstance(value, list):
            return "；".join(as_text(key, each) for each in value)
        if isinstance(value, bool) or not isinstance(value, str | int | datetime.date):
            raise wrong(key, f'{key} needs a text, as in "{key}" = "…"')
        return " ".join(str(value).split())

    try:
        given = tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        cause, _, where = str(error).rpartition(" (at ")
        number = re.match(r"line (\d+)", where)
        raise InputError(
            f"line {number[1] if number else len(lines)}: {cause}. Texts stand in straight quotes"
        ) from None
    for key in given:
        if key not in (*FIELDS, "leaves", "spreads"):
            raise wrong(key, f"{key} is none of {', '.join(FIELDS)}, spreads and [leaves]")
    for key, kind, remedy in (("leaves", dict, "a table, [leaves]"), ("spreads", bool, "true or false")):
        if not isinstance(given.get(key, kind()), kind):
            raise wrong(key, f"{key} is {remedy}")
    own: dict[str, Any] = {key: as_text(key, given[key]) for key in FIELDS if key in given}
    leaves = {page: as_text(page, label) for page, label in given.get("leaves", {}).items()}
    for page in leaves:
        if pages is not None and page not in pages:
            raise wrong(page, f"the book has no page named {page}: `wenyuan status --pages` lists them")
    own |= {"leaves": leaves, "spreads": given.get("spreads")}
    return {name: value for name, value in own.items() if value or value is False}
