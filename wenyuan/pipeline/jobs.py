"""The small records that a coordinator sends to its workers, and what comes back."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from wenyuan.archive.catalogue import Totals
from wenyuan.archive.page_row import Key
from wenyuan.records.page import Direction, DoubtfulPage
from wenyuan.records.scan import Scan

# `draft` starts from the scan and `reread` from stored features. `note` records where the scan now is.
Action = Literal["draft", "reread", "note", "drop"]
# Of the doubtful and the changed pages of a run, so many are kept by name.
_MOST_NAMED = 200


@dataclass(frozen=True, slots=True)
class PageJob:
    book: str
    page: str
    origin: str
    scan: Scan
    action: Action
    model: str  # its id
    direction: Direction | None = None
    turns: int | None = None  # quarter turns anticlockwise, where a proofreader has set them

    @property
    def key(self) -> Key:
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


class ChangedPage(NamedTuple):
    characters_changed: int
    name: str
    accuracy_before: float
    accuracy_after: float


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
    worst: list[DoubtfulPage] = field(default_factory=list)
    most_changed: list[ChangedPage] = field(default_factory=list)
    set_aside: Counter[str] = field(default_factory=Counter)  # the corrections of each page whose scan is another
    # For each book, the pages that were read: as they were, and as they are.
    before: defaultdict[str, Totals] = field(default_factory=lambda: defaultdict(Totals))
    after: defaultdict[str, Totals] = field(default_factory=lambda: defaultdict(Totals))

    def add(self, other: "Outcome") -> None:
        for name, value in vars(other).items():
            if isinstance(value, defaultdict):
                for book, totals in value.items():
                    getattr(self, name)[book].add(totals)
            else:
                setattr(self, name, getattr(self, name) + value)
        self.worst = sorted(self.worst, key=lambda page: page.expected_accuracy)[:_MOST_NAMED]
        self.most_changed = sorted(self.most_changed, reverse=True)[:_MOST_NAMED]


def span(pages: list[PageJob]) -> str:
    """A name for consecutive pages, such as `論語 001 to 050`."""
    first, last = pages[0], pages[-1]
    ending = last.page if last.book == first.book else f"{last.book} {last.page}"
    return f"{first.book} {first.page}" + (f" to {ending}" if last is not first else "")
