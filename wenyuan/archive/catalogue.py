"""What an archive holds, from its page table alone."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from wenyuan.archive.schemas import PAGES
from wenyuan.archive.store import FORMAT_VERSION, Store
from wenyuan.errors import ArchiveError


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
    sums = [("page", "count"), ("failed", "sum"), ("characters", "sum"), ("sure", "sum")]
    return [
        {
            "book": row["book"],
            "pages_done": row["page_count"] - row["failed_sum"],
            "pages_failed": row["failed_sum"],
            "characters": row["characters_sum"] or 0,
            "confidence": round(row["sure_sum"] / row["characters_sum"], 4) if row["characters_sum"] else None,
        }
        for row in pages.group_by("book", use_threads=False).aggregate(sums).to_pylist()
    ]


def status(store: Store) -> dict[str, Any]:
    """The figures that `wenyuan status` prints."""
    pages, damaged = read_catalogue(store, ["book", "page", "status", "error", "characters", "confidence", "model"])
    books = summarize(pages)
    sums = {name: sum(book[name] for book in books) for name in ("pages_done", "pages_failed", "characters")}
    sure = sum(book["characters"] * (book["confidence"] or 0) for book in books)
    return {
        "format_version": FORMAT_VERSION,
        **sums,
        "confidence": round(sure / sums["characters"], 4) if sums["characters"] else None,
        "documents": sum(store.rows("documents", part) or 0 for part in store.parts("documents")),
        "models": pc.unique(pages["model"]).drop_null().to_pylist(),
        "damaged_files": [f"{table}/{section}.parquet" for section, tables in damaged.items() for table in tables],
        "books": books,
        "failures": pages.filter(pc.equal(pages["status"], "failed")).select(["book", "page", "error"]).to_pylist(),
    }
