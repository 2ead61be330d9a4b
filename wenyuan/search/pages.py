"""A page as the index holds it."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from wenyuan.archive.edits import Slot
from wenyuan.archive.page_row import EarlierScan, PageRow, relocated
from wenyuan.archive.placing import Flow
from wenyuan.archive.rescans import ScanHistory
from wenyuan.edition.sheets import Sheet
from wenyuan.records.drafts import NOTE_HALVES
from wenyuan.records.page import (
    BLOCK_KINDS,
    KIND_OF_REGION,
    REGION_OF_KIND,
    REGIONS,
    BlockKind,
    Box,
    Editing,
    quarter_turns,
)
from wenyuan.records.scan import Scan

GLYPH = np.dtype(
    [
        ("box", "i4", 4),
        ("line", "i2"),
        ("region", "i1"),  # into REGIONS
        ("kind", "i1"),  # into BLOCK_KINDS
        ("half", "i1"),  # into NOTE_HALVES
        ("gap", "i2"),
        ("confidence", "f4"),
        ("oddness", "u1"),  # how unlike it is to the others that were read as the same character
        ("checked", "?"),
        ("source", "i4"),  # the model's glyph that it is, or -1
    ]
)


# Between the characters of two glyphs, and between a glyph's candidates. A space may be a glyph.
BETWEEN_GLYPHS = "\n"
BETWEEN_CANDIDATES = "\t"


class PageSummary(NamedTuple):
    """What the index keeps of a page's row."""

    file: list  # the fields of its Scan
    scan_id: str
    width: int
    height: int
    vertical: bool
    turns: int  # quarter turns anticlockwise that put the scan upright
    unread: list[list[int]]
    embedding_id: str
    earlier_scans: list[EarlierScan]
    set_aside: list[str]
    expected_accuracy: float
    flags: tuple[str, ...]

    @classmethod
    def of(cls, row: PageRow) -> Self:
        return cls(
            [row.source, row.source_size, row.source_modified, row.member, row.frame],
            row.scan_id,
            row.width or 0,
            row.height or 0,
            row.direction != "horizontal",
            quarter_turns(row.skew or 0),
            row.unread or [],
            row.embedding_id or "",
            row.earlier_scans or [],
            row.set_aside or [],
            *row.quality,
        )

    def scan(self, archive: Path) -> Scan:
        return Scan(relocated(self.file[0], archive), *self.file[1:])

    @property
    def history(self) -> ScanHistory:
        return ScanHistory(self.scan_id, self.earlier_scans, self.set_aside, self.width, self.height)

    @property
    def flow(self) -> Flow:
        return Flow(self.vertical, self.turns)


class Text(NamedTuple):
    """A page's glyphs in reading order."""

    chars: list[str]
    glyphs: np.ndarray  # [N] of GLYPH
    editing: dict[int, Editing]  # of the glyphs that have any, by their places

    @classmethod
    def decode(cls, chars: str, glyphs: bytes, editing: str = "[]") -> Self:
        decided = {place: Editing(*fields) for place, fields in json.loads(editing)}
        return cls(chars.split(BETWEEN_GLYPHS) if chars else [], np.frombuffer(glyphs, GLYPH), decided)

    def with_slots(self, slots: Sequence[Slot]) -> Self:
        """The text that corrections have made of this one."""
        # A glyph that a proofreader cut has the source -1, and so takes the last row.
        glyphs = np.append(self.glyphs, np.zeros(1, GLYPH))[[slot.source for slot in slots]]
        for glyph, slot in zip(glyphs, slots, strict=True):
            for name in ("box", "line", "gap", "source", "confidence"):
                glyph[name] = getattr(slot, name)
            glyph["region"] = REGIONS.index(slot.region)
            glyph["half"] = NOTE_HALVES.index(slot.half)
            glyph["checked"] = bool(slot.entry)
            kind = slot.editing.kind or BLOCK_KINDS[glyph["kind"]]
            glyph["kind"] = BLOCK_KINDS.index(
                kind if REGION_OF_KIND[kind] == slot.region else KIND_OF_REGION[slot.region]
            )
        editing = {place: slot.editing for place, slot in enumerate(slots) if slot.editing != Editing()}
        return type(self)([slot.char for slot in slots], glyphs, editing)

    def encode(self) -> tuple[str, bytes, str]:
        return BETWEEN_GLYPHS.join(self.chars), self.glyphs.tobytes(), json.dumps(list(self.editing.items()))

    def kind_of(self, place: int) -> BlockKind:
        return BLOCK_KINDS[self.glyphs["kind"][place]]

    def punctuated(self, places: Iterable[int]) -> str:
        """Some glyphs with the marks that an editor has set."""
        decided = ((self.chars[place], self.editing.get(place, Editing())) for place in places)
        return "".join((own.opening or "") + char + (own.mark or "") for char, own in decided)

    def slots(self) -> list[Slot]:
        names = "box", "line", "region", "half", "gap", "checked", "source", "confidence"
        columns = (self.glyphs[name].tolist() for name in names)
        return [
            Slot(char, Box(*box), line, REGIONS[region], NOTE_HALVES[half], gap, "checked" * checked, *rest)
            for char, box, line, region, half, gap, checked, *rest in zip(self.chars, *columns, strict=True)
        ]


@dataclass
class IndexedPage:
    row: sqlite3.Row

    @classmethod
    def load(cls, database: sqlite3.Connection, page_id: int) -> Self | None:
        query = """
            SELECT pages.*, summary, candidates, readings.chars AS read_chars, readings.glyphs AS read_glyphs,
                corrected.chars AS own_chars, corrected.glyphs AS own_glyphs, editing
            FROM pages JOIN readings ON readings.page = id LEFT JOIN corrected ON corrected.page = id WHERE id = ?
        """
        row = database.execute(query, (page_id,)).fetchone()
        return cls(row) if row else None

    @property
    def id(self) -> int:
        return self.row["id"]

    @property
    def lasting_id(self) -> str:
        return self.row["lasting_id"]

    @property
    def book(self) -> str:
        return self.row["book"]

    @property
    def name(self) -> str:
        return self.row["name"]

    @property
    def label(self) -> str:
        return self.row["label"] or ""

    @cached_property
    def summary(self) -> PageSummary:
        return PageSummary(*json.loads(self.row["summary"]))

    @property
    def sheet(self) -> Sheet:
        return Sheet.from_fields(json.loads(self.row["sheet"]))

    @cached_property
    def as_read(self) -> Text:
        return Text.decode(self.row["read_chars"], self.row["read_glyphs"])

    @cached_property
    def text(self) -> Text:
        """With its corrections."""
        if self.row["own_glyphs"] is None:
            return self.as_read
        return Text.decode(self.row["own_chars"], self.row["own_glyphs"], self.row["editing"])

    @property
    def state(self) -> str:
        """Changes whenever the text, its boxes or the scan do."""
        chars, glyphs, _ = self.text.encode()
        return f"{zlib.crc32(f'{self.summary.scan_id}{chars}'.encode() + glyphs):08x}"

    @property
    def reading_state(self) -> str:
        """Changes only when the page is read otherwise."""
        return f"{zlib.crc32(self.row['read_chars'].encode()):08x}"

    @cached_property
    def _candidates(self) -> list[str]:
        return self.row["candidates"].split(BETWEEN_GLYPHS)

    def candidates(self, place: int) -> list[str]:
        source = self.text.glyphs["source"][place]
        return self._candidates[source].split(BETWEEN_CANDIDATES) if source >= 0 else []

    def place_of(self, box: Sequence[float]) -> int | None:
        places = np.flatnonzero((self.text.glyphs["box"] == box).all(1))
        return int(places[0]) if len(places) else None
