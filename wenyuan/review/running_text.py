"""A page of a book's edition, for the editor."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

from cachetools import LRUCache

from wenyuan.archive.book_files import read_book_file
from wenyuan.archive.edits import Annotation, Edit
from wenyuan.archive.placing import holds_ink
from wenyuan.archive.reader import Archive, Listed, Reading
from wenyuan.edition.book import Edition
from wenyuan.edition.columns import Measured, measure
from wenyuan.edition.passages import Letter, PageBreak, Passage
from wenyuan.records.errors import InputError
from wenyuan.records.page import Box, Editing
from wenyuan.review.editing import place_on
from wenyuan.review.requests import Editorial, StaleError
from wenyuan.search import journal
from wenyuan.search.hits import Answer, cited, seen
from wenyuan.search.index import Index
from wenyuan.search.pages import IndexedPage

_MEASURED_PAGES = 5000


class _IndexedBook(Archive):
    """One book of an archive, whose list of pages and corrections the index has ready."""

    def __init__(self, index: Index, book: str) -> None:
        super().__init__(index.store.path)
        self._index = index
        self.book = book
        self.arranged = index.books[book]["arranged"]

    @cached_property
    def _listing(self) -> dict[str, dict[str, Listed]]:
        query = "SELECT name, section, failed FROM pages WHERE book = ? ORDER BY place"
        rows = self._index.database.execute(query, (self.book,))
        origin = self._index.books[self.book]["origin"]
        numbered = enumerate(rows, 1)
        return {
            self.book: {
                name: Listed(section, 0 if failed else number, origin) for number, (name, section, failed) in numbered
            }
        }

    def edits_of(self, page_id: str) -> list[tuple[str, Edit]]:
        entries = journal.standing(self._index.database, page_id)
        return [(entry.id, edit) for entry in entries for edit in entry.edits if edit.target == page_id]


class RunningTexts:
    """A book's structure is decided as a whole, so what was measured of each page is kept until the page changes."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._book: _IndexedBook | None = None
        self._measured = LRUCache[tuple[str, int], Measured](_MEASURED_PAGES)

    def page(self, page: IndexedPage) -> Answer:
        edition = self._edition(page.book)
        names = list(edition.measured)
        # The pages on both sides are the context of its punctuation.
        near = names[max(0, names.index(page.name) - 1) : names.index(page.name) + 2]
        readings = [each for each in map(self._reading, near) if each]
        passages = list(_on_page(edition.passages(readings), page))
        (reading,) = (each for each in readings if each.name == page.name)
        asides = [line for line in reading.page.lines if line.region != "body"]
        return cited(page) | {
            "label": edition.leaves[page.name].cited,
            "own_label": reading.page.label,
            "passages": passages,
            "asides": [[_letter(Letter(glyph, 0), page) for glyph in line.glyphs] for line in asides],
            "offered": _offered(self._index, page),
        }

    def _reading(self, name: str) -> Reading | None:
        assert self._book
        try:
            return self._book.reading(self._book.book, name)
        except InputError:
            return None

    def _edition(self, book: str) -> Edition:
        if not self._book or (self._book.book, self._book.arranged) != (book, self._index.books[book]["arranged"]):
            self._book = _IndexedBook(self._index, book)
        measured = {}
        query = "SELECT name, lasting_id, version FROM pages WHERE book = ? ORDER BY place"
        for name, *key in self._index.database.execute(query, (book,)).fetchall():
            if tuple(key) not in self._measured:
                reading = self._reading(name)
                self._measured[tuple(key)] = measure(reading) if reading else Measured.gap()
            measured[name] = self._measured[tuple(key)]
        edition = Edition(self._book, book, punctuation="automatic")
        edition.measured = measured
        return edition


def editorial_edit(page: IndexedPage, asked: Editorial) -> Edit:
    """Refuses a decision that was made on a stale view."""
    is_stale = asked.label is not None and asked.label_was != page.sheet.label
    for each in asked.decisions:
        editing = page.text.editing.get(place_on(page, each.box), Editing())
        is_stale |= getattr(editing, each.field) != each.was
    if is_stale:
        raise StaleError("nothing was saved: the page has changed since you saw it. It is shown as it now is")
    if bool(asked.decisions) == (asked.label is not None):
        raise InputError("the correction changes nothing")
    annotations = [Annotation(Box(*map(int, each.box)), each.field, each.value) for each in asked.decisions]
    label = asked.label and " ".join(asked.label.strip("[] ").split())
    return Edit(
        page.book, page.name, scan=page.summary.scan_id, page_id=page.lasting_id, annotations=annotations, label=label
    )


def _on_page(passages: Iterator[Passage], page: IndexedPage) -> Iterator[Answer]:
    """The part of each passage that stands on the page."""
    name = None
    for passage in passages:
        placed = []
        for span in passage.spans:
            for item in span.items:
                if isinstance(item, PageBreak):
                    name = item.reading.name
                elif isinstance(item, Letter):
                    placed.append((name, item, span.is_note))
        for is_own, members in groupby(enumerate(placed), key=lambda each: each[1][0] == page.name):
            own = list(members)
            if is_own:
                letters = [_letter(letter, page) | {"is_note": is_note} for _, (_, letter, is_note) in own]
                yield {"kind": passage.kind, "level": passage.level, "goes_on": own[0][0] > 0, "letters": letters}


def _letter(letter: Letter, page: IndexedPage) -> Answer:
    glyph = letter.glyph
    place = place_on(page, letter.glyph.box)
    return {
        "char": glyph.char,
        "box": glyph.box,
        "seen": seen(page, place),
        "line": int(page.text.glyphs["line"][place]),
        "kind": page.text.kind_of(place),
        "confidence": glyph.confidence,
        "opening": letter.opening,
        "mark": letter.mark,
        "space": letter.space,
        "editing": glyph.editing._asdict(),
    }


def _offered(index: Index, page: IndexedPage) -> list[Sequence]:
    """The marks that an e-text has for the page: each glyph's box, and those before and after it."""
    offers = read_book_file(index.store.path, page.book, "collation").get("punctuation", ())
    slots = page.text.slots()
    offered: list[Sequence] = []
    for box, opening, mark in next((each["marks"] for each in offers if each["page"] == page.name), ()):
        places = holds_ink(slots, Box(*box)).nonzero()[0].tolist()
        offered += [(slots[place].box, opening, mark) for place in places[-1:]]
    return offered
