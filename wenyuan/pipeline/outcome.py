"""What a run, or one section of it, did to an archive."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from wenyuan.archive.catalogue import Totals
from wenyuan.records.page import DoubtfulPage

# Of the doubtful and the changed pages of a run, so many are kept by name.
_MOST_NAMED = 200


class ChangedPage(NamedTuple):
    characters_changed: int
    name: str
    accuracy_before: float
    accuracy_after: float


@dataclass(repr=False)
class Outcome:
    pages_read: int = 0  # from their scans
    pages_reread: int = 0  # from stored features
    pages_rescanned: int = 0  # of those read, the ones that had another scan before
    pages_moved: int = 0  # known by their content under another name, or in another place
    up_to_date: int = 0
    removed: int = 0  # passed over, as the user has removed them
    waiting: int = 0  # still being copied
    characters: int = 0
    pages_changed: int = 0
    characters_changed: int = 0
    failures: list[tuple[str, str]] = field(default_factory=list)  # the page and the cause
    # Pages that failed before and have not changed since, or that cannot be redone; with the cause.
    left: list[tuple[str, str]] = field(default_factory=list)
    # For a book and the one to which they went, the pages whose place another took.
    displaced: Counter[tuple[str, str]] = field(default_factory=Counter)
    set_aside: Counter[str] = field(default_factory=Counter)  # for a page, the corrections that its rescan lacks
    models: Counter[str] = field(default_factory=Counter)  # the pages that each read
    pages_doubtful: int = 0
    worst: list[DoubtfulPage] = field(default_factory=list)
    most_changed: list[ChangedPage] = field(default_factory=list)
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

    def summary(self) -> str:
        """What it changed, for the archive's history. It is empty if that is nothing."""
        counts = {
            "read from scans": self.pages_read,
            "of those, rescans": self.pages_rescanned,
            "read from stored features": self.pages_reread,
            "moved or renamed": self.pages_moved,
            **{f"moved from {book} to {kept_as}": count for (book, kept_as), count in self.displaced.items()},
            "with other text": self.pages_changed,
        }
        return "; ".join(f"{told}: {count:,}" for told, count in counts.items() if count)

    def notices(self) -> list[str]:
        """What became of pages that the archive had before, as sentences."""
        notices = [
            f"Other pages have taken the place of {count:,} of {book}. The earlier ones are kept as {kept_as}."
            for (book, kept_as), count in self.displaced.items()
        ]
        counts = {
            "Known under another name or in another place, and not read again": self.pages_moved,
            "Scanned again, and keeping their corrections": self.pages_rescanned,
            "Passed over, as they were removed": self.removed,
        }
        notices += [f"{told}: {count:,}." for told, count in counts.items() if count]
        return notices + [
            f"The new scan of {page} has no place for {count:,} of its corrections, which `status` lists."
            for page, count in self.set_aside.items()
        ]
