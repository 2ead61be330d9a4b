"""The parts of an edition's running text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from wenyuan.archive.reader import Reading
from wenyuan.edition.leaves import Leaf
from wenyuan.edition.structure import PassageKind
from wenyuan.records.page import Cell, Glyph


class PageBreak(NamedTuple):
    reading: Reading
    leaf: Leaf

    @property
    def cited(self) -> str:
        return self.leaf.cited or self.reading.name


class LineBreak(NamedTuple):
    indent: int
    cell: Cell | None = None  # in which the line stands


@dataclass
class Letter:
    glyph: Glyph
    line: int  # its number in the body of its page
    is_marked: bool = False  # with a circle or a dot on the page
    is_typeset: bool = False  # on a page that has its own punctuation
    opening: str = ""  # the punctuation that is added before it
    mark: str = ""  # and after it
    space: str = ""  # what parts it from the letter before

    @property
    def text(self) -> str:
        return self.opening + self.glyph.char + self.mark

    @property
    def is_opening_checked(self) -> bool:
        return self.glyph.editing.opening is not None

    @property
    def is_mark_checked(self) -> bool:
        return self.glyph.editing.mark is not None

    @property
    def is_checked(self) -> bool:
        """Whether all the punctuation that it has is."""
        return (self.is_mark_checked or not self.mark) and (self.is_opening_checked or not self.opening)


Item = Letter | LineBreak | PageBreak


@dataclass
class Span:
    """A stretch of main text, or one whole note, with the breaks that fall within it."""

    is_note: bool
    items: list[Item] = field(default_factory=list)
    sign: str | None = None  # of a footnote, as it begins with it; "" if it has none

    @property
    def letters(self) -> list[Letter]:
        return [item for item in self.items if isinstance(item, Letter)]

    @property
    def is_footnote(self) -> bool:
        return self.sign is not None


class Passage(NamedTuple):
    kind: PassageKind
    spans: list[Span]
    level: int = 0  # of a heading, from 1

    @property
    def is_heading(self) -> bool:
        return self.kind in ("juan", "heading")

    @property
    def items(self) -> Iterator[Item]:
        return (item for span in self.spans for item in span.items)

    @property
    def letters(self) -> list[Letter]:
        return [item for item in self.items if isinstance(item, Letter)]

    @property
    def page_breaks(self) -> list[PageBreak]:
        return [item for item in self.items if isinstance(item, PageBreak)]

    @property
    def main_text(self) -> str:
        letters = (letter for span in self.spans if not span.is_note for letter in span.letters)
        return "".join(letter.space + letter.text for letter in letters)
