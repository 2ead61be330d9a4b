"""What an archive holds, from its page table alone."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from wenyuan.archive.rows import quality_of
from wenyuan.archive.schemas import PAGES
from wenyuan.archive.store import FORMAT_VERSION, Store
from wenyuan.errors import ArchiveError

_JUDGED = ("book", "page", "status", "characters", "confidence", "expected_accuracy")


class Catalogue(NamedTuple):
    pages: pa.Table
    # For each section with a file that is missing or cut short, the tables concerned.
    damaged: dict[str, list[str]]


def read_catalogue(store: Store, columns: Sequence[str]) -> Catalogue:
    """These columns of every page whose section can be listed. Glyph and feature files are checked by their footers."""
    columns = list(dict.fromkeys([*columns, "section", "glyphs"]))
    tables, damaged = [PAGES.empty_table().select(columns)], {}
    for section in sorted({*store.parts("pages"), *store.parts("glyphs"), *store.parts("features")}):
        try:
            tables.append(store.read("pages", section, columns))
        except ArchiveError:
            damaged[section] = ["pages"]
            continue
        expected = pc.sum(tables[-1]["glyphs"]).as_py() or 0
        if broken := [table for table in ("glyphs", "features") if store.rows(table, section) != expected]:
            damaged[section] = broken
    return Catalogue(pa.concat_tables(tables).combine_chunks(), damaged)


def summarize(pages: pa.Table) -> list[dict[str, Any]]:
    """The totals of each book."""
    pages = pages.append_column("failed", pc.equal(pages["status"], "failed"))
    pages = pages.append_column("sure", pc.multiply(pages["characters"], pages["confidence"]))
    accuracy = pc.coalesce(pages["expected_accuracy"], pages["confidence"].cast(pa.float64()))
    pages = pages.append_column("right", pc.multiply(pages["characters"], accuracy))
    sums = [("page", "count"), *((name, "sum") for name in ("failed", "characters", "sure", "right"))]
    return [
        {
            "book": row["book"],
            "pages_done": row["page_count"] - row["failed_sum"],
            "pages_failed": row["failed_sum"],
            "characters": row["characters_sum"] or 0,
            "confidence": round(row["sure_sum"] / row["characters_sum"], 4) if row["characters_sum"] else None,
            "expected_accuracy": round(row["right_sum"] / row["characters_sum"], 4) if row["characters_sum"] else None,
        }
        for row in pages.group_by("book", use_threads=False).aggregate(sums).to_pylist()
    ]


def status(store: Store) -> dict[str, Any]:
    """The figures that `wenyuan status` prints."""
    pages, damaged = read_catalogue(store, [*_JUDGED, "error", "model"])
    books = summarize(pages)
    sums = {name: sum(book[name] for book in books) for name in ("pages_done", "pages_failed", "characters")}

    def mean(name: str) -> float | None:
        total = sum(book["characters"] * (book[name] or 0) for book in books)
        return round(total / sums["characters"], 4) if sums["characters"] else None

    return {
        "format_version": FORMAT_VERSION,
        **sums,
        "confidence": mean("confidence"),
        "expected_accuracy": mean("expected_accuracy"),
        "documents": sum(store.rows("documents", part) or 0 for part in store.parts("documents")),
        "models": pc.unique(pages["model"]).drop_null().to_pylist(),
        "damaged_files": [f"{table}/{section}.parquet" for section, tables in damaged.items() for table in tables],
        "books": books,
        "failures": pages.filter(pc.equal(pages["status"], "failed")).select(["book", "page", "error"]).to_pylist(),
    }


def page_report(store: Store) -> list[dict[str, Any]]:
    """Every page with its expected accuracy and flags, worst first."""
    report = []
    for row in read_catalogue(store, [*_JUDGED, "flags", "aside_accuracy"]).pages.to_pylist():
        accuracy, flags = quality_of(row)
        judged = {"expected_accuracy": accuracy, "flags": list(flags), "aside_accuracy": row["aside_accuracy"]}
        report.append({"book": row["book"], "page": row["page"], **judged, "characters": row["characters"]})
    return sorted(report, key=lambda page: page["expected_accuracy"])
