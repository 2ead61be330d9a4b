"""An archive's glyphs in memory, with corrections applied: about 250 bytes each."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wenyuan.archive import corrections, rows
from wenyuan.archive.reader import Archive
from wenyuan.compiled import compiled
from wenyuan.reading.draft import REGIONS
from wenyuan.records import quarter_turns
from wenyuan.scans.scan import Scan

GLYPH = np.dtype(
    [
        ("page", "i4"),
        ("line", "i2"),
        ("region", "i1"),
        ("half", "i1"),  # 0, or 1 and 2 for the right and left halves of a note
        ("char", "i4"),  # into Index.characters
        ("confidence", "f4"),
        ("checked", "?"),
        ("box", "i4", 4),
        ("row", "i4"),  # into the stored glyphs, or -1 for one that a correction cut
        ("model_char", "i4"),  # as it was before any correction
        ("model_confidence", "f4"),
        ("beside_unread", "?"),  # the nearest glyph to some ink that was not read
    ]
)
_GLYPH_COLUMNS = ("book", "page", "order", "line", "region", "half", "char", "confidence", "candidates", *rows.SIDES)


class PageEntry(NamedTuple):
    book: str
    name: str
    scan: Scan
    width: int
    height: int
    vertical: bool
    unread: list[list[int]]
    embedding_id: str
    turns: int  # quarter turns anticlockwise that put the scan upright


class Index:
    def __init__(self, archive: Archive, books: Sequence[str] | None = None) -> None:
        self.archive, self.log = archive, corrections.Log(archive.store.path)
        self.characters: list[str] = []
        self._codes: dict[str, int] = {}
        keys = [(book, name) for book in books or archive.books for name in archive.page_names(book)]
        self._numbers = {key: number for number, key in enumerate(keys)}
        self._sections = sorted({archive.section_of(*key) for key in keys})
        self._stored = [np.empty(0, GLYPH)] * len(keys)
        entries, candidates, first = dict[rows.Key, PageEntry](), [], 0
        for section in self._sections:
            entries |= {rows.key_of(row): _entry(row) for row in archive.store.read("pages", section).to_pylist()}
            table = archive.store.read("glyphs", section, _GLYPH_COLUMNS)
            self._load(table, first)
            candidates += table["candidates"].chunks
            first += len(table)
        self.pages = [entries[key] for key in keys]
        for glyphs, page in zip(self._stored, self.pages, strict=True):
            if page.unread and len(glyphs):
                glyphs["beside_unread"][_nearest(glyphs["box"], np.array(page.unread))] = True
        self._candidates = pa.chunked_array(candidates, pa.list_(pa.string()))
        self._current = list(self._stored)
        self._join()
        self._refresh(self._numbers.keys() & self.log.by_page().keys())

    def code(self, character: str, add: bool = False) -> int:
        if add and character not in self._codes:
            self._codes[character] = len(self.characters)
            self.characters.append(character)
        return self._codes.get(character, -1)

    def candidates(self, row: int) -> list[str]:
        return self._candidates[row].as_py() if row >= 0 else []

    def correct(self, edits: Sequence[corrections.Edit]) -> None:
        """Log the edits as one step. They are on disk when this returns."""
        self.log.add(edits)
        self._refresh((edit.book, edit.page) for edit in edits)

    def undo(self) -> int:
        edits = self.log.undo()
        self._refresh(self._numbers.keys() & {(edit.book, edit.page) for edit in edits})
        return len(edits)

    @cached_property
    def embeddings(self) -> tuple[np.ndarray, np.ndarray]:
        """The stored glyphs' embeddings as int8 [rows, D], and the factor that gives each unit length."""
        parts = [rows.matrix(table["embedding"]) for table in self._features() if len(table)] or [
            np.zeros((0, 1), np.int8)
        ]
        width = max(part.shape[1] for part in parts)
        points = np.concatenate([np.pad(part, ((0, 0), (0, width - part.shape[1]))) for part in parts])
        return points, 1 / np.sqrt(
            np.maximum(1, np.einsum("nd,nd->n", points, points, dtype=np.int32)), dtype=np.float32
        )

    def likeness(self, target: np.ndarray, stored_rows: np.ndarray) -> np.ndarray:
        """The cosine between an embedding and each of these stored glyphs; -1 for a glyph that has none."""
        points, factors = self.embeddings
        target = np.pad(target, (0, points.shape[1] - len(target))) / max(1e-9, float(np.linalg.norm(target)))
        return _cosines(points, factors, np.ascontiguousarray(stored_rows), target.astype(np.float32))

    def _features(self) -> Iterable[pa.Table]:
        return (self.archive.store.read("features", section, ["embedding"]) for section in self._sections)

    def _load(self, table: pa.Table, first: int) -> None:
        glyphs, names = np.zeros(len(table), GLYPH), pc.unique(table["char"])
        codes = np.array([self.code(name, add=True) for name in names.to_pylist()], int)
        glyphs["char"] = codes[pc.index_in(table["char"], names).to_numpy()]
        glyphs["region"] = pc.index_in(table["region"], pa.array(REGIONS)).to_numpy()
        glyphs["half"] = pc.fill_null(pc.index_in(table["half"], pa.array(["", "right", "left"])), 0).to_numpy()
        glyphs["line"], glyphs["confidence"] = table["line"].to_numpy(), table["confidence"].to_numpy()
        glyphs["model_char"], glyphs["model_confidence"] = glyphs["char"], glyphs["confidence"]
        glyphs["box"], glyphs["row"] = rows.boxes(table), first + np.arange(len(table))
        for key, part in rows.by_page(table):
            own, glyphs = glyphs[: len(part)], glyphs[len(part) :]
            if key in self._numbers:
                own["page"] = self._numbers[key]
                self._stored[self._numbers[key]] = own

    def _refresh(self, keys: Iterable[rows.Key]) -> None:
        keys = set(keys)
        edits, resized = self.log.by_page(keys), False
        for key in keys:
            number = self._numbers[key]
            stored = self._stored[number]
            slots = corrections.apply(
                stored["box"], edits.get(key, ()), self.pages[number].vertical, self.pages[number].turns
            )
            glyphs = np.concatenate([stored, np.zeros(1, GLYPH)])[[slot.source for slot in slots]]
            for glyph, slot in ((glyphs[place], slot) for place, slot in enumerate(slots) if slot.char):
                glyph["row"] = glyph["row"] if slot.source >= 0 and slot.box == tuple(glyph["box"]) else -1
                glyph["page"], glyph["char"], glyph["box"] = number, self.code(str(slot.char), add=True), slot.box
                glyph["confidence"], glyph["checked"] = 1, True
            resized |= len(glyphs) != len(self._current[number])
            self._current[number] = glyphs
            if not resized:
                self.glyphs[self.starts[number] : self.starts[number + 1]] = glyphs
        if resized:
            self._join()

    def _join(self) -> None:
        # As bytes, because NumPy joins thousands of structured arrays slowly.
        self.glyphs = np.frombuffer(bytearray().join(page.view(np.uint8).data for page in self._current), GLYPH)
        self.starts = np.cumsum([0, *map(len, self._current)])


def _entry(row: rows.Row) -> PageEntry:
    size, vertical = (row["width"], row["height"]), row["direction"] == "vertical"
    found = row["unread"], row["embedding_id"], quarter_turns(row["skew"] or 0)
    return PageEntry(row["book"], row["page"], rows.scan_of(row), *size, vertical, *found)


def _nearest(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each of the other boxes, the box whose centre is nearest."""
    offsets = boxes - others[:, None]
    return np.abs(offsets[..., :2] + offsets[..., 2:]).sum(2).argmin(1)


@compiled
def _cosines(points: np.ndarray, factors: np.ndarray, chosen: np.ndarray, target: np.ndarray) -> np.ndarray:
    cosines = np.full(len(chosen), -1, np.float32)
    for index, row in enumerate(chosen):
        if row >= 0:
            total = np.float32(0)
            for dimension in range(len(target)):
                total += np.float32(points[row, dimension]) * target[dimension]
            cosines[index] = total * factors[row]
    return cosines
