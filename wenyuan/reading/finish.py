"""From the drafts of a book to its readings."""

from collections.abc import Iterator, Sequence

import numpy as np

from wenyuan.models.reading import Model
from wenyuan.reading.quality import judge
from wenyuan.reading.together import read_together
from wenyuan.records.drafts import Cuts, Draft, PageReading, joined

# A book is read together this many pages at a time, which bounds memory and makes the result independent of workers.
SECTION_PAGES = 100


def finish_pages(drafts: Sequence[Draft], model: Model) -> list[PageReading]:
    """Read up to SECTION_PAGES consecutive drafts of one book. Those that one network cut are read together."""
    pages = {number: _unwritten(draft) for number, draft in enumerate(drafts) if len(draft.cuts.line) == 0}
    written = [number for number in range(len(drafts)) if number not in pages]
    for embedding_id in dict.fromkeys(drafts[number].embedding_id for number in written):
        numbers = [number for number in written if drafts[number].embedding_id == embedding_id]
        pages |= zip(numbers, _read([drafts[number] for number in numbers], model), strict=True)
    return [pages[number] for number in range(len(drafts))]


def _read(drafts: Sequence[Draft], model: Model) -> Iterator[PageReading]:
    embedding_id = drafts[0].embedding_id
    reader = model.member(embedding_id)
    cuts = joined([_without_line_elements(draft.cuts) for draft in drafts])
    counts = [len(draft.cuts.line) for draft in drafts]
    is_handwritten = np.repeat([draft.is_handwritten for draft in drafts], counts)
    is_typeset = is_handwritten | np.repeat([draft.cuts.given.any() for draft in drafts], counts)
    decisions = read_together(cuts, is_typeset, is_handwritten, reader, embedding_id, model.second_reader)
    end = 0
    for draft in drafts:
        rows = slice(end, end + len(draft.cuts.line))
        end = rows.stop
        candidates, probabilities, confidence = (column[rows] for column in decisions)
        yield PageReading(draft, candidates, probabilities, confidence, *judge(draft, confidence), reader.name)


def _without_line_elements(cuts: Cuts) -> Cuts:
    """They are stored for other uses, and are the largest column."""
    return cuts._replace(line_elements=cuts.line_elements[:, :0])


def _unwritten(draft: Draft) -> PageReading:
    candidates = np.empty((0, 1), object)
    probabilities = np.empty((0, 1))
    confidence = np.empty(0)
    return PageReading(draft, candidates, probabilities, confidence, *judge(draft, confidence), model="")
