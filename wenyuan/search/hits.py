"""Glyphs and matches as plain data, with their context and citation."""

from collections.abc import Callable, Iterable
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


def page_glyphs(page: IndexedPage) -> list[Answer]:
    return [_glyph(page, place) for place in range(len(page.text.chars))]


def glyph_answer(page: IndexedPage, place: int) -> Answer:
    """With its page and its context."""
    chars, glyphs, _ = page.text
    # The context of a glyph of the body is the body, and that of any other its own line.
    is_beside = glyphs["line"] == glyphs["line"][place] if glyphs["region"][place] else glyphs["region"] == 0
    beside = np.flatnonzero(is_beside)
    own = int(np.searchsorted(beside, place))
    before = beside[max(0, own - _CONTEXT) : own].tolist()
    after = beside[own + 1 : own + 1 + _CONTEXT].tolist()
    context = {"before": page.text.punctuated(before), "after": page.text.punctuated(after)}
    # Where to find the picture of a character that a font may lack.
    rare = {chars[each]: glyphs["box"][each].tolist() for each in (*before, *after) if not _is_common(chars[each])}
    return cited(page) | _glyph(page, place) | context | {"rare": rare}


def _glyph(page: IndexedPage, place: int) -> Answer:
    box, line, region, _, half, _, confidence, _, checked, _ = page.text.glyphs[place].tolist()
    return {
        "char": page.text.chars[place],
        "box": box.tolist(),
        "line": line,
        "half": half,
        "region": REGIONS[region],
        "confidence": round(confidence, 4),
        "checked": checked,
        "seen": seen(page, place),
        "candidates": page.candidates(place),
    }


def _is_common(char: str) -> bool:
    return char < "\u3400" or "\u4e00" <= char <= "\u9fa5"


def seen(page: IndexedPage, place: int) -> str:
    """What an edit sends back to show that its author saw the glyph as it now is."""
    return f"{page.text.chars[place]} {int(page.text.glyphs['checked'][place])} {page.summary.scan_id[:8]}"


def glyph_answers(index: Index, places: Iterable[tuple[int, int]]) -> list[Answer]:
    page = lru_cache(index.page)
    return [glyph_answer(page(page_id), place) for page_id, place in places]


def hit_answers(index: Index, hits: Iterable[PageHit | DocumentHit]) -> list[Answer]:
    page = lru_cache(index.page)
    return [_hit_answer(page, hit) for hit in hits]


def _hit_answer(page_of: Callable[[int], IndexedPage], hit: PageHit | DocumentHit) -> Answer:
    """`boxes` are those on the match's first page; `parts` has those on each of its pages."""
    if isinstance(hit, DocumentHit):
        return hit._asdict() | {"document": hit.id, "where": hit.id, "punctuation": ""}
    pages = [(page_of(page), [place for _, place in own]) for page, own in groupby(hit.glyphs, lambda each: each[0])]
    parts = [
        cited(page)
        | {"boxes": page.text.glyphs["box"][places].tolist(), "chars": [page.text.chars[each] for each in places]}
        for page, places in pages
    ]
    first, first_places = pages[0]
    last, last_places = pages[-1]
    near = range(first_places[0] - _CONTEXT, last_places[-1] + _CONTEXT + 1) if first is last else None
    decided = (own for page, _ in pages for place, own in page.text.editing.items() if near is None or place in near)
    return glyph_answer(first, first_places[0]) | {
        "match": "".join(page.text.punctuated(places) for page, places in pages),
        "punctuation": "checked" if any(own.mark or own.opening for own in decided) else "",
        "after": glyph_answer(last, last_places[-1])["after"],
        "boxes": parts[0]["boxes"],
        "parts": parts,
    }
