"""Parting a section's pages into batches, which share a survey, and those into shards, which share a worker."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from wenyuan.pipeline.jobs import PageJob
from wenyuan.reading.survey import Survey, sample_of

# A run that is stopped loses at most a shard for each worker. A long one takes larger shards, as each costs tasks.
SHARD_PAGES = 13
LONG_SHARD_PAGES = 50
# Between two stages a worker holds a shard's ink, and so many bytes for each glyph. That is kept to about this size.
_GLYPH_BYTES = 7500
_HELD_BYTES = 40 << 20


class Batch(NamedTuple):
    sample: list[PageJob]  # to survey; with none, each page is surveyed by itself
    pages: list[PageJob]


def batches(section: Sequence[PageJob], undrafted: Sequence[PageJob]) -> list[Batch]:
    """The undrafted pages that share a book, a model, a direction and a turn.

    Samples come from all the `section`'s pages, so that a run which is taken up again reads as an unbroken one.
    """
    alike = defaultdict(list)
    for page in section:
        alike[page.book, page.readers, page.direction, page.turns].append(page)
    wanted = set(undrafted)
    found = [Batch(sample_of(pages), [page for page in pages if page in wanted]) for pages in alike.values()]
    return [batch for batch in found if batch.pages]


def shards(pages: Sequence[PageJob], survey: Survey | None, most_pages: int) -> list[list[PageJob]]:
    if survey is None:
        size = min(most_pages, SHARD_PAGES)
    else:
        page_bytes = survey.pixels / survey.view.reduction**2 + _GLYPH_BYTES * survey.glyphs
        size = min(most_pages, math.ceil(_HELD_BYTES / page_bytes))
    return [list(pages[start : start + size]) for start in range(0, len(pages), size)]
