"""What becomes of a book's recorded pages, once its scans have been matched with them."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

from wenyuan.archive.commits import Writer
from wenyuan.archive.moves import Move, commit_moves
from wenyuan.archive.page_row import PageRow
from wenyuan.io import remote
from wenyuan.pipeline.matching import Matching, is_still_there, is_untouched
from wenyuan.pipeline.model_choice import ModelChoice
from wenyuan.pipeline.outcome import Outcome
from wenyuan.pipeline.recorded import Recorded
from wenyuan.records.errors import InputError
from wenyuan.records.naming import free_name
from wenyuan.records.scan import REPLACED, UNSEEN, Scan
from wenyuan.scans.contents import file_digest
from wenyuan.scans.sources import page_name


class Mover:
    def __init__(self, recorded: Recorded, writer: Writer, models: ModelChoice, outcome: Outcome) -> None:
        self._recorded = recorded
        self._writer = writer
        self._models = models
        self._outcome = outcome
        self.book_names = {book.casefold() for book in recorded.sections}  # those that are taken

    def settle(self, book: str, origin: str, rows: list[PageRow], found: Matching) -> None:
        """Commit each known page's name and place, and take those of the book's `rows` that have lost theirs out."""
        matched = found.same | found.rescans
        leaving = _leaving(rows, found)
        unsettled = found.ids | {row.id for row in leaving}
        unmoved = {row.id for scan, row in matched.items() if row.book == book and row.scan.file == scan.file}
        taken = {row.page.casefold() for row in rows if row.id in unmoved or row.id not in unsettled}
        moves = []
        for scan, row in sorted(matched.items(), key=lambda pair: pair[0].order):
            after = row if row.id in unmoved else replace(row, book=book, page=page_name(scan, taken))
            if scan in found.same:
                after = replace(after.found_at(origin, scan), source_sha256=_digest_of_file(row, scan))
                self._outcome.pages_moved += (after.key, after.source) != (row.key, row.source)
            elif row.id not in unmoved:
                # Its reading is of another scan until the one in its new place has been read.
                after = after.found_at(origin, replace(scan, size=UNSEEN))
            moves.append(Move(row, after))
        if not rows:
            for row in self._stragglers(found):
                moves.append(Move(row, replace(row, book=book, page=free_name([row.page], taken))))
        moves += self._displaced(book, leaving)
        if moves := [move for move in moves if move.before != move.after]:
            self._commit(book, moves)

    def _stragglers(self, found: Matching) -> list[PageRow]:
        """Of a book that has moved as a whole, the few pages whose scans were already gone."""
        origins = {(row.book, row.origin) for row in found.same.values()}
        if len(origins) != 1:
            return []
        ((book, origin),) = origins
        ids = found.ids
        places = {scan.file for scan in (*found.same, *found.new)}
        rest = [row for row in self._recorded.pages_of(book) if row.id not in ids and row.scan.file not in places]
        return rest if 0 < len(rest) < len(ids) and origin and not remote.examine(origin) else []

    def _displaced(self, book: str, rows: list[PageRow]) -> list[Move]:
        """Pages that have lost their place leave for a book of their own. A failure is only forgotten."""
        moves = [Move(row, None) for row in rows if row.status == "failed"]
        if kept := [row for row in rows if row.status != "failed"]:
            name = free_name([f"{book} (earlier)"], self.book_names)
            moves += [Move(row, replace(row, book=name, origin="", source_size=REPLACED)) for row in kept]
            self._outcome.displaced += Counter({(book, name): sum(row.status == "done" for row in kept)})
        return moves

    def _commit(self, book: str, moves: list[Move]) -> None:
        """A new book takes the model of the one from which most of its pages come; and its record, if none stay."""
        flows = Counter((before.book, after.book) for before, after in moves if after and after.book != before.book)
        parents = {new: old for (old, new), _ in reversed(flows.most_common()) if new not in self._recorded.sections}
        renamed = {}
        manifest = {}
        for new, old in parents.items():
            manifest = self._models.follow(old, new)
            if flows[old, new] >= sum(row.status != "failed" for row in self._recorded.pages_of(old)):
                renamed[old] = new
        commit_moves(self._recorded.store, self._writer, moves, renamed, manifest)
        self._recorded.note_moves([before for before, _ in moves], [after for _, after in moves if after])
        emptied = {old for old, _ in flows} - self._recorded.sections.keys() - {book}
        self.book_names -= {name.casefold() for name in emptied}


def _leaving(rows: list[PageRow], found: Matching) -> list[PageRow]:
    ids = found.ids
    leaving = {row.id: row for row in found.displaced}
    # A file of many pages that could not be opened was recorded as one page, which its pages now replace.
    if any(not scan.is_whole_file for scan in (*found.same, *found.rescans, *found.new)):
        leaving |= {row.id: row for row in rows if row.status == "failed" and row.scan.is_whole_file}
    # If nothing else is left of the book, the pages whose scans are gone go with the others.
    staying = [row for row in rows if row.id not in leaving]
    is_replaced = any(row.status == "done" for row in leaving.values()) and not found.unreadable
    if is_replaced and not any(row.id in ids or is_still_there(row) for row in staying):
        return rows
    return list(leaving.values())


def shared_file_digest(scan: Scan) -> str | None:
    """That of a file of many pages."""
    with suppress(InputError):
        return None if scan.is_whole_file else file_digest(scan)
    return None


def _digest_of_file(row: PageRow, scan: Scan) -> str | None:
    """That of the file in which a known page has been found."""
    if is_untouched(row, scan) and row.scan.is_whole_file == scan.is_whole_file:
        return row.source_sha256
    return row.image if scan.is_whole_file else shared_file_digest(scan)
