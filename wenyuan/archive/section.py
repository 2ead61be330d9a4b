"""A section: up to a hundred pages, which share one file in each table."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import pyarrow as pa

from wenyuan.archive import rows
from wenyuan.archive.rows import Key, Row
from wenyuan.archive.schemas import FEATURES, GLYPHS, PAGES
from wenyuan.archive.store import Store, write_table


@dataclass
class Section:
    name: str
    pages: dict[Key, Row] = field(default_factory=dict)
    glyphs: dict[Key, pa.Table] = field(default_factory=dict)
    features: dict[Key, pa.Table] = field(default_factory=dict)

    @classmethod
    def load(cls, store: Store, name: str, within: str = "", tables: Iterable[str] = ("glyphs", "features")) -> Self:
        """Read the section's pages and these other tables, from the folder `within` of the archive."""
        section = cls(name)
        if store.file(f"{within}pages", name).exists():
            section.pages = {rows.key_of(row): row for row in store.read(f"{within}pages", name).to_pylist()}
            for table in tables:
                setattr(section, table, dict(rows.by_page(store.read(within + table, name))))
        return section

    def in_order(self) -> list[Key]:
        """Books in the order of their arrival, and their pages in natural order."""
        books = {book: rank for rank, book in enumerate(dict.fromkeys(book for book, _ in self.pages))}
        return sorted(self.pages, key=lambda key: (books[key[0]], rows.scan_of(self.pages[key]).order))

    def take(self, other: "Section", key: Key) -> None:
        """Make a page what it is in another section."""
        self.pages[key] = other.pages[key]
        for own, theirs in ((self.glyphs, other.glyphs), (self.features, other.features)):
            own.pop(key, None)
            if key in theirs:
                own[key] = theirs[key]

    def save(self, folder: Path, tables: Iterable[str] = ("glyphs", "features")) -> None:
        order = self.in_order()
        write_table(
            folder / "pages" / f"{self.name}.parquet", pa.Table.from_pylist([self.pages[key] for key in order], PAGES)
        )
        for table in tables:
            held, schema = (self.glyphs, GLYPHS) if table == "glyphs" else (self.features, FEATURES)
            parts = [held[key].cast(schema) for key in order if key in held]
            write_table(folder / table / f"{self.name}.parquet", pa.concat_tables([schema.empty_table(), *parts]))
