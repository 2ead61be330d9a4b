"""The one model of an edition, from which every export is written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from wenyuan.archive.book_files import read_book_file
from wenyuan.archive.reader import Archive, Reading
from wenyuan.edition.leaves import Leaf, Sheet, label_pages, opening_juan
from wenyuan.edition.record import Record, read_record
from wenyuan.edition.structure import Column, PassageKind, Stretch, find_stretches
from wenyuan.records.page import Cell, Glyph, Line, Page, quarter_turns

Layers = Literal["both", "main", "notes"]
DOUBTFUL = 0.7
AUTOMATIC = "The punctuation is automatic, and has not been checked."
GAP = "［此葉未能識讀 This page could not be read］"
INFERRED = "A leaf in square brackets is inferred, by counting from the title of its juan."
# A strip, a margin or a red note that is read less surely than this misleads more than it helps.
_RELIABLE_ASIDE = 0.85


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
    is_marked: bool = False  # with a circle or a dot on the page
    mark: str = ""  # the punctuation that is added after it
    space: str = ""  # what parts it from the letter before, in a heading

    @property
    def text(self) -> str:
        return self.glyph.char + self.mark


@dataclass
class Span:
    """A stretch of main text, or one whole note, with the breaks that fall within it."""

    is_note: bool
    items: list[Letter | LineBreak | PageBreak] = field(default_factory=list)

    @property
    def letters(self) -> list[Letter]:
        return [item for item in self.items if isinstance(item, Letter)]


class Passage(NamedTuple):
    kind: PassageKind
    spans: list[Span]

    @property
    def is_heading(self) -> bool:
        return self.kind in ("juan", "heading")

    @property
    def page_breaks(self) -> list[PageBreak]:
        return [item for span in self.spans for item in span.items if isinstance(item, PageBreak)]

    @property
    def main_text(self) -> str:
        letters = (letter for span in self.spans if not span.is_note for letter in span.letters)
        return "".join(letter.space + letter.text for letter in letters)


@dataclass
class Edition:
    """A book of an archive, with its corrections, record and labels."""

    archive: Archive
    book: str
    layers: Layers = "both"
    punctuated: bool = False

    @cached_property
    def record(self) -> Record:
        names = set(self.archive.page_names(self.book, failed=True))
        return read_record(self.archive.store.path, self.book, self.archive.origin_of(self.book), names)

    @cached_property
    def leaves(self) -> dict[str, Leaf]:
        """By the names of the pages. One that failed is counted too."""
        sheets = [
            Sheet(row.page, aspect_of(row.width, row.height, row.direction, row.skew), opening_juan(text.split()))
            for row, text in self.archive.texts(self.book)
        ]
        marks = read_book_file(self.archive.store.path, self.book, "leaves").get("marks", {})
        return dict(zip((sheet.name for sheet in sheets), label_pages(sheets, self.record, marks), strict=True))

    @property
    def language(self) -> str:
        """The record's language if that is a tag, such as lzh or zh-Hant."""
        return self.record.language if re.fullmatch(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8})*", self.record.language) else "zh"

    def pages(self) -> Iterator[PageBreak]:
        return (PageBreak(each, self.leaves[each.name]) for each in self.archive.readings([self.book]))

    def columns(self) -> Iterator[tuple[PageBreak, list[list[Letter]]]]:
        """Each page with the columns of its body, but for those of which nothing is wanted."""
        page, columns = None, list[list[Letter]]()
        for item in (item for passage in self.passages() for span in passage.spans for item in span.items):
            if isinstance(item, Letter):
                columns[-1].append(item)
            elif isinstance(item, LineBreak):
                columns.append([])
            else:
                yield from [(page, list(filter(None, columns)))] if page else ()
                page, columns = item, []
        yield from [(page, list(filter(None, columns)))] if page else ()

    def passages(self) -> Iterator[Passage]:
        """The headings, paragraphs and tables in order. Every page begins in one of them."""
        for stretch in find_stretches(self.archive.readings_and_gaps(self.book)):
            passage = Passage(stretch.kind, self._spans(stretch))
            if passage.is_heading or passage.kind == "caption":
                _keep_gaps(passage)
            if self.punctuated and passage.kind != "table":
                _punctuate(passage)
            for span in passage.spans:
                is_wanted = self.layers != "main" if span.is_note else self.layers != "notes" or passage.is_heading
                if not is_wanted:
                    span.is_note, span.items = False, [item for item in span.items if not isinstance(item, Letter)]
            yield passage

    def _spans(self, stretch: Stretch) -> list[Span]:
        spans, last = [Span(False)], None
        for part in stretch.parts:
            if not isinstance(part, Column):
                spans[-1].items.append(PageBreak(part, self.leaves[part.name]))
                continue
            breaks: list[Letter | LineBreak | PageBreak] = [LineBreak(part.line.indent, part.line.cell)]
            if part.is_first:
                breaks.insert(0, PageBreak(part.reading, self.leaves[part.reading.name]))
            for glyph, is_marked in zip(part.line.glyphs, _marked(part.line, part.reading.page), strict=True):
                # Within a column, a right half after a left one begins another note.
                if spans[-1].is_note != bool(glyph.note) or (not breaks and (last, glyph.note) == ("left", "right")):
                    spans += [Span(False, breaks), Span(bool(glyph.note))]
                    breaks = []
                spans[-1].items += [*breaks, Letter(glyph, is_marked)]
                breaks, last = [], glyph.note
        return [span for span in spans if span.items]


def aspect_of(width: int | None, height: int | None, direction: str | None, skew: float | None) -> float:
    if not (width and height and direction == "vertical"):
        return 0.0
    return height / width if quarter_turns(skew or 0) % 2 else width / height


def reliable_asides(page: Page) -> list[Line]:
    """The strips, margins and red notes that are read surely enough to help."""
    asides = (line for line in page.lines if line.region != "body")
    return [
        line for line in asides if sum(each.confidence for each in line.glyphs) >= _RELIABLE_ASIDE * len(line.glyphs)
    ]


def _marked(line: Line, page: Page) -> list[bool]:
    """Which glyphs a circle or a dot stands by. Of a row of marked glyphs, which is emphasis, only the last counts."""
    marked = page.marked_boxes
    own = [glyph.box in marked for glyph in line.glyphs]
    return [is_marked and not follows for is_marked, follows in zip(own, [*own[1:], False], strict=True)]


def _keep_gaps(heading: Passage) -> None:
    """A wide gap parts the words of a heading, as in 欽定四庫全書　經部八. In a caption, any gap does."""
    _, *later = (letter for span in heading.spans for letter in span.letters)
    for letter in later:
        is_parted = letter.glyph.gap > 0 if heading.kind == "caption" else letter.glyph.follows_wide_gap
        letter.space = "\u3000" if is_parted else ""


def _punctuate(passage: Passage) -> None:
    """The main text is punctuated as one text, and each note as another."""
    from wenyuan.edition.punctuation import marks_after

    texts = [span.letters for span in passage.spans if span.is_note]
    if passage.kind == "paragraph":
        texts.append([letter for span in passage.spans if not span.is_note for letter in span.letters])
    for letters in texts:
        # One or two small characters, such as 臣 before a name, are part of the sentence and no note.
        if len(letters) > 2:
            printed = {place for place, letter in enumerate(letters) if letter.is_marked}
            for letter, mark in zip(letters, marks_after([each.glyph.char for each in letters], printed), strict=True):
                letter.mark = mark
