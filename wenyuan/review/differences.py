"""The differences from an e-text that `wenyuan collate` stored, and that nobody has yet accepted or refused."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wenyuan.archive.book_files import read_book_file
from wenyuan.archive.placing import SAME_GLYPH, overlap
from wenyuan.edition.collation import Finding
from wenyuan.records.errors import InputError
from wenyuan.records.han import UNENCODED
from wenyuan.records.page import Box
from wenyuan.search import journal
from wenyuan.search.hits import Answer, glyph_answer, seen
from wenyuan.search.index import Index
from wenyuan.search.pages import IndexedPage

# The kind of a difference whose glyphs a later reading has cut or read otherwise.
OUTDATED = "outdated"


class OpenDifference(NamedTuple):
    finding: Finding
    page_id: int
    places: list[int]  # none, if it is outdated
    key: str  # by which it is dismissed

    @property
    def kind(self) -> str:
        return self.finding.kind if self.places else OUTDATED


def open_differences(index: Index, book: str | None) -> Iterator[OpenDifference]:
    page_named = lru_cache(maxsize=2)(index.page_named)
    dismissed = {entry.details["key"] for entry in journal.acts(index.database, "dismiss")}
    for name in index.chosen(book):
        for fields in read_book_file(index.store.path, name, "collation").get("findings", ()):
            finding = Finding(**fields)
            try:
                page = page_named(name, finding.page)
            except InputError:
                continue
            told = f"{page.lasting_id} {finding.before[-2:]} {finding.scan} {finding.transcript} {finding.boxes[0]}"
            key = hashlib.sha256(told.encode()).hexdigest()[:16]
            if key not in dismissed and (places := _open_places(page, finding)) is not None:
                yield OpenDifference(finding, page.id, places, key)


def answer_of(index: Index, difference: OpenDifference) -> Answer:
    """Its first glyph, with the corrections that would `accept` the e-text's reading and `refuse` it, if any would."""
    finding, page_id, places, key = difference
    page = index.page(page_id)
    told = {name: getattr(finding, name) for name in ("kind", "scan", "transcript", "verdict", "comes_first")}
    answer = glyph_answer(page, places[0]) | told | {"key": key, "boxes": page.text.glyphs["box"][places].tolist()}
    answer["after"] = glyph_answer(page, places[-1])["after"]
    boxes = answer["boxes"]
    on_page = {"book": page.book, "name": page.name}
    if finding.kind == "not aligned" or UNENCODED in finding.transcript:
        return answer | {"accept": None, "refuse": None}
    if not finding.scan:
        side = "before" if finding.comes_first else "after"
        inserted = [(char, boxes[0]) for char in finding.transcript]
        accept = on_page | {"replaces": [], "seen": [], "glyphs": inserted, "state": page.state, side: boxes[0]}
        return answer | {"accept": accept, "refuse": None}
    own = on_page | {"replaces": boxes, "seen": [seen(page, place) for place in places]}
    as_read = [(page.text.chars[place], box) for place, box in zip(places, boxes, strict=True)]
    as_transcribed = list(zip(finding.transcript, boxes, strict=False))
    return answer | {"accept": own | {"glyphs": as_transcribed}, "refuse": own | {"glyphs": as_read}}


def _open_places(page: IndexedPage, finding: Finding) -> list[int] | None:
    """Where its glyphs now are: nowhere, if it is outdated. None if a proofreader has settled it."""
    chars, glyphs, _ = page.text
    places = [_place(page, Box(*box)) for box in finding.boxes]
    found = [place for place in places if place is not None]
    if len(found) < len(places):
        was_read = all((page.as_read.glyphs["box"] == box).all(1).any() for box in finding.boxes)
        return None if was_read else []
    if not finding.scan:
        beside = int(np.clip(found[0] + (-1 if finding.comes_first else 1), 0, len(chars) - 1))
        return None if beside != found[0] and glyphs["source"][beside] < 0 else found
    text = "".join(chars[place][0] for place in found)
    checked = glyphs["checked"][found]
    if checked.all() or text == finding.transcript:
        return None
    return found if text == finding.scan or checked.any() else []


def _place(page: IndexedPage, box: Box) -> int | None:
    if (place := page.place_of(box)) is not None:
        return place
    likeness = overlap(page.text.slots(), box, np.maximum)
    return int(likeness.argmax()) if (likeness > SAME_GLYPH).any() else None
