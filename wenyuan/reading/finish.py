"""From the drafts of a book to its pages of text."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from wenyuan.drafts import MARKS, NOTE_HALVES, REGIONS, Cuts, Draft, joined
from wenyuan.models import Model
from wenyuan.reading.adapt import Verdicts, read_together
from wenyuan.reading.quality import judge
from wenyuan.records import Box, Glyph, Line, Mark, Page

# A book is read together this many pages at a time, which bounds memory and makes the result independent of workers.
SECTION_PAGES = 100
_CANDIDATES = 5


def finish_pages(drafts: Sequence[Draft], model: Model) -> list[Page]:
    """Read up to SECTION_PAGES consecutive drafts of one book. Those that one network cut are read together."""
    pages = {number: _page(draft, (), "") for number, draft in enumerate(drafts) if len(draft.cuts.line) == 0}
    written = [number for number in range(len(drafts)) if number not in pages]
    for embedding_id in dict.fromkeys(drafts[number].embedding_id for number in written):
        numbers = [number for number in written if drafts[number].embedding_id == embedding_id]
        pages |= zip(numbers, _read([drafts[number] for number in numbers], model), strict=True)
    return [pages[number] for number in range(len(drafts))]


def _read(drafts: Sequence[Draft], model: Model) -> Iterator[Page]:
    cuts, embedding_id = joined([draft.cuts for draft in drafts]), drafts[0].embedding_id
    reader = model.member(embedding_id)
    # Embeddings serve only the network that made them. Any other reads the stored ink.
    verdicts = read_together(cuts, reader, from_ink=reader.recognizer.embedding_id() != embedding_id)
    characters, start = np.array(reader.recognizer.characters, object), 0
    for draft in drafts:
        own = Verdicts(*(column[start : start + len(draft.cuts.line)] for column in verdicts))
        yield _page(draft, _lines(draft.cuts, own, characters), reader.name)
        start += len(draft.cuts.line)


def _page(draft: Draft, lines: tuple[Line, ...], model_name: str) -> Page:
    unread = tuple(Box(*box) for box in draft.unread.tolist())
    marks = tuple(Mark(MARKS[kind], Box(*box)) for *box, kind in draft.marks.tolist())
    quality = judge(draft, np.array([glyph.confidence for line in lines for glyph in line.glyphs]))
    return Page(draft.width, draft.height, draft.direction, draft.skew, lines, unread, marks, *quality, model_name)


def _lines(cuts: Cuts, verdicts: Verdicts, characters: np.ndarray) -> tuple[Line, ...]:
    candidates = characters[verdicts.classes[:, :_CANDIDATES]], verdicts.probabilities[:, :_CANDIDATES]
    columns = (each.tolist() for each in (*candidates, verdicts.confidence, cuts.box, cuts.note, cuts.gap))
    glyphs = [
        Glyph(chars[0], Box(*box), confidence, NOTE_HALVES[note], tuple(zip(chars, chances, strict=True)), gap=gap)
        for chars, chances, confidence, box, note, gap in zip(*columns, strict=True)
    ]
    places = zip(cuts.line.tolist(), cuts.region.tolist(), glyphs, strict=True)
    return tuple(
        Line(tuple(glyph for _, _, glyph in members), REGIONS[region])
        for (_, region), members in groupby(places, key=lambda place: place[:2])
    )
