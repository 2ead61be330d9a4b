"""What an archive holds, from its page table alone. It is read a section at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow.parquet as pq

from wenyuan.archive.corrections import Log
from wenyuan.archive.page_row import PageRow, page_rows
from wenyuan.archive.rescans import ScanHistory, on_present_scan
from wenyuan.archive.schemas import TABLES
from wenyuan.archive.store import Store

_JUDGED = ("book", "page", "status", "characters", "confidence", "expected_accuracy")
_OF_SCANS = ("source_sha256", "scan_id", "earlier_scans", "set_aside", "width", "height")
# The key of `lost_books` in the manifest.
LOST = "books_lost"


@dataclass
class Totals:
    """Of some pages. The means are by character."""

    pages_done: int = 0
    pages_failed: int = 0
    characters: int = 0
    _confident: float = 0
    _right: float = 0

    def count(self, row: PageRow) -> None:
        self.pages_done += row.status == "done"
        self.pages_failed += row.status == "failed"
        self.characters += row.characters
        self._confident += row.characters * (row.confidence or 0)
        self._right += row.characters * row.quality[0]

    def add(self, other: "Totals") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    @property
    def expected_accuracy(self) -> float | None:
        return round(self._right / self.characters, 4) if self.characters else None

    def figures(self) -> dict[str, Any]:
        counts = {name: getattr(self, name) for name in ("pages_done", "pages_failed", "characters")}
        confidence = round(self._confident / self.characters, 4) if self.characters else None
        return counts | {"confidence": confidence, "expected_accuracy": self.expected_accuracy}


def sections(store: Store) -> list[str]:
    return sorted({part for table in TABLES for part in store.parts(table)})


def damaged_tables(store: Store, section: str) -> list[str]:
    """Those whose file is missing or changed. If the pages' is, the others are of no use, and are not checked."""
    if not store.is_sound("pages", section):
        return ["pages"]
    return [table for table in ("glyphs", "features") if not store.is_sound(table, section)]


def damaged_corpus_files(store: Store, thorough: bool = False) -> list[str]:
    """Of the documents and their sources, by their paths within the archive."""
    recorded = (path for table in ("documents", "sources") for path in store.path.glob(f"checksums/{table}/*.json"))
    files = {(path.parent.name, path.name.partition(".")[0]) for path in recorded} | set(store.stored_files("corpus"))
    return [f"{table}/{part}.parquet" for table, part in sorted(files) if not store.is_sound(table, part, thorough)]


def read_pages(store: Store, section: str, columns: Sequence[str] | None = None) -> list[PageRow]:
    """These columns of the pages that have not been removed."""
    return [row for row in read_rows(store, section, columns) if row.status != "removed"]


def read_rows(store: Store, section: str, columns: Sequence[str] | None = None) -> list[PageRow]:
    wanted = columns and list(dict.fromkeys([*columns, "status", "id"]))
    return page_rows(store.read("pages", section, wanted), store.path)


def all_pages(store: Store, columns: Sequence[str]) -> Iterator[PageRow]:
    """These columns of every page whose section can be listed."""
    for section in store.parts("pages"):
        if store.is_sound("pages", section, thorough=True):
            yield from read_pages(store, section, columns)


def status(store: Store) -> dict[str, Any]:
    """The figures that `wenyuan status` prints."""
    books = defaultdict[str, Totals](Totals)
    whole = Totals()
    models: dict[str | None, None] = {}
    failures = []
    rescanned = []
    for row in all_pages(store, [*_JUDGED, "error", "model", *_OF_SCANS]):
        books[row.book].count(row)
        models[row.model] = None
        if row.set_aside or row.earlier_scans:
            rescanned.append(row)
        if row.status == "failed":
            failures.append({"book": row.book, "page": row.page, "error": row.error})
    for totals in books.values():
        whole.add(totals)
    documents = [part for part in store.parts("documents") if store.is_sound("documents", part)]
    return {
        "format_version": store.manifest().get("format_version"),
        **whole.figures(),
        "documents": sum(pq.read_metadata(store.file("documents", part)).num_rows for part in documents),
        "models": list(filter(None, models)),
        "damaged_files": [
            *(f"{table}/{name}.parquet" for name in sections(store) for table in damaged_tables(store, name)),
            *damaged_corpus_files(store),
        ],
        "books": [{"book": book} | totals.figures() for book, totals in books.items()],
        "failures": failures,
        "corrections_set_aside": set_aside(store, rescanned),
        "books_lost": lost_books(store),
    }


def set_aside(store: Store, rows: Sequence[PageRow]) -> list[dict[str, str]]:
    """The corrections of these pages that were made on another scan, and have no place on the present one."""
    edits = Log(store.path).by_page() if rows else {}
    return [
        {"book": row.book, "page": row.page, "id": entry, "text": "".join(char for char, _ in edit.glyphs)}
        for row in rows
        for entry, edit in edits.get(row.id, ())
        if on_present_scan(entry, edit, ScanHistory.of(row)) is None
    ]


def lost_books(store: Store) -> list[str]:
    """Those that lost pages with a page table which could not be mended, and have not been digitized since."""
    return store.manifest().get(LOST) or []


def page_report(store: Store) -> list[dict[str, Any]]:
    """Every page with its expected accuracy and flags, worst first."""
    report = []
    for row in all_pages(store, [*_JUDGED, "flags", "aside_accuracy"]):
        accuracy, flags = row.quality
        judged = {"expected_accuracy": accuracy, "flags": list(flags), "aside_accuracy": row.aside_accuracy}
        report.append({"book": row.book, "page": row.page, **judged, "characters": row.characters})
    return sorted(report, key=lambda page: page["expected_accuracy"])
