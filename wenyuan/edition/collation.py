"""The differences between a book as it was read and an e-text of it."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from wenyuan.archive.book_files import read_book_file, write_book_file
from wenyuan.archive.reader import Archive, Reading
from wenyuan.edition.alignment import Aligner, Alignment, Difference
from wenyuan.edition.columns import is_typeset
from wenyuan.edition.transcripts import Transcript
from wenyuan.glyphs.neural import NeuralRecognizer
from wenyuan.language.variants import fold, fold_for_search
from wenyuan.models.reading import Model
from wenyuan.records.han import UNENCODED, is_han
from wenyuan.records.page import Box, Glyph

Verdict = Literal["likely misreading", "likely edition", "unclear", "variant form", "gap in e-text"]
_CONTEXT = 5
# A reading that is less sure than the first is suspect. One that is surer than the second may be trusted.
_SUSPECT = 0.9
_TRUSTED = 0.98
# Two characters whose prototypes have this cosine look alike.
_ALIKE = 0.22
# An e-text is punctuated where it has a mark in so many characters.
_SPARSEST_MARKS = 30
_aligner = lru_cache(maxsize=1)(Aligner)


class AlignedPage(NamedTuple):
    reading: Reading
    glyphs: list[Glyph]  # those that the alignment counts: the body's Chinese characters
    alignment: Alignment | None


class Finding(NamedTuple):
    book: str
    page: str
    kind: str
    scan: str
    transcript: str
    before: str
    after: str
    confidence: float
    boxes: list[Box]  # of the glyphs that differ; for what only the transcript has, of the glyph beside it
    comes_first: bool  # whether what only the transcript has stands before that glyph
    verdict: Verdict = "unclear"


class Collated(NamedTuple):
    findings: list[Finding]
    pages: int
    aligned: int
    labelled: int  # the pages that took a label from the e-text
    punctuated: int  # those for which it offers punctuation


def collate(archive: Archive, transcript: Transcript, books: Sequence[str] | None, model: Model) -> Collated:
    """Compare each book of which some page aligns, and keep its differences and labels in the archive."""
    found = list[Finding]()
    count = 0
    aligned = 0
    labelled = 0
    punctuated = 0
    for book in books or archive.books:
        pages = list(align_pages(archive, transcript, [book]))
        if any(page.alignment for page in pages):
            own = [finding for page in pages for finding in findings(page, model)]
            offers = [offer for page in pages if (offer := _offered_punctuation(page, transcript))]
            _keep(archive, book, own, offers)
            punctuated += len(offers)
            labelled += keep_leaf_marks(archive, pages, transcript)
            found += own
            count += len(pages)
            aligned += sum(page.alignment is not None for page in pages)
    return Collated(found, count, aligned, labelled, punctuated)


def align_pages(archive: Archive, transcript: Transcript | None, books: Sequence[str] | None) -> Iterator[AlignedPage]:
    aligner = _aligner(transcript.text) if transcript else None
    for reading in archive.readings(books):
        body = (glyph for line in reading.page.lines if line.region == "body" for glyph in line.glyphs)
        glyphs = [glyph for glyph in body if is_han(glyph.char[0])]
        alignment = aligner.align("".join(glyph.char[0] for glyph in glyphs)) if aligner else None
        yield AlignedPage(reading, glyphs, alignment)


def findings(page: AlignedPage, model: Model) -> Iterator[Finding]:
    """One for each difference, or one for the whole page if it did not align."""
    text = "".join(glyph.char[0] for glyph in page.glyphs)
    whole = [Difference(0, text, "", "not aligned")] if text else []
    for place, scan, transcript, kind in page.alignment.differences if page.alignment else whole:
        end = place + len(scan)
        glyphs = page.glyphs[place:end] or [page.glyphs[max(0, place - 1)]]
        context = text[max(0, place - _CONTEXT) : place], text[end : end + _CONTEXT]
        confidence = min(glyph.confidence for glyph in glyphs)
        boxes = [glyph.box for glyph in glyphs]
        finding = Finding(*page.reading[:2], kind, scan, transcript, *context, confidence, boxes, end == 0)
        yield finding._replace(verdict=_verdict(finding, page, place, model))


def _keep(archive: Archive, book: str, found: Sequence[Finding], offers: Sequence[dict[str, Any]]) -> None:
    """Store the differences and the punctuation that a proofreader can accept or refuse."""
    open_ones = [each._asdict() for each in found if UNENCODED not in each.transcript or each.kind == "not aligned"]
    write_book_file(archive.store.path, book, "collation", {"findings": open_ones, "punctuation": list(offers)})


def _offered_punctuation(page: AlignedPage, transcript: Transcript) -> dict[str, Any] | None:
    """The box of each glyph at which the e-text has marks, with those before and after it."""
    if not page.alignment or is_typeset(page.reading.page):
        return None
    read = fold_for_search("".join(glyph.char[0] for glyph in page.glyphs))
    marks = []
    for block in Levenshtein.opcodes(read, fold_for_search(page.alignment.truth)):
        pairs = zip(page.glyphs[block.src_start : block.src_end], range(block.dest_start, block.dest_end), strict=False)
        for glyph, place in pairs:
            if own := transcript.punctuation.get(page.alignment.start + place):
                marks.append((glyph.box, *own))
    return {"page": page.reading.name, "marks": marks} if len(marks) * _SPARSEST_MARKS > len(read) else None


def leaf_marks(pages: Sequence[AlignedPage], transcript: Transcript) -> dict[str, str]:
    """For each page, the `<pb:…>` under which most of its text stands.

    Pages that did not align, as blank ones do not, take the marks between their neighbours' if there are as many.
    """
    starts = [start for start, _ in transcript.marks]
    numbers = dict[int, int]()
    for place, page in enumerate(pages):
        if page.alignment and (number := bisect_right(starts, page.alignment.start + len(page.alignment.truth) // 2)):
            numbers[place] = number - 1
    known = [(-1, -1), *numbers.items(), (len(pages), len(starts))] if numbers else []
    for (first, first_mark), (last, last_mark) in zip(known, known[1:], strict=False):
        if last - first == last_mark - first_mark:
            numbers |= {first + step: first_mark + step for step in range(1, last - first)}
    return {pages[place].reading.name: transcript.marks[number][1] for place, number in numbers.items()}


def keep_leaf_marks(archive: Archive, pages: Sequence[AlignedPage], transcript: Transcript) -> int:
    """Store the e-text's labels of these pages, beside those that other pages have. Returns their number."""
    count = 0
    for book in dict.fromkeys(page.reading.book for page in pages):
        if marks := leaf_marks([page for page in pages if page.reading.book == book], transcript):
            kept: dict[str, Any] = read_book_file(archive.store.path, book, "leaves").get("marks", {})
            write_book_file(archive.store.path, book, "leaves", {"marks": kept | marks})
            count += len(marks)
    return count


def _verdict(finding: Finding, page: AlignedPage, place: int, model: Model) -> Verdict:
    """Confidence alone cannot tell: the model is often sure of a look-alike, which an edition seldom has instead."""
    if UNENCODED in finding.transcript and finding.kind != "not aligned":
        return "gap in e-text"
    if finding.scan and fold_for_search(finding.scan) == fold_for_search(finding.transcript):
        return "variant form"
    if finding.kind == "not aligned":
        return "unclear"
    end = place + len(finding.scan)
    own = page.glyphs[place:end]
    near = page.glyphs[max(0, place - 1) : end + 1]
    if own and all(glyph.corrected for glyph in own):
        return "likely edition"
    if finding.kind != "differs":
        # A glyph that is missed or invented leaves doubt, or a gap, beside it.
        is_disturbed = any(glyph.confidence < _TRUSTED for glyph in near) or any(glyph.gap for glyph in near[1:])
        return "likely misreading" if is_disturbed else "unclear"
    (glyph,) = own
    if glyph.confidence < _SUSPECT or _looks_like(glyph, finding.transcript, model):
        return "likely misreading"
    return "likely edition" if glyph.confidence > _TRUSTED else "unclear"


def _looks_like(glyph: Glyph, character: str, model: Model) -> bool:
    if fold(character) in {fold(char) for char, _ in glyph.candidates}:
        return True
    recognizer = model.recognizer
    labels = model.labels
    if character not in labels:
        return True  # The model could not have read it.
    if not isinstance(recognizer, NeuralRecognizer) or glyph.char not in labels:
        return False
    return bool(np.dot(*recognizer.prototypes[[labels[glyph.char], labels[character]]]) > _ALIKE)
