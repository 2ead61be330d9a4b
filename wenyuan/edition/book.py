"""The one model of an edition, from which every export is written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Literal

from wenyuan.archive.book_files import read_book_file
from wenyuan.archive.reader import Archive, Reading
from wenyuan.edition.columns import Measured, measure
from wenyuan.edition.composing import compose
from wenyuan.edition.leaves import Leaf, label_pages
from wenyuan.edition.passages import Letter, PageBreak, Passage
from wenyuan.edition.record import Record, read_record
from wenyuan.edition.structure import Structure, find_structure
from wenyuan.records.page import Line, Page

Layers = Literal["both", "main", "notes"]
# What is added to the page's own: nothing, an editor's marks, or the model's too.
Punctuation = Literal["none", "checked", "automatic"]
DOUBTFUL = 0.7
AUTOMATIC = "Added punctuation is automatic, and has not been checked, except where it is marked as checked."
CHECKED = "The added punctuation was checked by an editor."
GAP = "［此葉未能識讀 This page could not be read］"
INFERRED = "A label in square brackets is inferred, by counting from the title of its juan or from other pages."
# A strip, a margin or a red note that is read less surely than this misleads more than it helps.
_RELIABLE_ASIDE = 0.85
_LONGEST_ENTRY = 9
_FINAL_PARTICLES = frozenset("也矣焉乎哉歟耶耳")


@dataclass
class Edition:
    """A book of an archive, with its corrections, record and labels."""

    archive: Archive
    book: str
    layers: Layers = "both"
    punctuation: Punctuation = "checked"

    @cached_property
    def record(self) -> Record:
        names = set(self.archive.page_names(self.book, failed=True))
        return read_record(self.archive.store.path, self.book, self.archive.origin_of(self.book), names)

    @cached_property
    def measured(self) -> dict[str, Measured]:
        """By the names of the pages. One that failed is counted too."""
        return {each.name: measure(each) for each in self.archive.readings_and_gaps(self.book)}

    @cached_property
    def structure(self) -> Structure:
        return find_structure(list(self.measured.values()))

    @cached_property
    def leaves(self) -> dict[str, Leaf]:
        sheets = {name: page.sheet for name, page in self.measured.items()}
        marks = read_book_file(self.archive.store.path, self.book, "leaves").get("marks", {})
        return label_pages(sheets, self.structure.juan, self.record, marks)

    @property
    def language(self) -> str:
        """The record's language if that is a tag, such as lzh or zh-Hant."""
        return self.record.language if re.fullmatch(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8})*", self.record.language) else "zh"

    @property
    def punctuation_notice(self) -> str:
        """What a reader must know of the marks that were added; "" if none was."""
        pages = self.measured.values()
        if self.punctuation == "automatic" and any(page.columns and not page.is_typeset for page in pages):
            return AUTOMATIC
        return CHECKED if self.punctuation != "none" and any(page.has_checked_marks for page in pages) else ""

    @property
    def notices(self) -> list[str]:
        is_inferred = any(leaf.is_inferred for leaf in self.leaves.values())
        return list(filter(None, [self.punctuation_notice, INFERRED if is_inferred else ""]))

    def pages(self) -> Iterator[PageBreak]:
        return (PageBreak(each, self.leaves[each.name]) for each in self.archive.readings([self.book]))

    def columns(self) -> Iterator[tuple[PageBreak, list[list[Letter]]]]:
        """Each page with the columns of its body, but for those of which nothing is wanted."""
        page = None
        lines = defaultdict[int, list[Letter]](list)
        items = (item for passage in self.passages() for item in passage.items)
        for item in chain(items, [None]):  # None ends the last page.
            if isinstance(item, Letter):
                lines[item.line].append(item)
            elif isinstance(item, PageBreak | None):
                if page:
                    yield page, [lines[each] for each in sorted(lines)]
                page = item
                lines = defaultdict(list)

    def passages(self, readings: Iterable[Reading] | None = None) -> Iterator[Passage]:
        """The headings, paragraphs and tables in order: of the book, or of some of its pages."""
        numbers = {name: number for number, name in enumerate(self.measured)}
        pages = (
            (PageBreak(each, self.leaves[each.name]), self.structure.starts.get(numbers[each.name], {}))
            for each in readings or self.archive.readings_and_gaps(self.book)
        )
        for passage in compose(pages):
            _keep_spaces(passage)
            if self.punctuation == "automatic" and passage.kind != "table":
                _punctuate(passage)
            if self.punctuation != "none":
                _set_checked_marks(passage)
            for span in passage.spans:
                is_wanted = self.layers != "main" if span.is_note else self.layers != "notes" or passage.is_heading
                if not is_wanted:
                    span.is_note = False
                    span.sign = None
                    span.items = [item for item in span.items if not isinstance(item, Letter)]
            yield passage


def reliable_asides(page: Page) -> list[Line]:
    """The strips, margins and red notes that are read surely enough to help."""
    asides = (line for line in page.lines if line.region != "body")
    return [
        line for line in asides if sum(each.confidence for each in line.glyphs) >= _RELIABLE_ASIDE * len(line.glyphs)
    ]


def _keep_spaces(passage: Passage) -> None:
    """Words stay apart at a wide gap, as in 欽定四庫全書　經部八, and at the end of a line of Latin letters."""
    letters = [letter for span in passage.spans if not span.is_footnote for letter in span.letters]
    is_one_line = len({letter.line for letter in letters}) == 1
    for before, letter in pairwise(letters):
        if before.line != letter.line:
            is_latin = (before.glyph.char + letter.glyph.char).isascii() and before.glyph.char not in "- "
            letter.space = " " if is_latin and passage.kind != "table" else ""
        elif passage.kind == "caption":
            letter.space = "\u3000" if letter.glyph.gap > 0 else ""
        elif passage.is_heading or is_one_line or letter.is_typeset:
            letter.space = "\u3000" if letter.glyph.follows_wide_gap else ""


def _punctuate(passage: Passage) -> None:
    """The main text is punctuated as one text, and each note as another."""
    from wenyuan.edition.punctuation import added_marks

    texts = [span.letters for span in passage.spans if span.is_note]
    main = [letter for span in passage.spans if not span.is_note for letter in span.letters]
    if passage.kind == "paragraph" and _is_sentence(passage, main):
        texts.append(main)
    for letters in texts:
        # One or two small characters, such as 臣 before a name, are part of the sentence and no note.
        if len(letters) > 2 and not all(letter.is_typeset for letter in letters):
            dotted = {place for place, letter in enumerate(letters) if letter.is_marked}
            for letter, added in zip(letters, added_marks([each.glyph.char for each in letters], dotted), strict=True):
                if not letter.is_typeset:
                    letter.opening, letter.mark = added


def _is_sentence(passage: Passage, main: list[Letter]) -> bool:
    """One short line, such as an author's name or an entry in a list, is none, unless it ends as only sentences do."""
    if len({letter.line for letter in passage.letters}) > 1:
        return True
    if not main or any(letter.space for letter in main):
        return False
    return len(main) > _LONGEST_ENTRY or main[-1].glyph.char in _FINAL_PARTICLES


def _set_checked_marks(passage: Passage) -> None:
    for letter in passage.letters:
        editing = letter.glyph.editing
        letter.opening = letter.opening if editing.opening is None else editing.opening
        letter.mark = letter.mark if editing.mark is None else editing.mark
