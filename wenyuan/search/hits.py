"""Glyphs and matches as plain data, with their context and citation."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np

from wenyuan.records.page import REGIONS
from wenyuan.search.index import Index
from wenyuan.search.pages import IndexedPage
from wenyuan.search.phrases import DocumentHit, PageHit

Answer = dict[str, Any]
_CONTEXT = 8


def cited(page: IndexedPage) -> Answer:
    where = f"{page.book} {page.label or page.name}"
    return {"book": page.book, "name": page.name, "label": page.label, "where": where}


def glyph_answer(page: IndexedPage, place: int) -> Answer:
    chars, glyphs = page.text
    box, line, region, half, _, confidence, _, checked, _ = glyphs[place].tolist()
    # The context of a glyph of the body is the body, and that of any other its own line.
    beside = np.flatnonzero(glyphs["line"] == line if region else glyphs["region"] == 0)
    own = int(np.searchsorted(beside, place))
    return {
        **cited(page),
        "char": chars[place],
        "box": box.tolist(),
        "line": line,
        "half": half,
        "region": REGIONS[region],
        "confidence": confidence,
        "checked": checked,
        "seen": seen(page, place),
        "candidates": page.candidates(place),
        "before": "".join(chars[each] for each in beside[max(0, own - _CONTEXT) : own].tolist()),
        "after": "".join(chars[each] for each in beside[own + 1 : own + 1 + _CONTEXT].tolist()),
    }


def seen(page: IndexedPage, place: int) -> str:
    """What an edit sends back to show that its author saw the glyph as it now is."""
    return f"{page.text.chars[place]} {int(page.text.glyphs['checked'][place])} {page.facts.scan_id[:8]}"


def glyph_answers(index: Index, places: Iterable[tuple[int, int]]) -> list[Answer]:
    page = lru_cache(index.page)
    return [glyph_answer(page(page_id), place) for page_id, place in places]


def hit_answer(index: Index, hit: PageHit | DocumentHit) -> Answer:
    """`boxes` are those on the match's first page; `parts` has those on each of its pages."""
    if isinstance(hit, DocumentHit):
        return hit._asdict() | {"document": hit.id, "where": hit.id}
    pages = [(index.page(page), [place for _, place in own]) for page, own in groupby(hit.glyphs, lambda each: each[0])]
    parts = [cited(page) | {"boxes": page.text.glyphs["box"][places].tolist()} for page, places in pages]
    (first, first_places), (last, last_places) = pages[0], pages[-1]
    return glyph_answer(first, first_places[0]) | {
        "match": "".join(page.text.chars[place] for page, places in pages for place in places),
        "after": glyph_answer(last, last_places[-1])["after"],
        "boxes": parts[0]["boxes"],
        "parts": parts,
    }
