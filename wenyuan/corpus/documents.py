"""Documents, and the cleaning that every one gets."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f\ufeff\ud800-\udfff]")
_SHARD_CHARACTERS, _SHARD_DOCUMENTS = 1_500_000, 25_000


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


def clean(text: str) -> str:
    """Remove markup, entities, control characters and blank lines. Other code points stay as they are."""
    text, had_entities = without_controls(text), "&" in text
    if "<" in text:
        from wenyuan.corpus.markup import without_markup

        text = without_markup(text)
    if had_entities:
        text = without_controls(html.unescape(text.replace("&amp;", "&")).replace("\xa0", " "))
    return "\n".join(filter(None, map(str.strip, text.splitlines())))


def without_controls(text: str) -> str:
    return _CONTROLS.sub("", text)


def in_shards(documents: Iterable[Document]) -> Iterator[list[Document]]:
    shard, size = [], 0
    for document in documents:
        shard.append(document)
        size += len(document.text)
        if size >= _SHARD_CHARACTERS or len(shard) >= _SHARD_DOCUMENTS:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard
