"""Corrections: an append-only log of what stands at which place on a scan."""

import json
import os
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from filelock import FileLock

from wenyuan.archive.edits import Edit
from wenyuan.archive.page_row import Key

LOG = "corrections.jsonl"


@dataclass(frozen=True)
class Entry:
    """One step of one person. It changes some glyphs, or withdraws an earlier step, or shares out the work."""

    edits: Sequence[Edit] = ()
    author: str = ""
    tab: str = ""  # the browser tab in which it was made, and from which it can be undone
    undo: str | None = None
    redo: str | None = None  # the withdrawn entry that it repeats
    act: Literal["confirm", "take"] | None = None
    pages: Sequence[str] = ()  # what `act` is done to: a book, its first page and its last
    id: str = field(default_factory=lambda: os.urandom(8).hex())
    at: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))

    @property
    def keys(self) -> set[Key]:
        """The pages whose text or standing it changes."""
        if self.act == "confirm":
            return {(self.pages[0], self.pages[1])}
        return {(edit.book, edit.page) for edit in self.edits}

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

    def since(self, offset: int) -> Iterator[tuple[Entry | None, int]]:
        """Each whole line after so many bytes, with the offset of its end."""
        if self.path.exists():
            with self.path.open("rb") as stream:
                stream.seek(offset)
                for line in stream:
                    entry = Entry.decode(line)
                    # A last line that makes no sense may still be being written.
                    if entry or line.endswith(b"\n"):
                        offset += len(line)
                        yield entry, offset

    def entries(self) -> list[Entry]:
        """The entries that stand, oldest first. Only what was appended since the last call is read."""
        for entry, self._read in self.since(self._read):  # noqa: B020
            if entry and entry.undo:
                self._standing.pop(entry.undo, None)
            elif entry:
                self._standing[entry.id] = entry
        return list(self._standing.values())

    def edits(self) -> Iterator[tuple[str, Edit]]:
        """Each edit that stands, with the id of its entry."""
        return ((entry.id, edit) for entry in self.entries() for edit in entry.edits)

    def by_page(self) -> dict[Key, list[tuple[str, Edit]]]:
        edits = defaultdict(list)
        for entry, edit in self.edits():
            edits[edit.book, edit.page].append((entry, edit))
        return edits

    def is_sound(self) -> bool:
        """Whether every line that was written to its end is an entry."""
        return all(Entry.decode(line) or not line.endswith(b'"}') for line in self.path.read_bytes().splitlines())

    def add(self, entry: Entry) -> None:
        """The entry is on disk when this returns."""
        with self.lock, self.path.open("a+b") as log:
            log.seek(max(0, log.tell() - 1))
            log.write((b"" if log.read(1) in (b"", b"\n") else b"\n") + entry.encode() + b"\n")
            log.flush()
            os.fsync(log.fileno())


def in_force(edits: Iterable[tuple[str, Edit]], set_aside: Container[str] | None) -> list[tuple[str, Edit]]:
    """A page's edits, but for those of the entries that were made on another scan."""
    return [(entry, edit) for entry, edit in edits if entry not in (set_aside or ())]
