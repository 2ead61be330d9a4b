"""The small records that a coordinator sends to its workers."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from wenyuan.records.page import Direction
from wenyuan.records.scan import Scan

# `draft` starts from the scan, and `reread` from stored features.
Action = Literal["draft", "reread"]


class Readers(NamedTuple):
    """A model and perhaps a second reader: by their ids in an archive, and otherwise as the user named them."""

    model: str
    second: str | None = None


@dataclass(frozen=True, slots=True)
class PageJob:
    id: str
    book: str
    page: str
    origin: str
    scan: Scan
    action: Action
    readers: Readers
    direction: Direction | None = None
    turns: int | None = None  # quarter turns anticlockwise, where a proofreader has set them
    file_digest: str | None = None  # of a file of many pages, so that no worker need read all of it

    @property
    def recipe(self) -> tuple:
        """All that its draft depends on."""
        return self.scan, self.readers, self.direction, self.turns


@dataclass
class SectionJob:
    """The pages to change in one section. Its other pages stay as they are."""

    section: str
    pages: list[PageJob] = field(default_factory=list)

    def drafts(self) -> list[PageJob]:
        return [page for page in self.pages if page.action == "draft"]


def span(pages: list[PageJob]) -> str:
    """A name for consecutive pages, such as `論語 001 to 050`."""
    first, last = pages[0], pages[-1]
    ending = last.page if last.book == first.book else f"{last.book} {last.page}"
    return f"{first.book} {first.page}" + (f" to {ending}" if last is not first else "")
