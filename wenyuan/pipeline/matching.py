"""Telling which recorded page each scan of a book is: by its place, by its image, and then by its text."""

from collections import Counter
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from wenyuan.archive.page_row import PageRow
from wenyuan.language.variants import fold_for_search
from wenyuan.pipeline.guards import Failure
from wenyuan.pipeline.recorded import Recorded
from wenyuan.records.errors import InputError, PassingError
from wenyuan.records.scan import REPLACED, Scan
from wenyuan.scans.contents import file_digest, image_digest
from wenyuan.scans.sources import file_scan

# Reads some scans, and gives the text of each.
Previewing = Callable[[Sequence[Scan]], list[str | Failure]]
# Two readings are of one page if they are this alike. If they have one name and are this alike, no other is tried.
_SAME_PAGE = 0.5
_SURELY_SAME = 0.8
# So many of a book's new scans are hashed, to see whether the archive has them in another kind of file.
_WITNESSES = 3


@dataclass
class Matching:
    same: dict[Scan, PageRow] = field(default_factory=dict)  # the images that the archive has
    rescans: dict[Scan, PageRow] = field(default_factory=dict)  # and new scans of failed pages
    new: list[Scan] = field(default_factory=list)
    # Scans at a known place that cannot be read just now, with the cause. The pages there stay as they are.
    unreadable: dict[Scan, str] = field(default_factory=dict)
    displaced: list[PageRow] = field(default_factory=list)  # pages whose place another has taken

    @property
    def ids(self) -> set[str]:
        return {row.id for row in (*self.same.values(), *self.rescans.values())}


class Matcher:
    """For the `scans` that lie in one place, and the `rows` of the book that was last read from there."""

    def __init__(self, scans: list[Scan], rows: list[PageRow], recorded: Recorded, claimed: Container[str]) -> None:
        self._scans = scans
        self._rows = rows
        self._recorded = recorded
        self._claimed = claimed  # the ids of pages that this run has found elsewhere
        self._at_place = {row.scan.file: row for row in rows if row.source_size != REPLACED}
        self._found = Matching()
        self._taken: set[str] = set()
        self._digests: dict[Scan, str | None] = {}
        self._of_file: dict[str, dict[tuple[str, int], list[PageRow]]] = {}

    def match(self, preview: Previewing) -> Matching:
        self._match_untouched()
        unknown = self._match_images([scan for scan in self._scans if scan not in self._found.same])
        listed = {scan.file for scan in self._scans} - {scan.file for scan in self._found.unreadable}
        ousted = [row for place, row in self._at_place.items() if place in listed and row.id not in self._taken]
        if unknown and any(row.status != "failed" for row in ousted):
            self._match_texts(unknown, [row for row in ousted if row.status == "done"], preview)
        for scan in unknown:
            row = self._at_place.get(scan.file)
            if scan in self._found.rescans or scan in self._found.unreadable:
                continue
            if row and row.status == "failed" and row.id not in self._taken:
                self._claim(self._found.rescans, scan, row)
            else:
                self._found.new.append(scan)
        self._found.displaced = [row for row in ousted if row.id not in self._taken]
        return self._found

    def _match_untouched(self) -> None:
        """A file of the same size and time is not hashed, unless another is just like it and files have changed."""
        pairs = [(scan, self._at_place.get(scan.file)) for scan in self._scans]
        untouched = {scan: row for scan, row in pairs if row and is_untouched(row, scan)}
        is_settled = len(untouched) == len(self._scans) == len(self._at_place)
        stamps = Counter((row.source_size, row.source_modified) for row in self._rows if row.scan.is_whole_file)
        for scan, row in untouched.items():
            if is_settled or not (row.image and stamps[scan.size, scan.modified] > 1):
                self._claim(self._found.same, scan, row)

    def _match_images(self, scans: list[Scan]) -> list[Scan]:
        """Returns the scans that are still unknown."""
        # Those that have stayed in their places come first, as several pages may have one image.
        for scan in scans:
            row = self._at_place.get(scan.file)
            if row and self._shows(scan, row):
                self._claim(self._found.same, scan, row)
        unknown = [scan for scan in scans if scan not in self._found.same and scan not in self._found.unreadable]
        if not (unknown and self._recorded.filled):
            return unknown
        for scan in unknown:
            self._claim_moved(scan, self._pages_of_file(scan))
        unknown = [scan for scan in unknown if scan not in self._found.same]
        # A loose file of a new size can be known only from a ZIP.
        witnesses = [scan for scan in unknown if self._recorded.has_members or not scan.is_whole_file]
        witnesses = witnesses[:: len(witnesses) // _WITNESSES + 1]
        is_suspect = any(self._recorded.pages_with(digest) for scan in witnesses if (digest := self._digest(scan)))
        for scan in unknown:
            may_be_known = is_suspect or (
                self._recorded.has_size(scan.size) if scan.is_whole_file else bool(self._rows)
            )
            if (may_be_known or scan in self._digests) and (digest := self._digest(scan)):
                self._claim_moved(scan, [row for row in self._recorded.pages_with(digest) if row.image == digest])
        return [scan for scan in unknown if scan not in self._found.same and scan not in self._found.unreadable]

    def _claim_moved(self, scan: Scan, rows: list[PageRow]) -> None:
        """A page of this book is preferred. One that is still in its old place has only been copied."""
        own = {row.id for row in self._rows} if len(rows) > 1 else ()
        for row in sorted(rows, key=lambda row: (row.id not in own, row.scan.order)):
            if row.id not in self._taken and row.id not in self._claimed and not is_still_there(row):
                self._claim(self._found.same, scan, row)
                return

    def _pages_of_file(self, scan: Scan) -> list[PageRow]:
        """Those that stood at this place in this very PDF or ZIP, wherever that lay."""
        if scan.is_whole_file or not self._recorded.has_size(scan.size):
            return []
        if scan.source not in self._of_file:
            self._of_file[scan.source] = {}
            with suppress(InputError):
                for row in self._recorded.pages_with(file_digest(scan)):
                    self._of_file[scan.source].setdefault((row.member, row.frame), []).append(row)
        return self._of_file[scan.source].get((scan.member, scan.frame), [])

    def _shows(self, scan: Scan, row: PageRow) -> bool:
        if not scan.is_whole_file and scan.size == row.source_size:
            with suppress(InputError):
                if file_digest(scan) == row.source_sha256:
                    return True
        digest = self._digest(scan) if row.status != "failed" or row.image else None
        return digest is not None and digest == row.image

    def _digest(self, scan: Scan) -> str | None:
        if scan not in self._digests:
            self._digests[scan] = None
            try:
                self._digests[scan] = image_digest(scan)
            except InputError as error:
                if isinstance(error, PassingError):
                    self._note_unreadable(scan, str(error))
        return self._digests[scan]

    def _match_texts(self, scans: list[Scan], rows: list[PageRow], preview: Previewing) -> None:
        texts = {}
        for scan, text in zip(scans, preview(scans), strict=True):
            if isinstance(text, Failure):
                self._note_unreadable(scan, text.cause)
            else:
                texts[scan] = _compared(text)
        earlier = {row.id: _compared(row.text or "") for row in rows}
        namesakes = [(scan, row) for scan in texts if (row := self._at_place.get(scan.file)) and row.id in earlier]
        for scan, row in namesakes:
            if texts[scan] and Levenshtein.normalized_similarity(texts[scan], earlier[row.id]) >= _SURELY_SAME:
                self._claim(self._found.rescans, scan, row)
        scans = [scan for scan, text in texts.items() if text and scan not in self._found.rescans]
        rows = [row for row in rows if earlier[row.id] and row.id not in self._taken]
        for first, second in _likest_pairs([texts[scan] for scan in scans], [earlier[row.id] for row in rows]):
            if scans[first] not in self._found.rescans and rows[second].id not in self._taken:
                self._claim(self._found.rescans, scans[first], rows[second])
        # A blank page is the same as before if the book is.
        if self._found.rescans or self._found.same or not any(earlier.values()):
            for scan, row in namesakes:
                if not texts[scan] and not earlier[row.id]:
                    self._claim(self._found.rescans, scan, row)

    def _note_unreadable(self, scan: Scan, cause: str) -> None:
        row = self._at_place.get(scan.file)
        if row and row.status != "failed" and row.id not in self._taken:
            self._found.unreadable[scan] = cause
            self._taken.add(row.id)

    def _claim(self, kind: dict[Scan, PageRow], scan: Scan, row: PageRow) -> None:
        kind[scan] = row
        self._taken.add(row.id)


def is_untouched(row: PageRow, scan: Scan) -> bool:
    """A page whose failure may pass has no digest, and always counts as touched."""
    return row.source_sha256 is not None and (scan.size, scan.modified) == (row.source_size, row.source_modified)


def present_scan(row: PageRow) -> Scan:
    """What now lies in a page's place. Its size is negative if nothing does."""
    if row.source_size == REPLACED:
        return row.scan
    return replace(file_scan(row.source), member=row.member, frame=row.frame)


def is_still_there(row: PageRow) -> bool:
    """Whether a page's own image lies in its place."""
    scan = present_scan(row)
    if scan.size < 0:
        return False
    # Files that were copied together may have one size and one time.
    if is_untouched(row, scan) and not (scan.is_whole_file and row.image):
        return True
    try:
        return image_digest(scan) == row.image if row.image else file_digest(scan) == row.source_sha256
    except InputError as error:
        return isinstance(error, PassingError)


def _compared(text: str) -> str:
    return fold_for_search("".join(text.split()))


def _likest_pairs(texts: list[str], others: list[str]) -> list[list[int]]:
    """The places of those that may be of one page, the most alike first."""
    likeness = process.cdist(texts, others, scorer=Levenshtein.normalized_similarity, score_cutoff=_SAME_PAGE)
    pairs = np.argwhere(likeness >= _SAME_PAGE)
    return pairs[np.argsort(-likeness[*pairs.T], kind="stable")].tolist()
