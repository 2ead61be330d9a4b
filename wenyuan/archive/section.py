"""A section: up to a hundred pages, which share one file in each table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import pyarrow as pa

from wenyuan.archive.page_row import Key, PageRow, page_rows, page_table
from wenyuan.archive.rows import by_page, named
from wenyuan.archive.schemas import TABLES
from wenyuan.archive.store import SPARE, Store
from wenyuan.archive.tables import decode_table, encode_table

BOTH = ("glyphs", "features")


@dataclass
class Section:
    name: str
    pages: dict[Key, PageRow] = field(default_factory=dict)
    glyphs: dict[Key, pa.Table] = field(default_factory=dict)
    features: dict[Key, pa.Table] = field(default_factory=dict)

    @classmethod
    def load(cls, store: Store, name: str, within: str = "", tables: Iterable[str] = BOTH) -> Self:
        """Read the section's pages and these other tables, from the folder `within` of the archive."""
        if not store.file(f"{within}pages", name).exists():
            return cls(name)
        return cls._of(name, {table: store.read(within + table, name) for table in ("pages", *tables)}, store.path)

    @classmethod
    def decode(cls, name: str, files: Mapping[str, bytes]) -> Self:
        """From the content of each table's file."""
        return cls._of(name, {table: decode_table(content, table) for table, content in files.items()}, None)

    @classmethod
    def _of(cls, name: str, tables: Mapping[str, pa.Table], archive: Path | None) -> Self:
        pages = page_rows(tables["pages"], archive) if "pages" in tables else []
        glyphs, features = (dict(by_page(tables[table])) if table in tables else {} for table in BOTH)
        return cls(name, {row.key: row for row in pages}, glyphs, features)

    def encode(self, tables: Iterable[str] = BOTH, within: str = "") -> dict[str, bytes]:
        """The files of its pages and of these other tables, by their paths within the archive."""
        order = self.in_order()
        whole = {"pages": page_table(self.pages[key] for key in order)}
        for table in tables:
            held = self.glyphs if table == "glyphs" else self.features
            parts = [held[key].cast(TABLES[table]) for key in order if key in held]
            whole[table] = pa.concat_tables([TABLES[table].empty_table(), *parts])
        files = {f"{within}{table}/{self.name}.parquet": encode_table(rows) for table, rows in whole.items()}
        return files if within else files | {f"{SPARE}/{self.name}.parquet": files[f"pages/{self.name}.parquet"]}

    def copy(self) -> Self:
        return type(self)(self.name, dict(self.pages), dict(self.glyphs), dict(self.features))

    def in_order(self) -> list[Key]:
        """Books in the order of their arrival, and their pages in natural order."""
        books = {book: rank for rank, book in enumerate(dict.fromkeys(book for book, _ in self.pages))}
        return sorted(self.pages, key=lambda key: (books[key[0]], self.pages[key].scan.order))

    def by_id(self) -> dict[str, PageRow]:
        return {row.id: row for row in self.pages.values()}

    def put(self, row: PageRow, other: "Section", key: Key, tables: Iterable[str] = BOTH) -> None:
        """Set a page's row, and give it the rows that the page of this `key` has in these tables of another section."""
        self.pages[row.key] = row
        for table in tables:
            own, theirs = (self.glyphs, other.glyphs) if table == "glyphs" else (self.features, other.features)
            own.pop(row.key, None)
            if key in theirs:
                own[row.key] = theirs[key] if key == row.key else named(theirs[key], row.key)

    def drop(self, key: Key) -> None:
        for table in (self.pages, self.glyphs, self.features):
            table.pop(key, None)
