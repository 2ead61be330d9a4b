"""Documents, and the cleaning that every one gets."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

_HIDDEN = re.compile(r"<(script|style)\b[^<>]*>.{0,200000}?</\1\s*>|<!--.{0,200000}?-->", re.I | re.S)
_BLOCK = re.compile(
    r"</?(?:p|br|div|li|ul|ol|tr|td|th|table|tbody|h[1-6]|hr|blockquote|section|article)\b[^<>]*>", re.I
)
# Only HTML's own tags are markup: Chinese writers also put titles in angle brackets.
_INLINE = re.compile(
    r"</?(?:a|b|i|u|em|strong|span|font|img|sub|sup|center|small|html|head|body|meta|figure)(?:\s[^<>]*)?/?>", re.I
)
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f\ufeff\ud800-\udfff]")
_SHARD_CHARACTERS, _SHARD_DOCUMENTS = 1_500_000, 25_000


class Document(NamedTuple):
    id: str | int
    text: str
    label: str | None
    source: str
    # Set in place of the text where a file or a row could not be read.
    error: str | None = None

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
    if "<" in text:
        text = _INLINE.sub("", _BLOCK.sub("\n", _HIDDEN.sub("", text)))
    if "&" in text:
        text = html.unescape(text.replace("&amp;", "&")).replace("\xa0", " ")
    return "\n".join(filter(None, map(str.strip, _CONTROLS.sub("", text).splitlines())))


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
