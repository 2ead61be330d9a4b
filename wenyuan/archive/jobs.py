"""The small records that a coordinator sends to its workers, and what comes back."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from wenyuan.records import Direction, DoubtfulPage
from wenyuan.scans.scan import Scan

# `draft` starts from the scan and `reread` from stored features. `note` records where the scan now is.
Action = Literal["draft", "reread", "note", "drop"]
_MOST_WORST = 200


@dataclass(frozen=True, slots=True)
class PageJob:
    book: str
    page: str
    origin: str
    scan: Scan
    action: Action
    direction: Direction | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.book, self.page


@dataclass
class SectionJob:
    """The pages to change in one section. Its other pages stay as they are."""

    section: str
    pages: list[PageJob] = field(default_factory=list)

    def readings(self) -> list[PageJob]:
        return [page for page in self.pages if page.action in ("draft", "reread")]

    def drafts(self) -> list[PageJob]:
        return [page for page in self.pages if page.action == "draft"]


@dataclass(frozen=True)
class Context:
    archive: str
    model_id: str
    page_timeout: float
    # Names the run, in which each page gets a bounded number of attempts.
    run: str
    # Whether replaced readings are kept, to be restored.
    keep_previous: bool = False

    @property
    def model(self) -> Path:
        return Path(self.archive) / "models" / self.model_id

    def draft_file(self, page: PageJob) -> Path:
        """Where a page's draft waits for the rest of its section. The name covers all that the draft depends on."""
        name = hashlib.sha256(repr((page, self.model_id)).encode()).hexdigest()[:24]
        return Path(self.archive) / "work" / "scans" / "drafts" / name


@dataclass
class Outcome:
    """What a run, or one section of it, did."""

    pages_read: int = 0
    pages_reread: int = 0
    characters: int = 0
    pages_changed: int = 0
    characters_changed: int = 0
    failures: list[tuple[str, str]] = field(default_factory=list)  # the page and the cause
    models: Counter[str] = field(default_factory=Counter)  # the pages that each read
    pages_doubtful: int = 0
    worst: list[DoubtfulPage] = field(default_factory=list)  # of those

    def add(self, other: "Outcome") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)
        self.worst = sorted(self.worst)[:_MOST_WORST]


def span(pages: list[PageJob]) -> str:
    """A name for consecutive pages, such as `論語 001 to 050`."""
    first, last = pages[0], pages[-1]
    ending = last.page if last.book == first.book else f"{last.book} {last.page}"
    return f"{first.book} {first.page}" + (f" to {ending}" if last is not first else "")
