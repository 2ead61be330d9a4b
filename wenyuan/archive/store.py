"""The archive's folder: its version, its locks, and reading its files."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, Self

import pyarrow as pa
from filelock import FileLock, Timeout

from wenyuan.archive import commits
from wenyuan.archive.checksums import Checksum
from wenyuan.archive.commits import MANIFEST, Writer
from wenyuan.archive.tables import decode_table
from wenyuan.io.files import replacing
from wenyuan.records.errors import ArchiveError, BusyError

FORMAT_VERSION = 2
# Scans and texts are written independently.
Half = Literal["scans", "corpus"]
_FOLDERS: dict[Half, tuple[str, ...]] = {
    "scans": ("pages", "glyphs", "features", "previous"),
    "corpus": ("documents", "sources"),
}
# A file and its checksum are replaced one after the other, so a reader that falls between them looks again.
_ATTEMPTS, _PAUSE = 3, 0.1


def is_archive(path: Path) -> bool:
    return (path / MANIFEST).is_file()


class Store:
    """A table is a folder of Parquet files. Nothing in the archive depends on where the archive lies."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).resolve()
        version = self.manifest().get("format_version", 0)
        if version > FORMAT_VERSION:
            raise ArchiveError(f"{path} has archive format {version}: upgrade Wenyuan to open it")
        for half in _FOLDERS:
            if commits.is_interrupted(self.path, half):
                with suppress(Timeout, PermissionError), self._lock(half).acquire(timeout=0):
                    commits.complete(self.path, half)

    @classmethod
    def create(cls, path: str | Path) -> Self:
        """Open an archive, making it if the folder is new or empty."""
        path = Path(path)
        if not (path / MANIFEST).exists():
            if path.is_file() or any(not entry.name.startswith(".") for entry in path.glob("*")):
                raise ArchiveError(f"{path} exists and is not an archive: name a new or empty folder")
            with replacing(path / MANIFEST) as partial:
                partial.write_text(json.dumps({"format_version": FORMAT_VERSION}))
        return cls(path)

    def manifest(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / MANIFEST).read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            raise ArchiveError(f"{self.path} is not an archive: it has no {MANIFEST}") from None
        except (ValueError, TypeError):
            raise ArchiveError(f'{self.path / MANIFEST} is damaged: replace it with {{"format_version": 1}}') from None

    def file(self, table: str, part: str) -> Path:
        return self.path / table / f"{part}.parquet"

    def parts(self, table: str) -> list[str]:
        return sorted(path.stem for path in (self.path / table).glob("[!._]*.parquet"))

    def read(self, table: str, part: str, columns: Sequence[str] | None = None) -> pa.Table:
        try:
            return decode_table(self.content(table, part), Path(table).name, columns)
        except (OSError, pa.ArrowException) as error:
            raise self._damage(table, part) from error

    def content(self, table: str, part: str) -> bytes:
        """A file's bytes, which have been checked against its checksum."""
        for _ in range(_ATTEMPTS):
            try:
                content = self.file(table, part).read_bytes()
            except FileNotFoundError:
                break
            checksum = Checksum.load(self.path, f"{table}/{part}.parquet")
            if checksum is None or checksum.holds_for(content):
                return content
            time.sleep(_PAUSE)
        raise self._damage(table, part)

    def is_sound(self, table: str, part: str, thorough: bool = False) -> bool:
        """Whether a file is as it was written. Unless the check is `thorough`, one that is untouched is not read."""
        checksum = Checksum.load(self.path, f"{table}/{part}.parquet")
        try:
            status = self.file(table, part).stat()
            if checksum is None:
                self.read(table, part)
            elif thorough or (status.st_size, status.st_mtime_ns) != (checksum.size, checksum.modified):
                self.content(table, part)
        except (OSError, ArchiveError):
            return False
        return True

    def is_busy(self, half: Half) -> bool:
        try:
            with self._lock(half).acquire(timeout=0):
                return False
        except Timeout:
            return True

    @contextmanager
    def writing(self, half: Half, wait: bool = False) -> Iterator[Writer]:
        """Be the only writer of half the archive. The lock ends with the process, however that ends."""
        try:
            # A reader may hold the lock for a moment, to complete a commit.
            lock = self._lock(half).acquire(timeout=-1 if wait else 1)
        except Timeout:
            raise BusyError(f"another run is writing to {self.path}: wait for it to end, or stop it") from None
        with lock:
            writer = Writer(self.path, half)
            writer.recover(_FOLDERS[half])
            self._upgrade(writer, half)
            yield writer

    def stored_files(self, half: Half) -> Iterator[tuple[str, str]]:
        """The table and part of each Parquet file."""
        for folder in _FOLDERS[half]:
            for path in sorted((self.path / folder).rglob("[!._]*.parquet")):
                yield path.parent.relative_to(self.path).as_posix(), path.stem

    def _upgrade(self, writer: Writer, half: Half) -> None:
        """Give the sound files of format 1 their checksums. No table changes, so this can stop at any point."""
        if half in self.manifest().get("generations", ()):
            return
        for table, part in self.stored_files(half):
            if self.is_sound(table, part):
                writer.record(f"{table}/{part}.parquet")
        writer.commit(manifest={"format_version": FORMAT_VERSION})

    def _lock(self, half: Half) -> FileLock:
        return FileLock(self.path / f".{half}.lock")

    def _damage(self, table: str, part: str) -> ArchiveError:
        # A disk can change a file's content and not its time. Touching it makes the next quick check read it.
        with suppress(OSError):
            os.utime(self.file(table, part))
        return ArchiveError(f"{self.file(table, part)} is damaged or missing: run the command that wrote it again")
