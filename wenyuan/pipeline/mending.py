"""Putting right, before a run plans, what is damaged in an archive's page tables."""

from contextlib import suppress

from wenyuan.archive import catalogue
from wenyuan.archive.checksums import Checksum
from wenyuan.archive.commits import Writer
from wenyuan.archive.schemas import TABLES
from wenyuan.archive.store import SPARE, Store
from wenyuan.pipeline.recorded import Recorded
from wenyuan.records.errors import ArchiveError


def mended(store: Store, writer: Writer) -> Recorded:
    """What the archive holds, once each page table that cannot be read has been replaced by its spare copy.

    A section that has neither goes to `damaged/`, which makes its pages new again, and its books are noted as lost.
    """
    recorded = Recorded(store)
    unlisted = [section for section, tables in recorded.damaged.items() if "pages" in tables]
    for section in unlisted:
        if store.is_sound(SPARE, section, thorough=True):
            writer.stage({f"pages/{section}.parquet": store.content(SPARE, section)})
            writer.commit()
        else:
            _give_up(store, writer, section)
    for section in recorded.filled.keys() - recorded.damaged.keys():
        _note_times(store, writer, section)
    return Recorded(store) if unlisted else recorded


def _give_up(store: Store, writer: Writer, section: str) -> None:
    books = set()
    for table in ("glyphs", "features"):
        with suppress(ArchiveError):
            books.update(store.read(table, section, ["book"])["book"].unique().to_pylist())
    files = {table: store.file(table, section) for table in (*TABLES, SPARE)}
    writer.stage(
        {f"damaged/{table}-{section}.bin": file.read_bytes() for table, file in files.items() if file.exists()}
    )
    lost = sorted({*catalogue.lost_books(store), *books})
    writer.commit([f"{table}/{section}.parquet" for table in files], {catalogue.LOST: lost})


def _note_times(store: Store, writer: Writer, section: str) -> None:
    """Files that copying has touched get their new times recorded, so that they are not read in every run."""
    for table in TABLES:
        name = f"{table}/{section}.parquet"
        checksum = Checksum.load(store.path, name)
        if checksum is None or checksum.modified != (store.path / name).stat().st_mtime_ns:
            writer.record(name)
    if store.checksum(SPARE, section) and not store.is_sound(SPARE, section):
        writer.stage({f"{SPARE}/{section}.parquet": store.content("pages", section)})
        writer.commit()
