"""The glyphs that a proofreader should see first: by doubt, and within each character."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from wenyuan.language.ngrams import bisect
from wenyuan.runtime.compiled import compiled, compiled_step
from wenyuan.search.attributes import ASIDE, CHECKED, CODE_POINTS, DOUBTS, Volume
from wenyuan.search.index import Index

# Before any answer, each character counts as having had this many errors, all of them expected.
_PRIOR_ERRORS = 0.3
_REMEMBERED_ANSWERS = 5000


class Stretch(NamedTuple):
    """Some consecutive pages of a book, by their places among its pages."""

    book: str
    pages: range


def most_doubtful(index: Index, stretches: Iterable[Stretch], count: int) -> list[tuple[int, int]]:
    """Unchecked glyphs of the body, likeliest to be wrong first, as each one's page and place.

    The model's doubt is scaled by how its readings of that character have fared of late: the errors found among those
    that were checked, over the errors that it expected there.
    """
    factors = np.ones(CODE_POINTS, np.float32)
    recent = (
        "SELECT point, sum(errors), sum(expected) FROM (SELECT * FROM answers ORDER BY rowid DESC LIMIT ?) GROUP BY 1"
    )
    largest = 1.0
    for point, errors, expected in index.database.execute(recent, (_REMEMBERED_ANSWERS,)):
        factors[point] = (errors + _PRIOR_ERRORS) / (expected + _PRIOR_ERRORS)
        largest = max(largest, float(factors[point]))
    scores = np.zeros(count, np.float32)
    best = np.zeros((count, 2), np.int64)
    volumes: list[Volume] = []
    for book, pages in stretches:
        volume = index.volume(book)
        start, end = volume.starts[[pages.start, pages.stop]]
        attributes = volume.points[:end], volume.kinds, volume.doubts
        _rank(*attributes, start, DOUBTS, factors, largest, len(volumes), scores, best)
        volumes.append(volume)
    ranked = best[np.lexsort((best[:, 1], best[:, 0], -scores))[: (scores > 0).sum()]]
    return [volumes[number].located(np.array([place]))[0] for number, place in ranked.tolist()]


def read_as(index: Index, point: int, wanted: range, book: str | None) -> tuple[list[tuple[int, int]], int]:
    """The `wanted` ones among a character's glyphs, and their number. The unchecked come first, the oddest leading."""
    volumes = [index.volume(name) for name in index.chosen(book)]
    keys = [np.empty(0, np.int64)]
    for number, volume in enumerate(volumes):
        places = np.flatnonzero(volume.points == point)
        rank = 256 * (volume.kinds[places] & CHECKED > 0) + 255 - volume.oddness[places]
        # One integer sorts by rank, then by volume, then by place.
        keys.append(rank << 52 | number << 32 | places)
    every = np.concatenate(keys)
    first = np.partition(every, wanted.stop)[: wanted.stop] if wanted.stop < len(every) else every
    listed = np.sort(first)[wanted.start : wanted.stop]
    located = [volumes[key >> 32 & 0xFFFFF].located(np.array([key & 0xFFFFFFFF]))[0] for key in listed.tolist()]
    return located, len(every)


def characters(index: Index, book: str | None) -> list[tuple[str, int, int, int]]:
    """Each character with how many of its glyphs there are, are doubtful and are unchecked; most doubts first."""
    tallies = np.concatenate([np.empty((0, 4), int), *(index.volume(name).tally for name in index.chosen(book))])
    counts, doubtful, unchecked = (np.bincount(tallies[:, 0], tallies[:, each]).astype(int) for each in (1, 2, 3))
    points = np.flatnonzero(counts)
    points = points[np.lexsort((-counts[points], -doubtful[points]))]
    columns = (each[points].tolist() for each in (counts, doubtful, unchecked))
    return list(zip(map(chr, points.tolist()), *columns, strict=True))


@compiled
def _rank(
    points: np.ndarray,
    kinds: np.ndarray,
    doubts: np.ndarray,
    start: int,
    probabilities: np.ndarray,
    factors: np.ndarray,
    largest_factor: float,
    volume: int,
    scores: np.ndarray,
    best: np.ndarray,
) -> None:
    """Enter into `best` [K, 2], as the volume and the place, each glyph that beats the least of `scores` [K]."""
    least = _least(scores)
    lowest_doubt = bisect(probabilities, 0, len(probabilities), scores[least] / largest_factor)
    for place in range(start, len(points)):
        if doubts[place] >= lowest_doubt and not kinds[place] & (ASIDE | CHECKED):
            score = probabilities[doubts[place]] * factors[points[place]]
            if score > scores[least]:
                scores[least] = score
                best[least, 0] = volume
                best[least, 1] = place
                least = _least(scores)
                lowest_doubt = bisect(probabilities, 0, len(probabilities), scores[least] / largest_factor)


@compiled_step
def _least(values: np.ndarray) -> int:
    least = 0
    for place in range(len(values)):
        if values[place] < values[least]:
            least = place
    return least
