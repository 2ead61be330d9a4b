"""Copying what the model read from a section of the archive into the index."""

import json
import sqlite3
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wenyuan.archive import rows
from wenyuan.archive.catalogue import read_pages
from wenyuan.archive.page_row import PageRow
from wenyuan.archive.store import Store
from wenyuan.edition.sheets import aspect_of
from wenyuan.glyphs.neural import unit
from wenyuan.records.page import BLOCK_KINDS, KIND_OF_REGION, REGIONS
from wenyuan.search import codes
from wenyuan.search.attributes import points_of
from wenyuan.search.pages import BETWEEN_CANDIDATES, BETWEEN_GLYPHS, GLYPH, PageSummary, Text

# The mean of a character stands for the glyphs that have at least this cosine with it.
_TYPICAL = 0.75
_COLUMNS = (
    "book",
    "page",
    "order",
    "line",
    "region",
    "kind",
    "half",
    "gap",
    "char",
    "confidence",
    "candidates",
    *rows.SIDES,
)


def index_section(database: sqlite3.Connection, store: Store, section: str) -> list[int]:
    """Returns the ids of the pages that were read. A page that was there before keeps its id."""
    pages = {row.key: row for row in read_pages(store, section)}
    tables = dict(rows.by_page(store.read("glyphs", section, _COLUMNS)))
    features = dict(rows.by_page(store.read("features", section, ["book", "page", "order", "embedding"])))
    remove_section(database, section, kept={row.id for row in pages.values()})
    ids = {key: _list_page(database, row) for key, row in pages.items()}
    texts = {key: _text(tables.get(key)) for key, row in pages.items() if row.status == "done"}
    hands = defaultdict(list)
    for key in tables:
        hands[key[0], pages[key].embedding_id or ""].append(key)
    for (book, embedding_id), keys in hands.items():
        directions = unit(np.concatenate([rows.matrix(features[key]["embedding"]) for key in keys]).astype(np.float32))
        owners = np.concatenate([_owners(ids[key], texts[key]) for key in keys])
        ends = np.cumsum([len(tables[key]) for key in keys])
        characters, means = _mean_shapes(directions, owners["point"])
        likeness = np.einsum("nd,nd->n", directions, means[np.searchsorted(characters, owners["point"])])
        for key, own in zip(keys, np.split(likeness, ends[:-1]), strict=True):
            texts[key].glyphs["oddness"] = (255 * (1 - own).clip(0, 1)).astype(np.uint8)
        encoded = codes.encode(directions)
        hand = (section, book, embedding_id)
        stored = database.execute(
            "INSERT INTO shapes VALUES (?, ?, ?, ?, ?)", (*hand, owners.tobytes(), encoded.tobytes())
        )
        is_odd = likeness < _TYPICAL
        typical = np.r_[characters, owners["point"][is_odd]], np.r_[codes.encode(means), encoded[is_odd]]
        row_of_typical = stored.lastrowid, *hand, *(each.tobytes() for each in typical)
        database.execute("INSERT INTO typical_shapes VALUES (?, ?, ?, ?, ?, ?)", row_of_typical)
    for key, row in pages.items():
        chars, glyphs, _ = texts.get(key, _text(None)).encode()
        listed = pc.binary_join(tables[key]["candidates"], BETWEEN_CANDIDATES).to_pylist() if key in tables else []
        candidates = BETWEEN_GLYPHS.join(listed)
        reading = ids[key], json.dumps(PageSummary.of(row)), chars, candidates, glyphs
        database.execute("INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?, ?)", reading)
    return list(ids.values())


def remove_section(database: sqlite3.Connection, section: str, kept: set[str]) -> None:
    database.execute("DELETE FROM shapes WHERE section = ?", (section,))
    database.execute("DELETE FROM typical_shapes WHERE section = ?", (section,))
    listed = database.execute("SELECT id, book, lasting_id FROM pages WHERE section = ?", (section,)).fetchall()
    for page, book, lasting_id in listed:
        database.execute("UPDATE books SET arranged = NULL WHERE name = ?", (book,))
        if lasting_id not in kept:
            database.execute("DELETE FROM pages WHERE id = ?", (page,))
            for table in ("readings", "corrected", "attributes", "answers"):
                database.execute(f"DELETE FROM {table} WHERE page = ?", (page,))


def _list_page(database: sqlite3.Connection, row: PageRow) -> int:
    book = """
        INSERT INTO books (name, origin) VALUES (?, ?)
        ON CONFLICT (name) DO UPDATE SET arranged = NULL, origin = excluded.origin
    """
    database.execute(book, (row.book, row.origin))
    page = """
        INSERT INTO pages (lasting_id, book, name, section, failed, aspect) VALUES (?, ?, ?, ?, ?, ?)
        ON CONFLICT (lasting_id) DO UPDATE SET (book, name, section, failed, aspect) = (
            excluded.book, excluded.name, excluded.section, excluded.failed, excluded.aspect
        )
    """
    aspect = aspect_of(row.width or 0, row.height or 0, row.direction != "horizontal", row.skew or 0)
    database.execute(page, (row.id, *row.key, row.section, row.status != "done", aspect))
    return database.execute("SELECT id FROM pages WHERE lasting_id = ?", (row.id,)).fetchone()[0]


def _text(table: pa.Table | None) -> Text:
    if table is None:
        return Text([], np.zeros(0, GLYPH), {})
    glyphs = np.zeros(len(table), GLYPH)
    glyphs["box"] = rows.boxes(table)
    glyphs["region"] = pc.index_in(table["region"], pa.array(REGIONS)).to_numpy()
    kinds = pc.coalesce(table["kind"], pa.array([KIND_OF_REGION[each] for each in REGIONS]).take(glyphs["region"]))
    glyphs["kind"] = pc.index_in(kinds, pa.array(BLOCK_KINDS)).to_numpy()
    glyphs["half"] = pc.index_in(table["half"], pa.array(["", "right", "left"])).fill_null(0).to_numpy()
    glyphs["source"] = np.arange(len(table))
    for name in ("line", "gap", "confidence"):
        glyphs[name] = table[name].fill_null(0).to_numpy()
    return Text(table["char"].to_pylist(), glyphs, {})


def _owners(page: int, text: Text) -> np.ndarray:
    owners = np.zeros(len(text.chars), codes.OWNER)
    owners["page"] = page
    owners["source"] = text.glyphs["source"]
    owners["point"] = points_of(text.chars)
    return owners


def _mean_shapes(directions: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The characters [C] in order, and the mean direction [C, D] of the glyphs that were read as each."""
    order = np.argsort(points, kind="stable")
    characters, firsts = np.unique(points[order], return_index=True)
    return characters, unit(np.add.reduceat(directions[order], firsts))
