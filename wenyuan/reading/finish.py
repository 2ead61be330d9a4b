"""From the drafts of a book to its pages of text."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from wenyuan.models import Model
from wenyuan.reading.adapt import Verdicts, read_together
from wenyuan.reading.draft import NOTE_HALVES, REGIONS, Draft, joined
from wenyuan.records import Box, Glyph, Line, Page

# A book is read together this many pages at a time, which bounds memory and makes the result independent of workers.
SECTION_PAGES = 100
_CANDIDATES = 5


def finish_pages(drafts: Sequence[Draft], model: Model) -> list[Page]:
    """Read up to SECTION_PAGES consecutive drafts of one book together."""
    counts = [len(draft.cuts.line) for draft in drafts]
    if not any(counts):
        return [_page(draft, ()) for draft in drafts]
    verdicts = read_together(joined([draft.cuts for draft in drafts]), model)
    characters, pages, start = np.array(model.recognizer.characters, object), [], 0
    for draft, count in zip(drafts, counts, strict=True):
        own = Verdicts(*(column[start : start + count] for column in verdicts))
        pages.append(_page(draft, _lines(draft, own, characters)))
        start += count
    return pages


def _page(draft: Draft, lines: tuple[Line, ...]) -> Page:
    unread = tuple(Box(*box) for box in draft.unread.tolist())
    return Page(draft.width, draft.height, draft.direction, draft.skew, lines, unread)


def _lines(draft: Draft, verdicts: Verdicts, characters: np.ndarray) -> tuple[Line, ...]:
    cuts, glyphs = draft.cuts, []
    columns = (
        characters[verdicts.classes[:, :_CANDIDATES]],
        verdicts.probabilities[:, :_CANDIDATES],
        verdicts.confidence,
    )
    for chars, chances, confidence, box, note in zip(
        *(each.tolist() for each in (*columns, cuts.box, cuts.note)), strict=True
    ):
        glyphs.append(
            Glyph(chars[0], Box(*box), confidence, NOTE_HALVES[note], tuple(zip(chars, chances, strict=True)))
        )
    places = zip(cuts.line.tolist(), cuts.region.tolist(), glyphs, strict=True)
    return tuple(
        Line(tuple(glyph for _, _, glyph in members), REGIONS[region])
        for (_, region), members in groupby(places, key=lambda place: place[:2])
    )
