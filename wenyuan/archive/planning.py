"""Deciding what a digitization has to do: which pages are new or changed, and which section each belongs to."""

import shutil
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wenyuan.archive import rows
from wenyuan.archive.catalogue import read_catalogue
from wenyuan.archive.jobs import Action, PageJob, SectionJob
from wenyuan.archive.rows import Row
from wenyuan.archive.schemas import TABLES
from wenyuan.archive.store import Store
from wenyuan.files import BAD_NAME, has_text_name, replacing
from wenyuan.models import DEFAULT, SHIPPED, load_model, model_files, model_id
from wenyuan.reading.finish import SECTION_PAGES
from wenyuan.records import Direction
from wenyuan.scans.scan import Scan
from wenyuan.scans.sources import Book, find_books, free_name, page_name

COLUMNS = (
    *("book", "page", "status", "error", "confidence", "origin", "source", "member", "frame", "source_size"),
    *("source_modified", "source_sha256", "model", "embedding_id", "layout_version", "forced_direction"),
    "expected_accuracy",
)
# This many pages are compared to tell a book that has moved from another of the same name.
_WITNESSES = 9


@dataclass
class Plan:
    sections: dict[str, SectionJob] = field(default_factory=dict)
    up_to_date: int = 0
    # Pages that failed before and have not changed since, or that cannot be redone; with the cause.
    left: list[tuple[str, str]] = field(default_factory=list)
    waiting: int = 0  # pages that are still being copied

    def add(self, section: str, page: PageJob) -> None:
        self.sections.setdefault(section, SectionJob(section)).pages.append(page)

    def count(self, action: Action) -> int:
        return sum(page.action == action for job in self.sections.values() for page in job.pages)


def choose_model(store: Store, model: str | None, exact: bool = False) -> str:
    """The model named, else the one that the archive last used, else the default.

    A shipped model is taken as it is installed now, unless the archive's `exact` copy of it is wanted.
    """
    manifest = store.manifest()
    if model is not None or "model" not in manifest:
        return model or DEFAULT
    if manifest.get("shipped_model") in SHIPPED and not exact:
        return manifest["shipped_model"]
    return str(store.path / "models" / manifest["model"])


def adopt_model(store: Store, model: str) -> str:
    """Copy a model into the archive, make it the archive's default, and return its id."""
    load_model(model)
    identity = model_id(model)
    for number, source in enumerate(model_files(model)):
        target = store.path / "models" / identity / f"part-{number}.npz"
        if not target.exists() or target.stat().st_size != source.stat().st_size:
            with replacing(target) as partial:
                shutil.copyfile(source, partial)
    store.update_manifest(model=identity, shipped_model=model if model in SHIPPED else None)
    return identity


def recorded_pages(store: Store, repair: bool = True) -> tuple[list[Row], dict[str, list[str]]]:
    """Every recorded page, and the damaged tables of each section.

    A section whose page table is damaged is moved to `damaged/`, and its pages are new again.
    """
    pages, damaged = read_catalogue(store, COLUMNS)
    for section in [name for name, tables in damaged.items() if "pages" in tables and repair]:
        for path in (store.file(table, section) for table in TABLES if store.file(table, section).exists()):
            (store.path / "damaged").mkdir(exist_ok=True)
            path.replace(store.path / "damaged" / f"{path.parent.name}-{path.name}")
    return pages.to_pylist(), damaged


def job_for(row: Row, action: Action, scan: Scan | None = None) -> PageJob:
    return PageJob(row["book"], row["page"], row["origin"], scan or rows.scan_of(row), action, row["forced_direction"])


def has_changed(row: Row, scan: Scan) -> bool:
    """Whether the content differs. A file is hashed only if its size or time does."""
    if row["source_sha256"] is None or scan.size != row["source_size"]:
        return True
    return scan.modified != row["source_modified"] and not _same_content(row, scan)


def _same_content(row: Row, scan: Scan) -> bool:
    try:
        return scan.sha256() == row["source_sha256"]
    except OSError:
        return False


def plan_digitization(
    store: Store, sources: Sequence[str], model: str, direction: Direction | None = None, settle: float = 0
) -> Plan:
    """Plan the new and changed pages of the sources. Files modified in the last `settle` seconds wait."""
    return _Planner(store, model, direction).plan(sources, time.time_ns() - settle * 1e9 if settle else float("inf"))


class _Planner:
    def __init__(self, store: Store, model: str, direction: Direction | None) -> None:
        recorded, self.damaged = recorded_pages(store)
        self.model_id = model_id(model)
        self.direction, self.result = direction, Plan()
        self.books: dict[str, list[Row]] = defaultdict(list)
        self.files: dict[tuple[str, int, int], list[Scan]] = defaultdict(list)
        self.filled: dict[str, int] = defaultdict(int)
        for row in recorded:
            self.books[row["book"]].append(row)
            self.filled[row["section"]] += 1
            if row["source_sha256"]:
                self.files[row["source"], row["source_size"], row["source_modified"]].append(rows.scan_of(row))
        self.names = {row["origin"]: row["book"] for row in recorded}
        self.taken = {book.casefold() for book in self.books}
        self.last_section = max([*self.filled, *self.damaged], default="000000")

    def plan(self, sources: Sequence[str], settled: float) -> Plan:
        books = find_books(sources, self._known)
        self.claimed = {self.names[book.origin] for book in books if book.origin in self.names}
        for book in books:
            named = [scan for scan in book.scans if has_text_name(scan.source)]
            self.result.left += [
                (ascii(scan.source), BAD_NAME) for scan in book.scans if not has_text_name(scan.source)
            ]
            ready = [scan for scan in named if scan.modified <= settled]
            self.result.waiting += len(named) - len(ready)
            if ready:
                self._plan_book(book._replace(name=self._name(book), scans=ready))
        self._plan_companions()
        return self.result

    def _known(self, file: Scan) -> list[Scan] | None:
        # A file of many pages may have been recorded only in part, so it is always opened.
        pages = self.files.get((file.source, file.size, file.modified))
        return pages if pages == [file] else None

    def _name(self, book: Book) -> str:
        """A book keeps its name when its folder moves. Another book of the same name gets a longer one."""
        if book.origin in self.names:
            return self.names[book.origin]
        namesake = {rows.scan_of(row).file: row for row in self.books.get(book.name, ())}
        shared = [scan for scan in book.scans if scan.file in namesake]
        witnesses = shared[:: max(1, len(shared) // _WITNESSES)]
        alike = sum(_same_content(namesake[scan.file], scan) for scan in witnesses)
        if 2 * alike > len(witnesses) and book.name not in self.claimed:
            return book.name
        return free_name((book.name, f"{Path(book.origin).parent.name}-{book.name}"), self.taken)

    def _plan_book(self, book: Book) -> None:
        self.claimed.add(book.name)
        recorded = {rows.scan_of(row).file: row for row in self.books.get(book.name, ())}
        taken, new = {row["page"].casefold() for row in recorded.values()}, []
        # A file of many pages that could not be opened was recorded as one page, which its pages now replace.
        placeholder = recorded.get(Path(book.origin).name)
        if placeholder and placeholder["status"] == "failed" and book.scans[0].file not in recorded:
            self.result.add(placeholder["section"], job_for(placeholder, "drop"))
        for scan in book.scans:
            row = recorded.get(scan.file)
            if row is None:
                new.append(PageJob(book.name, page_name(scan, taken), book.origin, scan, "draft", self.direction))
                continue
            moved, changed = scan != rows.scan_of(row), has_changed(row, scan)
            row |= rows.scan_columns(scan) | {"origin": book.origin}
            if changed or (self.direction and row["forced_direction"] != self.direction):
                row["forced_direction"] = self.direction or row["forced_direction"]
                self.result.add(row["section"], job_for(row, "draft"))
                continue
            if moved:
                self.result.add(row["section"], job_for(row, "note"))
            if row["status"] == "failed":
                self.result.left.append((str(scan), row["error"]))
            else:
                self.result.up_to_date += 1
        self._place(new, list(recorded.values()))

    def _place(self, new: list[PageJob], recorded: list[Row]) -> None:
        """Pages that continue a book fill its last section. Others are cut in hundreds; short runs share a file."""
        if new and recorded:
            last = max(recorded, key=lambda row: rows.scan_of(row).order)
            if new[0].scan.order > rows.scan_of(last).order:
                room = max(0, SECTION_PAGES - self.filled[last["section"]])
                self._fill(last["section"], new[:room])
                new = new[room:]
        for start in range(0, len(new), SECTION_PAGES):
            run = new[start : start + SECTION_PAGES]
            if self.last_section not in self.filled or self.filled[self.last_section] + len(run) > SECTION_PAGES:
                self.last_section = f"{int(self.last_section) + 1:06}"
            self._fill(self.last_section, run)

    def _fill(self, section: str, pages: Iterable[PageJob]) -> None:
        for page in pages:
            self.filled[section] += 1
            self.result.add(section, page)

    def _plan_companions(self) -> None:
        """Pages are read together, so those beside a new one are read again, as are those of a damaged file."""
        planned = {page.key: page for job in self.result.sections.values() for page in job.pages}
        touched = {(name, page.book) for name, job in self.result.sections.items() for page in job.drafts()}
        for row in (row for book in self.books.values() for row in book if row["status"] == "done"):
            damage, earlier = self.damaged.get(row["section"], ()), planned.get(rows.key_of(row))
            if earlier and earlier.action == "draft":
                continue
            if "features" in damage:
                if Path(row["source"]).exists():
                    self.result.add(row["section"], job_for(row, "draft"))
                else:
                    self.result.left.append((row["source"], "its section is damaged, and the scan is missing"))
            elif damage or ((row["section"], row["book"]) in touched and row["model"] == self.model_id):
                self.result.add(row["section"], job_for(row, "reread"))
