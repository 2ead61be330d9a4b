"""The answers of the proofreading app, as plain data."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from wenyuan.archive.corrections import Edit
from wenyuan.archive.planning import choose_model
from wenyuan.errors import InputError
from wenyuan.models import load_model
from wenyuan.reading.draft import REGIONS
from wenyuan.review import queries
from wenyuan.review.index import Index
from wenyuan.scans.images import load_scan

DOUBTFUL = 0.9
_BATCH, _CONTEXT, _LONGEST_READING, _LONGEST_SIDE = 120, 8, 16, 2400
Answer = dict[str, Any]


class Views:
    def __init__(self, index: Index) -> None:
        self.index = index
        self._scan = lru_cache(maxsize=32)(self._load_scan)

    def glyph(self, place: int) -> Answer:
        index, glyph = self.index, self.index.glyphs[place]
        entry, start = index.pages[glyph["page"]], index.starts[glyph["page"]]
        return {
            **{name: glyph[name].tolist() for name in ("page", "line", "half", "confidence", "checked", "box")},
            "char": index.characters[glyph["char"]],
            "region": REGIONS[glyph["region"]],
            "candidates": index.candidates(int(glyph["row"])),
            "where": f"{entry.book} {entry.name}",
            "before": self._text(range(max(start, place - _CONTEXT), place)),
            "after": self._text(range(place + 1, min(index.starts[glyph["page"] + 1], place + 1 + _CONTEXT))),
        }

    def _text(self, places: Iterable[int]) -> str:
        return "".join(self.index.characters[code] for code in self.index.glyphs["char"][list(places)].tolist())

    def _glyphs(self, places: np.ndarray, total: int | None = None) -> Answer:
        return {
            "glyphs": [self.glyph(place) for place in places.tolist()],
            "total": len(places) if total is None else total,
        }

    def progress(self) -> Answer:
        glyphs = self.index.glyphs
        doubts = int(((glyphs["confidence"] < DOUBTFUL) & (glyphs["region"] == 0)).sum())
        return {"glyphs": len(glyphs), "checked": int(glyphs["checked"].sum()), "doubtful": doubts}

    def contents(self) -> Answer:
        return {
            "name": self.index.archive.store.path.name,
            "pages": [[page.book, page.name] for page in self.index.pages],
        }

    def characters(self) -> Answer:
        """Every character, those with most to doubt first."""
        glyphs, size = self.index.glyphs, len(self.index.characters)
        counts, doubts = (
            np.bincount(glyphs["char"], weights, size) for weights in (None, glyphs["confidence"] < DOUBTFUL)
        )
        order = [code for code in np.lexsort((-counts, -doubts)).tolist() if counts[code]]
        return {"characters": [[self.index.characters[code], int(counts[code]), int(doubts[code])] for code in order]}

    def character(self, char: str, offset: str = "0") -> Answer:
        places = queries.read_as(self.index, char)
        return self._glyphs(places[int(offset) :][:_BATCH], len(places))

    def doubts(self) -> Answer:
        return self._glyphs(queries.doubtful(self.index, _BATCH))

    def page(self, page: str) -> Answer:
        number = self._page_number(page)
        entry = self.index.pages[number]
        geometry = {name: getattr(entry, name) for name in ("width", "height", "unread")}
        # The page is shown as it was scanned, where a quarter turn lays its columns down.
        geometry["vertical"] = entry.vertical != entry.turns % 2
        return geometry | self._glyphs(np.arange(*self.index.starts[number : number + 2]))

    def search(self, query: str, most: int = _BATCH) -> Answer:
        matches, total = queries.find_phrase(self.index, query, int(most))
        found = [
            self.glyph(places[0])
            | {"match": self._text(places), "after": self.glyph(places[-1])["after"], "boxes": self._boxes(places)}
            for places in matches
        ]
        return {"glyphs": found, "total": total}

    def _boxes(self, places: np.ndarray) -> list[list[int]]:
        glyphs = self.index.glyphs[places]
        return glyphs["box"][glyphs["page"] == glyphs["page"][0]].tolist()

    def similar(self, page: str, box: str, other_than: str | None = None) -> Answer:
        number = self._page_number(page)
        start, end = self.index.starts[number : number + 2]
        matching = np.flatnonzero((self.index.glyphs["box"][start:end] == self._box(number, box.split(","))).all(1))
        if len(matching) == 0:
            raise InputError("no glyph has that box")
        return self._glyphs(
            queries.like_glyph(self.index, start + matching[0], 24 if other_than else _BATCH, other_than)
        )

    def like_image(self, pixels: np.ndarray, most: int = _BATCH) -> Answer:
        model = load_model(choose_model(self.index.archive.store, None, exact=True))
        return self._glyphs(queries.like_image(self.index, pixels, model, most))

    def correct(self, edits: Sequence[Mapping[str, Any]]) -> Answer:
        checked = []
        for edit in edits:
            number = self._page_number(edit["page"])
            glyphs = [(_reading(char), self._box(number, box)) for char, box in edit["glyphs"]]
            replaces = [self._box(number, box) for box in edit["replaces"]]
            checked.append(Edit(*self.index.pages[number][:2], replaces, glyphs))
        if checked:
            self.index.correct(checked)
        return self.progress()

    def undo(self) -> Answer:
        return {"undone": self.index.undo()} | self.progress()

    def picture(self, page: str, box: str | None = None) -> bytes:
        """A page or a part of it, as JPEG. Pages are named by number, so no other file can be asked for."""
        number = self._page_number(page)
        pixels, entry = self._scan(number), self.index.pages[number]
        if box:
            left, top, right, bottom = (int(side) * pixels.shape[1] // entry.width for side in box.split(","))
            pixels = pixels[max(0, top) : max(1, bottom, top + 1), max(0, left) : max(1, right, left + 1)]
            pixels = np.rot90(pixels, entry.turns)
        if pixels.size == 0:
            raise InputError("the box lies outside the page")
        return cv2.imencode(".jpg", pixels if pixels.ndim == 2 else pixels[..., ::-1])[1].tobytes()

    def _load_scan(self, number: int) -> np.ndarray:
        pixels = load_scan(self.index.pages[number].scan)
        scale = _LONGEST_SIDE / max(pixels.shape)
        return pixels if scale >= 1 else cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

    def _page_number(self, page: Any) -> int:
        if not 0 <= int(page) < len(self.index.pages):
            raise InputError("there is no such page")
        return int(page)

    def _box(self, number: int, sides: Sequence[Any]) -> list[int]:
        left, top, right, bottom = box = [int(side) for side in sides]
        if not (
            0 <= left < right <= self.index.pages[number].width and 0 <= top < bottom <= self.index.pages[number].height
        ):
            raise InputError("the box is empty, or lies outside the page")
        return box


def _reading(char: Any) -> str:
    if (
        not isinstance(char, str)
        or not 0 < len(char) <= _LONGEST_READING
        or any(c.isspace() or c < " " or "\ud800" <= c <= "\udfff" for c in char)
    ):
        raise InputError(f"a reading is one character, or a description of up to {_LONGEST_READING} with no spaces")
    return char
