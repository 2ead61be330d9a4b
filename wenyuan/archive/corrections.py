"""Corrections: an append-only log of what stands at which place on a scan.

An edit names boxes, never glyph numbers, so it still applies when the page has been cut differently.
"""

import json
import os
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock

from wenyuan.records import Box, Glyph, Line, Page, quarter_turns

LOG = "corrections.jsonl"


@dataclass(frozen=True)
class Edit:
    """The glyphs at `replaces` give way to `glyphs`: one for one to relabel, none to delete, and so on."""

    book: str
    page: str
    replaces: Sequence[Sequence[int]]
    glyphs: Sequence[tuple[str, Sequence[int]]]


class Slot(NamedTuple):
    """A glyph of a corrected page."""

    source: int  # the glyph that it is, or whose line and note it takes; -1 on a page that had none
    box: tuple[int, ...]
    char: str | None = None  # set by a correction


class Log:
    def __init__(self, archive: Path) -> None:
        self.path = archive / LOG
        self._standing: dict[str, dict[str, Any]] = {}
        self._read = 0

    def entries(self) -> list[dict[str, Any]]:
        """The entries that stand, oldest first. Only what was appended since the last call is read."""
        if self.path.exists():
            with self.path.open("rb") as stream:
                stream.seek(self._read)
                for line in stream:
                    # A line without its end may still be being written.
                    self._read += len(line) * line.endswith(b"\n")
                    self._take(line)
        return list(self._standing.values())

    def _take(self, line: bytes) -> None:
        try:
            entry = json.loads(line)
        except ValueError:
            return  # Cut short by a crash, so it was never acknowledged.
        if "undo" in entry:
            self._standing.pop(entry["undo"], None)
        else:
            self._standing[entry["id"]] = entry

    def by_page(self, pages: Container[tuple[str, str]] | None = None) -> dict[tuple[str, str], list[Edit]]:
        edits = defaultdict(list)
        for edit in (edit for entry in self.entries() for edit in entry["edits"]):
            if pages is None or (edit["book"], edit["page"]) in pages:
                edits[edit["book"], edit["page"]].append(Edit(**edit))
        return edits

    def add(self, edits: Sequence[Edit]) -> None:
        self._append({"id": os.urandom(8).hex(), "edits": [asdict(edit) for edit in edits]})

    def undo(self) -> list[Edit]:
        """Withdraw the last entry that stands, and return its edits."""
        for entry in self.entries()[-1:]:
            self._append({"undo": entry["id"]})
            return [Edit(**edit) for edit in entry["edits"]]
        return []

    def _append(self, entry: dict[str, Any]) -> None:
        line = json.dumps(entry | {"at": datetime.now(UTC).isoformat(timespec="seconds")}, ensure_ascii=False)
        with FileLock(self.path.with_name(".corrections.lock")), self.path.open("a+b") as log:
            log.seek(max(0, log.tell() - 1))
            log.write((b"" if log.read(1) in (b"", b"\n") else b"\n") + line.encode() + b"\n")
            log.flush()
            os.fsync(log.fileno())


def apply(boxes: np.ndarray, edits: Sequence[Edit], vertical: bool, turns: int = 0) -> list[Slot]:
    """The glyphs of a page, whose boxes [N, 4] are in reading order, after the edits. `turns` put it upright."""
    slots = [Slot(index, tuple(box)) for index, box in enumerate(boxes.tolist())]
    for edit in edits:
        current = np.array([slot.box for slot in slots], int).reshape(-1, 4)
        gone = np.zeros(len(slots), bool)
        for box in edit.replaces:
            same = (current == box).all(1)
            gone |= same if same.any() else _overlap(current, box, np.minimum) > 0.5
        for _, box in () if edit.replaces else edit.glyphs:
            gone |= _overlap(current, box, np.maximum) > 0.6
        if gone.any():
            place, source = int(gone.argmax()), slots[gone.argmax()].source
        elif edit.glyphs and slots:
            nearest, after = _neighbour(current, edit.glyphs[0][1], vertical, turns)
            place, source = nearest + after, slots[nearest].source
        else:
            place, source = 0, -1
        new = [Slot(source, tuple(box), char) for char, box in edit.glyphs]
        slots = (
            slots[:place]
            + new
            + [slot for slot, dropped in zip(slots[place:], gone[place:], strict=True) if not dropped]
        )
    return slots


def _overlap(boxes: np.ndarray, box: Sequence[int], which: np.ufunc) -> np.ndarray:
    """The area shared with `box`, as a share of the smaller or the larger of each pair."""
    shared = np.maximum(0, np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])).prod(1)
    return shared / np.maximum(1, which((boxes[:, 2:] - boxes[:, :2]).prod(1), (box[2] - box[0]) * (box[3] - box[1])))


def _neighbour(boxes: np.ndarray, box: Sequence[int], vertical: bool, turns: int) -> tuple[int, bool]:
    """The nearest glyph, counting a step to another line as far, and whether `box` comes after it."""
    offsets = np.add(box[:2], box[2:]) - boxes[:, :2] - boxes[:, 2:]
    for _ in range(turns):
        offsets = offsets[:, ::-1] * (1, -1)
    across, along = offsets.T if vertical else offsets.T[::-1]
    nearest = int((8 * np.abs(across) + np.abs(along)).argmin())
    return nearest, bool(along[nearest] > 0)


def corrected(page: Page, edits: Sequence[Edit]) -> Page:
    """The page after the edits. A corrected glyph has the confidence 1 and no other candidate."""
    if not edits:
        return page
    glyphs, lines = page.glyphs, [number for number, line in enumerate(page.lines) for _ in line.glyphs]
    boxes = np.array([glyph.box for glyph in glyphs]).reshape(-1, 4)
    slots = apply(boxes, edits, page.direction == "vertical", quarter_turns(page.skew))

    def glyph(slot: Slot) -> Glyph:
        if slot.char is None:
            return glyphs[slot.source]
        note = glyphs[slot.source].note if slot.source >= 0 else None
        in_place = slot.source >= 0 and slot.box[:2] == glyphs[slot.source].box[:2]
        gap = glyphs[slot.source].gap if in_place else 0
        return Glyph(slot.char, Box(*slot.box), 1.0, note, ((slot.char, 1.0),), corrected=True, gap=gap)

    grouped = groupby(slots, key=lambda slot: lines[slot.source] if slot.source >= 0 else -1)
    new = (
        Line(tuple(map(glyph, members)), page.lines[line].region if line >= 0 else "body") for line, members in grouped
    )
    added = np.array([slot.box for slot in slots if slot.char], int).reshape(-1, 4)
    unread = tuple(box for box in page.unread if not (_overlap(added, box, np.minimum) > 0.5).any())
    return replace(page, lines=tuple(new), unread=unread)
