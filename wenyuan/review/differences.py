"""The differences from an e-text that `wenyuan collate` stored, and that nobody has yet accepted or refused."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from wenyuan.archive.book_files import read_book_file
from wenyuan.edition.collation import Finding
from wenyuan.records.errors import InputError
from wenyuan.records.page import Box
from wenyuan.search.hits import Answer, glyph_answer, seen
from wenyuan.search.index import Index
from wenyuan.search.pages import IndexedPage


def open_differences(index: Index, book: str | None) -> Iterator[Answer]:
    """Each as its first glyph, with the corrections that would `accept` and `refuse` the e-text's reading."""
    page_named = lru_cache(index.page_named)
    for name in index.chosen(book):
        for finding in (
            Finding(**each) for each in read_book_file(index.store.path, name, "collation").get("findings", ())
        ):
            try:
                page = page_named(name, finding.page)
            except InputError:
                continue
            places = [place for box in finding.boxes if (place := page.place_of(Box(*box))) is not None]
            if len(places) == len(finding.boxes) and _is_open(page, finding, places):
                told = {"kind": finding.kind, "scan": finding.scan, "transcript": finding.transcript}
                yield (
                    glyph_answer(page, places[0])
                    | told
                    | {"verdict": finding.verdict}
                    | _choices(page, finding, places)
                )


def _is_open(page: IndexedPage, finding: Finding, places: list[int]) -> bool:
    chars, glyphs = page.text
    if finding.scan:
        return "".join(chars[place][0] for place in places) == finding.scan and not glyphs["checked"][places].any()
    beside = int(np.clip(places[0] + (-1 if finding.comes_first else 1), 0, len(chars) - 1))
    return not glyphs["checked"][places[0]] and glyphs["source"][beside] >= 0


def _choices(page: IndexedPage, finding: Finding, places: list[int]) -> dict[str, Any]:
    boxes, on_page = finding.boxes, {"book": page.book, "name": page.name}
    own = on_page | {"replaces": boxes, "seen": [seen(page, place) for place in places]}
    refuse = own | {"glyphs": [(page.text.chars[place], box) for place, box in zip(places, boxes, strict=True)]}
    if finding.scan:
        return {"accept": own | {"glyphs": list(zip(finding.transcript, boxes, strict=False))}, "refuse": refuse}
    inserted = {"replaces": [], "glyphs": [(char, boxes[0]) for char in finding.transcript], "state": page.state}
    return {"accept": on_page | inserted | {"before" if finding.comes_first else "after": boxes[0]}, "refuse": refuse}
