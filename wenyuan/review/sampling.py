"""The acceptance check: a random sample of a book's lines, and the error rate that it shows."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wenyuan.archive.corrections import Entry
from wenyuan.records.errors import InputError
from wenyuan.review.editing import check_state, place_on
from wenyuan.review.requests import Author, SampleAnswer, StaleError
from wenyuan.search import journal
from wenyuan.search.attributes import ASIDE
from wenyuan.search.index import Index
from wenyuan.search.pages import IndexedPage

_Z = 1.96  # for 95%


class Estimate(NamedTuple):
    lines: int
    glyphs: int
    errors: int
    rate: float
    low: float
    high: float


def samples(index: Index, book: str) -> list[Entry]:
    """Those that were taken of the book's present reading."""
    taken = (entry for entry in journal.acts(index.database, "sample") if index.book_of(entry.page_id) == book)
    return [entry for entry in taken if _is_current(index, entry)]


def next_line(index: Index, book: str) -> tuple[IndexedPage, int] | None:
    """A line of the body that has not been sampled, drawn by its length. It stays the same until it is answered."""
    volume = index.volume(book)
    taken = samples(index, book)
    done = {(entry.page_id, entry.details["line"]) for entry in taken}
    is_open = volume.kinds & ASIDE == 0
    draws = random.Random(f"{book} {len(taken)}")
    while len(places := np.flatnonzero(is_open)):
        place = int(places[draws.randrange(len(places))])
        page_id, own = volume.located(np.array([place]))[0]
        page = index.page(page_id)
        lines = page.text.glyphs["line"]
        if (page.lasting_id, lines[own]) not in done:
            return page, int(lines[own])
        is_open[place - own + np.flatnonzero(lines == lines[own])] = False
    return None


def sample_entry(index: Index, page: IndexedPage, answer: SampleAnswer, author: Author) -> Entry:
    check_state(page, answer.state)
    due = next_line(index, page.book)
    if due is None or (due[0].id, due[1]) != (page.id, answer.line):
        raise StaleError("someone has answered for this line in the meantime. The next one is shown")
    places = np.flatnonzero(page.text.glyphs["line"] == answer.line).tolist()
    wrong = {place_on(page, box) for box in answer.wrong}
    if not wrong <= set(places):
        raise InputError("the glyph is not in the line")
    found = {"line": answer.line, "glyphs": len(places), "errors": len(wrong) + answer.missing}
    details = found | {"wrong": answer.wrong, "reading": page.reading_state}
    return Entry((), *author, act="sample", pages=[page.book, page.name], page_id=page.lasting_id, details=details)


def estimate(taken: Sequence[Entry]) -> Estimate | None:
    """Errors for each glyph, with Wilson's interval.

    Lines were drawn by their length, so the mean of their rates is the book's (Hansen and Hurwitz, 1943). Errors
    come together in lines, so the interval counts only as many glyphs as the spread between lines is worth (Kish).
    """
    if not taken:
        return None
    glyphs, errors = np.array([(entry.details["glyphs"], entry.details["errors"]) for entry in taken]).T
    rates = np.minimum(1, errors / glyphs)
    rate = float(rates.mean())
    count = float(glyphs.sum())
    if len(taken) > 1 and (variance := rates.var(ddof=1) / len(taken)) > 0:
        count = min(count, rate * (1 - rate) / variance)
    middle = (rate + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    reach = _Z * np.sqrt(rate * (1 - rate) / count + _Z**2 / (4 * count**2)) / (1 + _Z**2 / count)
    low, high = np.clip([middle - reach, middle + reach], 0, 1).tolist()
    return Estimate(len(taken), int(glyphs.sum()), int(errors.sum()), rate, low, high)


def _is_current(index: Index, sample: Entry) -> bool:
    try:
        return index.page_known_as(sample.page_id).reading_state == sample.details["reading"]
    except InputError:
        return False
