"""The archive's folder: its version, its lock, and all-or-nothing changes to its files."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from wenyuan.archive.schemas import TABLES
from wenyuan.errors import ArchiveError
from wenyuan.files import replacing

FORMAT_VERSION = 1
MANIFEST = "archive.json"


def is_archive(path: Path) -> bool:
    return (path / MANIFEST).is_file()


class Store:
    """A table is a folder of Parquet files. Nothing in the archive depends on where the archive lies."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).resolve()
        version = self.manifest().get("format_version", 0)
        if version > FORMAT_VERSION:
            raise ArchiveError(f"{path} has archive format {version}: upgrade Wenyuan to open it")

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

    def update_manifest(self, **changes: Any) -> None:
        with FileLock(self.path / ".manifest.lock"), replacing(self.path / MANIFEST) as partial:
            partial.write_text(json.dumps(self.manifest() | changes, indent=2, ensure_ascii=False), "utf-8")

    def file(self, table: str, part: str) -> Path:
        return self.path / table / f"{part}.parquet"

    def parts(self, table: str) -> list[str]:
        return sorted(path.stem for path in (self.path / table).glob("[!._]*.parquet"))

    def read(self, table: str, part: str, columns: Sequence[str] | None = None) -> pa.Table:
        try:
            with pq.ParquetFile(self.file(table, part), page_checksum_verification=True) as file:
                return _with_later_columns(file.read(columns, use_threads=False), Path(table).name, columns)
        except (OSError, pa.ArrowInvalid) as error:
            remedy = "run the command that wrote it again"
            raise ArchiveError(f"{self.file(table, part)} is damaged or missing: {remedy}") from error

    def rows(self, table: str, part: str) -> int | None:
        """How many rows a file's footer promises, or None if the file is missing or cut short."""
        try:
            return pq.read_metadata(self.file(table, part)).num_rows
        except (OSError, pa.ArrowInvalid):
            return None

    @contextmanager
    def writing(self, half: str) -> Iterator["Writer"]:
        """Be the only writer of the `scans` or of the `corpus`. The lock ends with the process, however that ends."""
        try:
            lock = FileLock(self.path / f".{half}.lock").acquire(timeout=0)
        except Timeout:
            raise ArchiveError(f"another run is writing to {self.path}: wait for it to end, or stop it") from None
        with lock:
            writer = Writer(self, self.path / "work" / half)
            writer.recover()
            yield writer


class Writer:
    """A change is written to a staging folder, in the archive's own shape, and made real by renaming that folder."""

    def __init__(self, store: Store, work: Path) -> None:
        self.store, self.work = store, work

    def staging(self) -> Path:
        return self.work / "staging" / os.urandom(8).hex()

    def commit(self, staging: Path) -> None:
        staging.rename(self.work / "committed")
        self._apply()

    def write(self, files: Mapping[str, pa.Table]) -> None:
        """Commit tables under their paths within the archive."""
        staging = self.staging()
        for name, table in files.items():
            write_table(staging / name, table)
        self.commit(staging)

    def recover(self) -> None:
        """Finish a commit that was interrupted, and discard changes that were never committed."""
        self._apply()
        shutil.rmtree(self.work / "staging", ignore_errors=True)

    def _apply(self) -> None:
        committed = self.work / "committed"
        for source in sorted(path for path in committed.rglob("*") if path.is_file()):
            target = self.store.path / source.relative_to(committed)
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
        shutil.rmtree(committed, ignore_errors=True)


def _with_later_columns(rows: pa.Table, table: str, columns: Sequence[str] | None) -> pa.Table:
    """Add, as nulls, the wanted columns that did not exist when a file was written."""
    if table not in TABLES:
        return rows
    wanted = list(columns or TABLES[table].names)
    for name in wanted:
        if name not in rows.schema.names:
            rows = rows.append_column(TABLES[table].field(name), pa.nulls(len(rows), TABLES[table].field(name).type))
    return rows.select(wanted)


def write_table(path: Path, table: pa.Table) -> None:
    with replacing(path) as partial:
        pq.write_table(table, partial, compression="zstd", write_page_checksum=True)
