"""Checking every file that an archive stores."""

from collections.abc import Iterator
from typing import NamedTuple

from wenyuan.archive import catalogue, checksums
from wenyuan.archive.corrections import Log
from wenyuan.archive.schemas import TABLES
from wenyuan.archive.store import Store
from wenyuan.pipeline.model_choice import stored_id


class Checked(NamedTuple):
    name: str  # within the archive
    is_sound: bool


def verify(store: Store) -> Iterator[Checked]:
    """Each table's files, those that should be there too; then each model, and the corrections."""
    records = store.path / checksums.FOLDER
    recorded = (path.relative_to(records) for path in records.rglob("*.parquet.json"))
    files = {(path.parent.as_posix(), path.name.removesuffix(".parquet.json")) for path in recorded}
    files |= {*store.stored_files("scans"), *store.stored_files("corpus")}
    files |= {(table, section) for section in catalogue.sections(store) for table in TABLES}
    for table, part in sorted(files):
        yield Checked(f"{table}/{part}.parquet", store.is_sound(table, part, thorough=True))
    for folder in sorted(store.path.glob("models/[!.]*")):
        yield Checked(f"models/{folder.name}", stored_id(folder) == folder.name)
    for book in catalogue.lost_books(store):
        yield Checked(f"pages of the book {book}", False)
    if (log := Log(store.path)).path.exists():
        yield Checked(log.path.name, log.is_sound())
