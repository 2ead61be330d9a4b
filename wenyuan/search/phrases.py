"""Finding phrases, in any forms of their characters."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from wenyuan.archive.store import Store
from wenyuan.language.variants import fold_for_search
from wenyuan.runtime.compiled import compiled
from wenyuan.search.attributes import ASIDE, NOTE, Volume
from wenyuan.search.index import Index
from wenyuan.search.queries import ANY, BARRIER, PASSED_OVER, Phrase, folding, parse

Layer = Literal["all", "main", "notes"]
# A stream is the glyphs whose kind, under a mask, has a value.
_BODY = (ASIDE, 0)
_MAIN = (ASIDE | NOTE, 0)
_NOTES = (ASIDE | NOTE, NOTE)
_ASIDES = (ASIDE, ASIDE)
_STREAMS = {"all": (_BODY, _MAIN, _NOTES, _ASIDES), "main": (_MAIN,), "notes": (_NOTES,)}
_CONTEXT = 8


class PageHit(NamedTuple):
    glyphs: list[tuple[int, int]]  # each one's page, by its id, and its place there


class DocumentHit(NamedTuple):
    id: str
    source: str
    before: str
    match: str
    after: str


class Found(NamedTuple):
    hits: list[PageHit | DocumentHit]
    total: int


class _Documents(NamedTuple):
    ids: list[str]
    sources: list[str]
    text: str  # with a NUL after each
    starts: np.ndarray


def find(
    index: Index, query: str, wanted: range, book: str | None = None, layer: Layer = "all", documents: bool = False
) -> Found:
    """The `wanted` ones among a query's matches, in the order of the books and then of the `documents`.

    A phrase may run across columns, pages and punctuation, and across a note that interrupts it. Terms that spaces
    divide must all begin on one page, or stand in one document.
    """
    documents &= not (book or index.is_limited or layer == "notes")
    found = _find(index, parse(query), wanted, book, layer, documents)
    # A Chinese input method types its own question mark, which may as well be the end of a sentence.
    if not found.total and "？" in query:
        return _find(index, parse(query.replace("？", "?")), wanted, book, layer, documents)
    return found


def _find(
    index: Index, phrases: Sequence[Phrase], wanted: range, book: str | None, layer: Layer, with_documents: bool
) -> Found:
    hits = list[PageHit | DocumentHit]()
    total = 0

    def listed(matches: np.ndarray) -> np.ndarray:
        return matches[max(0, wanted.start - total) : max(0, wanted.stop - total)]

    for volume in map(index.volume, index.chosen(book)):
        found = [_in_volume(index, volume, phrase, number, layer) for number, phrase in enumerate(phrases)]
        matches = _joined(found, phrases, volume.starts)
        for start, number, stream in listed(matches).tolist():
            hits.append(PageHit(_glyphs(volume, phrases[number], start, _STREAMS[layer][stream])))
        total += len(matches)
    if not with_documents:
        return Found(hits, total)
    for documents in _document_parts(index.store):
        points = np.frombuffer(documents.text.encode("utf-32-le"), np.uint32).copy()
        kinds = np.zeros(len(points), np.uint8)
        streams = np.array([_MAIN])
        found = [_scan(points, kinds, folding(), each.spelled, number, streams) for number, each in enumerate(phrases)]
        matches = _joined(found, phrases, documents.starts)
        for start, number, _ in listed(matches).tolist():
            places = np.empty(len(phrases[number].spelled), np.int64)
            _follow(points, kinds, folding(), phrases[number].spelled, start, *_MAIN, places)
            hits.append(_document_hit(documents, start, int(places[-1]) + 1))
        total += len(matches)
    return Found(hits, total)


def _in_volume(index: Index, volume: Volume, phrase: Phrase, number: int, layer: Layer) -> np.ndarray:
    """[M, 3], in order: where each match starts, the phrase's `number`, and the match's stream."""
    matches = _scan(volume.points, volume.kinds, folding(), phrase.points, number, np.array(_STREAMS[layer]))
    if not phrase.descriptions:
        return matches
    page = lru_cache(index.page)

    def is_described_so(start: int, stream: int) -> bool:
        glyphs = _glyphs(volume, phrase, start, _STREAMS[layer][stream])
        written = (page(glyphs[place][0]).text.chars[glyphs[place][1]] for place in phrase.descriptions)
        return list(map(fold_for_search, written)) == list(map(fold_for_search, phrase.descriptions.values()))

    return matches[np.array([is_described_so(start, stream) for start, _, stream in matches.tolist()], bool)]


def _glyphs(volume: Volume, phrase: Phrase, start: int, stream: tuple[int, int]) -> list[tuple[int, int]]:
    places = np.empty(len(phrase.points), np.int64)
    _follow(volume.points, volume.kinds, folding(), phrase.points, start, *stream, places)
    return volume.located(places)


def _joined(found: Sequence[np.ndarray], phrases: Sequence[Phrase], starts: np.ndarray) -> np.ndarray:
    """The matches of all the phrases in order, on the pages that have every term. `starts` are those of the pages."""
    if len(found) == 1:
        return found[0]
    matches = np.concatenate(found)
    pages = np.searchsorted(starts, matches[:, 0], "right")
    terms = np.array([phrase.term for phrase in phrases])
    has_all = np.ones(len(starts) + 1, bool)
    for term in set(terms.tolist()):
        has_all &= np.bincount(pages[terms[matches[:, 1]] == term], minlength=len(has_all)) > 0
    matches = matches[has_all[pages]]
    return matches[np.unique(matches[:, 0], return_index=True)[1]]


def _scan(
    points: np.ndarray, kinds: np.ndarray, folding: np.ndarray, term: np.ndarray, number: int, streams: np.ndarray
) -> np.ndarray:
    matches = np.empty((len(points), 3), np.int32)
    count = _fill_matches(points, kinds, folding, term, number, streams, np.empty(len(term), np.int64), matches)
    return matches[:count].copy()


@compiled
def _fill_matches(
    points: np.ndarray,
    kinds: np.ndarray,
    folding: np.ndarray,
    term: np.ndarray,
    number: int,
    streams: np.ndarray,
    places: np.ndarray,
    matches: np.ndarray,
) -> int:
    count = 0
    first = term[0]
    for start in range(len(points)):
        point = folding[points[start]]
        if point == first or (first == ANY and point > ANY):
            for stream in range(len(streams)):
                mask = streams[stream, 0]
                value = streams[stream, 1]
                if kinds[start] & mask == value and _follow(points, kinds, folding, term, start, mask, value, places):
                    matches[count, 0] = start
                    matches[count, 1] = number
                    matches[count, 2] = stream
                    count += 1
                    break
    return count


@compiled
def _follow(
    points: np.ndarray,
    kinds: np.ndarray,
    folding: np.ndarray,
    term: np.ndarray,
    start: int,
    mask: int,
    value: int,
    places: np.ndarray,
) -> bool:
    """Whether a stream holds the term from `start` on. Its glyphs are put in `places`."""
    matched = 0
    for place in range(start, len(points)):
        point = folding[points[place]]
        if kinds[place] & mask != value or point == PASSED_OVER:
            continue
        if point == BARRIER or (point != term[matched] and term[matched] != ANY):
            return False
        places[matched] = place
        matched += 1
        if matched == len(term):
            return True
    return False


def _document_parts(store: Store) -> Iterator[_Documents]:
    for part in store.parts("documents"):
        yield _documents(store, part, store.file("documents", part).stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _documents(store: Store, part: str, modified: int) -> _Documents:
    table = store.read("documents", part, ["id", "source", "text"])
    ids, sources, texts = (column.to_pylist() for column in table.columns)
    starts = np.cumsum([0, *(len(text) + 1 for text in texts)])
    return _Documents(ids, sources, "".join(f"{text}\0" for text in texts), starts)


def _document_hit(documents: _Documents, start: int, end: int) -> DocumentHit:
    number = int(np.searchsorted(documents.starts, start, "right")) - 1
    before = documents.text[max(documents.starts[number], start - _CONTEXT) : start]
    after = documents.text[end : min(documents.starts[number + 1] - 1, end + _CONTEXT)]
    return DocumentHit(documents.ids[number], documents.sources[number], before, documents.text[start:end], after)
