"""Corrections: an append-only log of what stands at which place on a scan."""

import json
import math
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from filelock import FileLock

from wenyuan.archive.commits import MANIFEST
from wenyuan.archive.edits import Edit
from wenyuan.archive.page_row import id_of_name
from wenyuan.records.errors import ArchiveError

LOG = "corrections.jsonl"
# In the manifest: from this offset on, any whole line that is no entry is damage. Formats 1 and 2 kept a line that
# a crash had cut short.
STRICT_FROM = "log_is_strict_from"


@dataclass(frozen=True)
class Entry:
    """One step of one person. It changes some glyphs, or withdraws an earlier step, or is an `act`."""

    edits: Sequence[Edit] = ()
    author: str = ""
    tab: str = ""  # the browser tab in which it was made, and from which it can be undone
    undo: str | None = None
    redo: str | None = None  # the withdrawn entry that it repeats
    act: Literal["confirm", "take", "sample", "dismiss"] | None = None
    pages: Sequence[str] = ()  # what `act` is done to: a book, its first page and its last
    page_id: str = ""  # of the page that it confirms, samples, or keeps as it is
    details: dict[str, Any] = field(default_factory=dict)  # what a sample found, or which difference is dismissed
    id: str = field(default_factory=lambda: os.urandom(8).hex())
    at: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))

    @property
    def targets(self) -> set[str]:
        """The ids of the pages whose text or standing it changes."""
        if self.act == "confirm":
            return {self.page_id or id_of_name(self.pages[0], self.pages[1])}
        return {edit.target for edit in self.edits}

    def encode(self) -> bytes:
        fields = {name: value for name, value in vars(self).items() if value}
        fields["edits"] = [edit.fields() for edit in self.edits]
        # The time comes last, so that a line that was written to its end can be told from one that was not.
        fields["at"] = fields.pop("at")
        return json.dumps(fields, ensure_ascii=False).encode()

    @classmethod
    def decode(cls, line: bytes) -> Self | None:
        """None for a line that a crash cut short, which was never acknowledged."""
        try:
            fields: dict[str, Any] = json.loads(line)
            fields["edits"] = [Edit.from_fields(each) for each in ([] if "undo" in fields else fields["edits"])]
            return cls(**fields)
        except (ValueError, TypeError, LookupError):
            return None


class Log:
    def __init__(self, archive: Path) -> None:
        self.path = archive / LOG
        self.lock = FileLock(archive / ".corrections.lock")
        self._standing: dict[str, Entry] = {}
        self._read = 0
        self._strict_from = json.loads((archive / MANIFEST).read_bytes()).get(STRICT_FROM, math.inf)

    def since(self, offset: int) -> Iterator[tuple[Entry | None, int]]:
        """Each whole line after so many bytes, with the offset of its end."""
        if self.path.exists():
            with self.path.open("rb") as stream:
                stream.seek(offset)
                for line in stream:
                    entry = Entry.decode(line)
                    # A last line that makes no sense may still be being written.
                    if entry or line.endswith(b"\n"):
                        if not entry and self._is_damage(line, offset):
                            raise self._damage(offset)
                        offset += len(line)
                        yield entry, offset

    def entries(self) -> list[Entry]:
        """The entries that stand, oldest first. Only what was appended since the last call is read."""
        for entry, end in self.since(self._read):
            self._read = end
            if entry and entry.undo:
                self._standing.pop(entry.undo, None)
            elif entry:
                self._standing[entry.id] = entry
        return list(self._standing.values())

    def edits(self) -> Iterator[tuple[str, Edit]]:
        """Each edit that stands, with the id of its entry."""
        return ((entry.id, edit) for entry in self.entries() for edit in entry.edits)

    def by_page(self) -> dict[str, list[tuple[str, Edit]]]:
        """Those edits by the ids of their pages."""
        edits = defaultdict(list)
        for entry, edit in self.edits():
            edits[edit.target].append((entry, edit))
        return edits

    def is_sound(self) -> bool:
        try:
            self.entries()
        except ArchiveError:
            return False
        return True

    def add(self, entry: Entry) -> None:
        """The entry is on disk when this returns. It takes the place of a last line that a crash cut short."""
        with self.lock, self.path.open("a+b") as log:
            log.seek(max(0, log.tell() - 1))
            if log.read(1) not in (b"", b"\n"):
                log.seek(0)
                last = log.read().rpartition(b"\n")[2]
                if Entry.decode(last) or last.endswith(b'"}'):
                    log.write(b"\n")
                else:
                    log.truncate(log.tell() - len(last))
            log.write(entry.encode() + b"\n")
            log.flush()
            os.fsync(log.fileno())

    def _is_damage(self, line: bytes, offset: int) -> bool:
        is_cut_short = line.startswith(b"{") and not line.rstrip().endswith(b'"}')
        return bool(line.strip()) and (offset >= self._strict_from or not is_cut_short)

    def _damage(self, offset: int) -> ArchiveError:
        number = self.path.read_bytes()[:offset].count(b"\n") + 1
        remedy = "mend it, take the file from a backup, or delete the line and lose its correction"
        return ArchiveError(f"line {number} of {self.path} is damaged: {remedy}")
