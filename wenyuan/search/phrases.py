"""Finding phrases, in any forms of their characters."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from wenyuan.archive.store import Store
from wenyuan.language.variants import search_folding
from wenyuan.records.errors import InputError
from wenyuan.runtime.compiled import compiled_allocating
from wenyuan.search.index import Index
from wenyuan.search.traits import ASIDE, CODE_POINTS, NOTE

Layer = Literal["all", "main", "notes"]
# What folding makes of punctuation, and of the end of a document; and what stands for `?` in a query.
_PASSED_OVER, _BARRIER, _ANY = 0, 1, 2
# A stream is the glyphs whose kind, under a mask, has a value.
_BODY, _MAIN, _NOTES, _ASIDES = (ASIDE, 0), (ASIDE | NOTE, 0), (ASIDE | NOTE, NOTE), (ASIDE, ASIDE)
_STREAMS = {"all": (_BODY, _MAIN, _NOTES, _ASIDES), "main": (_MAIN,), "notes": (_NOTES,)}
_LONGEST_QUERY, _CONTEXT = 1000, 8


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
    found = _find(index, _terms(query), wanted, book, layer, documents)
    # A Chinese input method types its own question mark, which may as well be the end of a sentence.
    if not found.total and "？" in query:
        return _find(index, _terms(query.replace("？", "?")), wanted, book, layer, documents)
    return found


def _find(
    index: Index, terms: Sequence[np.ndarray], wanted: range, book: str | None, layer: Layer, with_documents: bool
) -> Found:
    hits, total = list[PageHit | DocumentHit](), 0

    def listed(matches: np.ndarray) -> np.ndarray:
        return matches[max(0, wanted.start - total) : max(0, wanted.stop - total)]

    for volume in map(index.volume, index.chosen(book)):
        matches = _matches(volume.points, volume.kinds, volume.starts, terms, layer)
        for start, term, stream in listed(matches).tolist():
            places = np.empty(len(terms[term]), np.int64)
            mask, kind = _STREAMS[layer][stream]
            _follow(volume.points, volume.kinds, _folding(), terms[term], start, mask, kind, places)
            hits.append(PageHit(volume.located(places)))
        total += len(matches)
    for documents in _document_parts(index.store) if with_documents else ():
        points = np.frombuffer(documents.text.encode("utf-32-le"), np.uint32).copy()
        kinds = np.zeros(len(points), np.uint8)
        matches = _matches(points, kinds, documents.starts, terms, "main")
        for start, term, _ in listed(matches).tolist():
            places = np.empty(len(terms[term]), np.int64)
            _follow(points, kinds, _folding(), terms[term], start, *_MAIN, places)
            hits.append(_document_hit(documents, start, int(places[-1]) + 1))
        total += len(matches)
    return Found(hits, total)


def _terms(query: str) -> list[np.ndarray]:
    if len(query) > _LONGEST_QUERY:
        raise InputError(f"the query is past the limit of {_LONGEST_QUERY:,} characters")
    folded = ([_ANY if each == "?" else _folding()[ord(each)] for each in word] for word in query.split())
    terms = [np.array([point for point in word if point >= _ANY], np.uint32) for word in folded]
    terms = [term for term in terms if (term > _ANY).any()]
    if not terms:
        raise InputError("the query holds no character to search for")
    return terms


@cache
def _folding() -> np.ndarray:
    """For each code point, the one by which it is searched."""
    every = np.arange(CODE_POINTS, dtype=np.uint32)
    scripts = every[:0x20000].tobytes().decode("utf-32-le", "replace")
    for run in re.finditer(r"[^\w○〓\ue000-\uf8ff]+", scripts):
        every[run.start() : run.end()] = _PASSED_OVER
    every[0xE0000:0xE1000] = _PASSED_OVER
    for point in (*range(ord("A"), 0x530), *range(0xFF10, 0xFF5B)):
        if every[point]:
            every[point] = ord(chr(point - 0xFEE0 * (point > 0xFF00)).casefold()[0])
    for point, standard in search_folding().items():
        every[point] = ord(standard)
    every[0] = _BARRIER
    return every


def _matches(
    points: np.ndarray, kinds: np.ndarray, starts: np.ndarray, terms: Sequence[np.ndarray], layer: Layer
) -> np.ndarray:
    """[M, 3], in order: where each match starts, its term and its stream. `starts` are those of the pages."""
    streams = np.array(_STREAMS[layer])
    found = [_scan(points, kinds, _folding(), term, number, streams) for number, term in enumerate(terms)]
    if len(terms) == 1:
        return found[0]
    pages = [np.searchsorted(starts, each[:, 0], "right") for each in found]
    is_shared = sum(np.bincount(each, minlength=len(starts) + 1) > 0 for each in pages) == len(terms)
    matches = np.concatenate(found)[is_shared[np.concatenate(pages)]]  # type: ignore[index]
    return matches[np.unique(matches[:, 0], return_index=True)[1]]


@compiled_allocating
def _scan(
    points: np.ndarray, kinds: np.ndarray, folding: np.ndarray, term: np.ndarray, number: int, streams: np.ndarray
) -> np.ndarray:
    matches, count = np.empty((len(points), 3), np.int32), 0
    places, first = np.empty(len(term), np.int64), term[0]
    for start in range(len(points)):
        point = folding[points[start]]
        if point == first or (first == _ANY and point > _ANY):
            for stream in range(len(streams)):
                mask, value = streams[stream, 0], streams[stream, 1]
                if kinds[start] & mask == value and _follow(points, kinds, folding, term, start, mask, value, places):
                    matches[count, 0], matches[count, 1], matches[count, 2] = start, number, stream
                    count += 1
                    break
    return matches[:count].copy()


@compiled_allocating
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
        if kinds[place] & mask != value or point == _PASSED_OVER:
            continue
        if point == _BARRIER or (point != term[matched] and term[matched] != _ANY):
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
