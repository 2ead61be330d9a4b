"""Documents, and what a user may say of how to read them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar

DateOrder = Literal["day-first", "month-first"]
Item = TypeVar("Item")
_SHARD_CHARACTERS = 1_500_000
_SHARD_DOCUMENTS = 25_000


class Document(NamedTuple):
    id: str | int
    text: str
    label: str | None
    source: str
    # Set in place of the text where a file or a row could not be read.
    error: str | None = None
    date: str | None = None  # as 2024-03-09, 2024-03 or 2024
    extra: dict[str, Any] | None = None  # its other columns
    predicted: str | None = None  # as it arrived in an archive
    has_id: bool = False  # of its own; else `id` is its row, its path or its opening
    arrived: str | None = None  # the day on which a feed gave it

    @property
    def place(self) -> str:
        return self.source if self.id == self.source else f"{self.source} ({self.id})"


@dataclass(frozen=True)
class Layout:
    """How to read a source. A column is a name or, in a table without a header, a number from 1."""

    text_column: str | None = None
    label_column: str | None = None
    id_column: str | None = None
    encoding: str | None = None
    label: str | None = None  # for documents that have none
    date_column: str | None = None
    date_order: DateOrder | None = None  # of dates such as 9/3/2024
    needs_dates: bool = False  # whether a file is refused if its dates can be read in two ways


def in_shards(documents: Iterable[Document]) -> Iterator[list[Document]]:
    return in_batches(documents, lambda document: max(len(document.text), _SHARD_CHARACTERS // _SHARD_DOCUMENTS))


def in_batches(
    items: Iterable[Item], size_of: Callable[[Item], int], most: int = _SHARD_CHARACTERS
) -> Iterator[list[Item]]:
    """Each ends with the item that brings it to `most` characters."""
    batch = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= most:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch
