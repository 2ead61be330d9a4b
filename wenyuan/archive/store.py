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
from wenyuan.archive.corrections import LOG, STRICT_FROM
from wenyuan.archive.tables import decode_table
from wenyuan.io.files import replacing
from wenyuan.records.errors import ArchiveError, BusyError

FORMAT_VERSION = 3
# The folder of a second copy of each page table, without which a section's other tables would be of no use.
SPARE = "spare"
# Scans and texts are written independently.
Half = Literal["scans", "corpus"]
_FOLDERS: dict[Half, tuple[str, ...]] = {
    "scans": ("pages", "glyphs", "features", SPARE, "previous"),
    "corpus": ("documents", "sources"),
}
# A file and its checksum are replaced one after the other, so a reader that falls between them looks again.
_ATTEMPTS = 3
_PAUSE = 0.1


def _half(name: str) -> Half:
    """That to which a table or a file belongs."""
    return "corpus" if name.partition("/")[0] in _FOLDERS["corpus"] else "scans"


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
            if commits.committed(self.path, half).exists():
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
                partial.write_text(json.dumps({"format_version": FORMAT_VERSION, STRICT_FROM: 0}))
        return cls(path)

    def manifest(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / MANIFEST).read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            raise ArchiveError(f"{self.path} is not an archive: it has no {MANIFEST}") from None
        except (ValueError, TypeError):
            raise ArchiveError(f'{self.path / MANIFEST} is damaged: replace it with {{"format_version": 1}}') from None

    def file(self, table: str, part: str) -> Path:
        return self._latest(f"{table}/{part}.parquet")

    def parts(self, table: str) -> list[str]:
        folders = commits.committed(self.path, _half(table)), self.path
        return sorted({path.stem for folder in folders for path in (folder / table).glob("[!._]*.parquet")})

    def read(self, table: str, part: str, columns: Sequence[str] | None = None) -> pa.Table:
        try:
            return decode_table(self.content(table, part), Path(table).name, columns)
        except (OSError, pa.ArrowException) as error:
            raise self._damage(table, part) from error

    def content(self, table: str, part: str) -> bytes:
        """A file's bytes, which have been checked against its checksum."""
        for _ in range(_ATTEMPTS):
            with suppress(FileNotFoundError):
                content = self.file(table, part).read_bytes()
                checksum = self.checksum(table, part)
                if checksum is None or checksum.holds_for(content):
                    return content
            time.sleep(_PAUSE)
        raise self._damage(table, part)

    def checksum(self, table: str, part: str) -> Checksum | None:
        name = f"{table}/{part}.parquet"
        return Checksum.load(commits.committed(self.path, _half(table)), name) or Checksum.load(self.path, name)

    def is_sound(self, table: str, part: str, thorough: bool = False) -> bool:
        """Whether a file is as it was written. Unless the check is `thorough`, one that is untouched is not read."""
        checksum = self.checksum(table, part)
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
        """Give the sound files of format 1 their checksums, and mark the format. This can stop at any point.

        No table changes: a row that has no id is known by its name until it is next written.
        """
        manifest = self.manifest()
        if half not in manifest.get("generations", ()):
            for table, part in self.stored_files(half):
                if self.is_sound(table, part):
                    writer.record(f"{table}/{part}.parquet")
        elif manifest["format_version"] == FORMAT_VERSION:
            return
        log = self.path / LOG
        strict_from = manifest.get(STRICT_FROM, log.stat().st_size if log.exists() else 0)
        writer.commit(manifest={"format_version": FORMAT_VERSION, STRICT_FROM: strict_from})

    def _latest(self, name: str) -> Path:
        """A file that has been committed counts, though its writer has not yet moved it into place."""
        moving = commits.committed(self.path, _half(name)) / name
        return moving if moving.exists() else self.path / name

    def _lock(self, half: Half) -> FileLock:
        return FileLock(self.path / f".{half}.lock")

    def _damage(self, table: str, part: str) -> ArchiveError:
        # A disk can change a file's content and not its time. Touching it makes the next quick check read it.
        with suppress(OSError):
            os.utime(self.file(table, part))
        return ArchiveError(f"{self.file(table, part)} is damaged or missing: run the command that wrote it again")
