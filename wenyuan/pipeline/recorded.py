"""Where an archive's books lie. This is all that planning holds of the pages of books other than the current one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from wenyuan.archive import catalogue
from wenyuan.archive.checksums import Checksum
from wenyuan.archive.commits import Writer
from wenyuan.archive.page_row import PageRow, relocated
from wenyuan.archive.schemas import TABLES
from wenyuan.archive.store import Store
from wenyuan.records.errors import ArchiveError, InputError
from wenyuan.records.scan import Scan
from wenyuan.scans.parcels import sha256

COLUMNS = (
    *("book", "page", "status", "error", "glyphs", "confidence", "expected_accuracy", "section"),
    *("origin", "source", "member", "frame", "source_size", "source_modified", "source_sha256"),
    *("model", "embedding_id", "layout_version", "forced_direction", "forced_turns"),
)
_SURVEYED = ("book", "origin", "status", "source", "source_size", "source_modified")


class Recorded:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.damaged: dict[str, list[str]] = {}  # the tables of each section that has a damaged one
        self.filled: Counter[str] = Counter()  # the pages of each section
        self.sections: dict[str, list[str]] = defaultdict(list)  # of each book
        self.names: dict[str, str] = {}  # of the book at each origin
        self._fingerprints: Counter[str] = Counter()
        self._pages = lru_cache(maxsize=4)(lambda section: catalogue.read_pages(store, section, COLUMNS))
        for section in catalogue.sections(store):
            self._survey(section)

    def pages_of(self, book: str) -> list[PageRow]:
        return [row for section in self.sections.get(book, ()) for row in self._pages(section) if row.book == book]

    def is_unchanged(self, origin: str, scans: Iterable[Scan]) -> bool:
        """Whether just these pages were read from an origin, with these sizes and times. No table is opened."""
        fingerprint = sum(hash(("done", scan.source, scan.size, scan.modified)) for scan in scans)
        return origin in self.names and self._fingerprints[origin] == fingerprint

    def mend(self, writer: Writer) -> None:
        """Move each section that cannot be listed to `damaged/`, which makes its pages new again.

        Files that copying has touched get their new times recorded, so that they are not read in every run.
        """
        for section in self.filled.keys() - self.damaged.keys():
            for table in TABLES:
                checksum = Checksum.load(self.store.path, f"{table}/{section}.parquet")
                if checksum is None or checksum.modified != self.store.file(table, section).stat().st_mtime_ns:
                    writer.record(f"{table}/{section}.parquet")
        for section in (name for name, tables in self.damaged.items() if "pages" in tables):
            (self.store.path / "damaged").mkdir(exist_ok=True)
            for path in (self.store.file(table, section) for table in TABLES):
                if path.exists():
                    path.replace(self.store.path / "damaged" / f"{path.parent.name}-{path.name}")
            writer.commit(remove=[f"{table}/{section}.parquet" for table in TABLES])

    def _survey(self, section: str) -> None:
        try:
            table = self.store.read("pages", section, _SURVEYED)
        except ArchiveError:
            self.damaged[section] = ["pages"]
            return
        if tables := catalogue.damaged_tables(self.store, section):
            self.damaged[section] = tables
        self.filled[section] = len(table)
        books, origins, *files = (column.to_numpy().tolist() for column in table.columns)
        for origin, file in zip(origins, zip(*files, strict=True), strict=True):
            self._fingerprints[origin] += hash(file)
        for book, origin in dict.fromkeys(zip(books, origins, strict=True)):
            self.names[relocated(origin, self.store.path)] = book
            if section not in self.sections[book][-1:]:
                self.sections[book].append(section)


def has_changed(row: PageRow, scan: Scan) -> bool:
    """Whether the content differs. A file is hashed only if its size or time does."""
    if row.source_sha256 is None or scan.size != row.source_size:
        return True
    return scan.modified != row.source_modified and not same_content(row, scan)


def same_content(row: PageRow, scan: Scan) -> bool:
    try:
        return sha256(scan) == row.source_sha256
    except (OSError, InputError):
        return False
