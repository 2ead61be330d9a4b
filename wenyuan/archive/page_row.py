"""A row of the page table. docs/archive.md describes each field."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Literal, Self, TypedDict

import pyarrow as pa

from wenyuan.archive.schemas import PAGES
from wenyuan.records.page import BLANK, Direction
from wenyuan.records.scan import Scan

Key = tuple[str, str]  # book and page
_WITHIN_ARCHIVE = re.compile(r".*[/\\]((?:downloads|uploads)[/\\][0-9a-f]{12})([/\\].*)", re.DOTALL)
# The fields that say which page it is and where it lies. All others belong to its reading.
PLACE = (
    *("id", "book", "page", "section", "origin", "source", "member", "frame"),
    *("source_size", "source_modified", "source_sha256", "image", "scan_id", "earlier_scans", "set_aside"),
)


class EarlierScan(TypedDict):
    """One that a rescan replaced. Each anchor is a glyph's box on it, and then that glyph's on the next scan."""

    scan_id: str
    anchors: list[list[int]]


def id_of_name(book: str, page: str) -> str:
    """The id of the first page that has had a name."""
    return hashlib.sha256(f"{book}\0{page}".encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class PageRow:
    book: str
    page: str
    status: Literal["done", "failed", "removed"] = "done"
    error: str | None = None
    text: str | None = None
    characters: int = 0
    glyphs: int = 0
    confidence: float | None = None
    width: int | None = None
    height: int | None = None
    direction: Direction | None = None
    skew: float | None = None
    unread: list[list[int]] | None = None
    origin: str = ""
    source: str = ""
    member: str = ""
    frame: int = 0
    source_size: int = -1
    source_modified: int = 0
    # None: try the page again in the next run. Empty: it is known by its size and time alone.
    source_sha256: str | None = None
    model: str | None = None
    embedding_id: str | None = None
    layout_version: int | None = None
    forced_direction: Direction | None = None
    wenyuan_version: str | None = None
    read_at: datetime | None = None
    section: str = ""
    expected_accuracy: float | None = None
    aside_accuracy: float | None = None
    flags: list[str] | None = None
    missed: float | None = None
    misplaced: float | None = None
    marks: list[list[int]] | None = None
    model_name: str | None = None
    set_aside: list[str] | None = None
    forced_turns: int | None = None
    handwritten: bool | None = None
    second_reader: str | None = None
    id: str = ""
    image: str | None = None
    scan_id: str = ""
    earlier_scans: list[EarlierScan] | None = None

    def __post_init__(self) -> None:
        """A row from before pages were known by their content is known by its name and its file."""
        if not self.id:
            object.__setattr__(self, "id", id_of_name(self.book, self.page))
            object.__setattr__(self, "scan_id", self.source_sha256 or "")
            object.__setattr__(self, "image", None if self.member or self.frame else self.source_sha256)

    @property
    def key(self) -> Key:
        return self.book, self.page

    @property
    def scan(self) -> Scan:
        return Scan(self.source, self.source_size, self.source_modified, self.member, self.frame)

    @property
    def quality(self) -> tuple[float, tuple[str, ...]]:
        """The expected accuracy and the flags. For a page from before they were kept, its confidence must serve."""
        if self.status == "failed":
            return 0.0, ("failed",)
        if self.expected_accuracy is not None:
            return self.expected_accuracy, tuple(self.flags or ())
        if self.confidence is None:
            return 1.0, (BLANK,)
        return round(self.confidence, 4), ("read by an earlier version",)

    def has_image(self, digest: str | None, file_digest: str | None) -> bool:
        """Whether it was read from this image. Format 2 knew one among many in a file only by that file."""
        return digest == self.image if self.image else bool(file_digest) and file_digest == self.source_sha256

    def with_reading_of(self, other: "PageRow") -> "PageRow":
        return replace(other, **{name: getattr(self, name) for name in PLACE})

    def found_at(self, origin: str, scan: Scan) -> Self:
        file = {"source": scan.source, "member": scan.member, "frame": scan.frame}
        return replace(self, origin=origin, source_size=scan.size, source_modified=scan.modified, **file)  # type: ignore[arg-type]


def page_rows(table: pa.Table, archive: Path | None = None) -> list[PageRow]:
    """The rows of some columns of a page table. Scans within the `archive` are found where it now lies."""
    rows = table.to_pylist()
    if archive is not None and "source" in table.column_names:
        for row in rows:
            row.update({name: relocated(row[name], archive) for name in ("source", "origin") if name in row})
    return [PageRow(**row) for row in rows]


def page_table(rows: Iterable[PageRow]) -> pa.Table:
    return pa.Table.from_pylist([vars(row) for row in rows], PAGES)


def relocated(path: str, archive: Path) -> str:
    """A downloaded or uploaded scan moves with its archive."""
    # Few paths have either folder, and this test is far quicker than the pattern.
    inside = _WITHIN_ARCHIVE.fullmatch(path) if "loads" in path else None
    return f"{archive / inside[1]}{inside[2]}" if inside and (archive / inside[1]).is_dir() else path
