"""Which stored document a document of a source is. It is known by its content, its id, or as a slight change."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from rapidfuzz import fuzz, process

from wenyuan.corpus.stored import StoredDocuments
from wenyuan.io.web import is_address

# A row is a changed one if this share of its opening is the same.
_SAME_ROW = 80
# And so is a whole file.
_SAME_FILE = 50
_COMPARED = 2000
# No more pairs of rows are compared than this, but for those that have the same number.
_MOST_PAIRS = 20_000_000


class _Stored(NamedTuple):
    number: int
    id: str
    opening: str


class Matcher:
    """Each stored document is matched once. One whose file is gone may be found in any other."""

    def __init__(self, stored: StoredDocuments) -> None:
        self._stored = stored
        self._taken: set[int] = set()
        self._by_digest: dict[str, dict[int, list[int]]] = {}

    def is_new(self, source: str) -> bool:
        """Whether the archive has nothing that a changed document of this source could replace."""
        return not (len(self._stored.numbers_from(source)) or Path(source).name in self._gone)

    @property
    def has_gone_sources(self) -> bool:
        return bool(self._gone)

    def same(self, source: str, digest: int) -> int | None:
        """The number of the stored document that has this very text."""
        if source not in self._by_digest:
            self._by_digest[source] = self._digests([source])
        for pool in (self._by_digest[source], self._gone_by_digest):
            if numbers := pool.get(digest):
                self._taken.add(numbers[-1])
                return numbers.pop()
        return None

    def changed(self, sources: dict[str, pa.Table], reread: set[str]) -> dict[str, list[int | None]]:
        """For each of each source's remaining documents, the stored one that it replaces.

        A source that is `reread` is the same file, understood otherwise, so its rows are known by their numbers.
        """
        left = {source: self._left(source) for source in sources}
        numbers = sorted({number for own in left.values() for number in own})
        openings = (text[:_COMPARED] for text in self._stored.read(numbers, "text"))
        old = {each.number: each for each in map(_Stored, numbers, self._stored.read(numbers, "id"), openings)}
        return {
            source: self._replaced(source, table, [old[number] for number in left[source]], source in reread)
            for source, table in sources.items()
        }

    def _left(self, source: str) -> list[int]:
        earlier = [source] if len(self._stored.numbers_from(source)) else self._gone.get(Path(source).name, [])
        numbers = (number for each in earlier for number in self._stored.numbers_from(each).tolist())
        return [number for number in numbers if number not in self._taken]

    def _replaced(self, source: str, table: pa.Table, old: Sequence[_Stored], is_reread: bool) -> list[int | None]:
        by_id = {each.id: each for each in old}
        total = len(self._stored.numbers_from(source))
        # Where most rows have stayed, the others were edited. Otherwise the file holds other rows, as a feed does.
        is_edited = len(old) <= max(1, total / 2) and len(old) * len(table) < _MOST_PAIRS and not is_address(source)
        openings = {each.number: each.opening for each in old if is_edited}
        replaced = []
        for own_id, has_id, text in zip(*(table[name].to_pylist() for name in ("id", "has_id", "text")), strict=True):
            namesake = by_id.get(own_id)
            opening = text[:_COMPARED]
            least = _SAME_FILE if own_id == source else _SAME_ROW
            if namesake and (has_id or is_reread or fuzz.ratio(opening, namesake.opening) >= least):
                number = namesake.number
            else:
                best = None if has_id else process.extractOne(opening, openings, scorer=fuzz.ratio, score_cutoff=least)
                number = best[2] if best else -1
            replaced.append(None if number < 0 or number in self._taken else number)
            self._taken.add(number)
            openings.pop(number, None)
        return replaced

    @cached_property
    def _gone(self) -> dict[str, list[str]]:
        """The files that are no longer there, by their names."""
        gone = defaultdict(list)
        for source in (each for each in self._stored.sources if not is_address(each) and not Path(each).exists()):
            gone[Path(source).name].append(source)
        return dict(gone)

    @cached_property
    def _gone_by_digest(self) -> dict[int, list[int]]:
        return self._digests([source for sources in self._gone.values() for source in sources])

    def _digests(self, sources: Sequence[str]) -> dict[int, list[int]]:
        numbers = defaultdict(list)
        for own in (self._stored.numbers_from(source)[::-1] for source in reversed(sources)):
            for number, digest in zip(own.tolist(), self._stored.digests[own].tolist(), strict=True):
                numbers[digest].append(number)
        return numbers
