"""Setting a book's glyphs into passages, with each note whole and each footnote at its sign."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from wenyuan.edition.columns import is_typeset
from wenyuan.edition.paragraphs import FOOTNOTE_SIGN
from wenyuan.edition.passages import Item, Letter, LineBreak, PageBreak, Passage, Span
from wenyuan.edition.structure import Start, edited_start
from wenyuan.records.page import Line, Page


class _Placed(NamedTuple):
    letter: Letter
    line: Line
    start: Start | None
    footnotes: list[Span]  # that follow it


def compose(pages: Iterable[tuple[PageBreak, Mapping[int, Start]]]) -> Iterator[Passage]:
    """From pages, each with the passages that begin on it. Every page begins in a passage."""
    passage = Passage("paragraph", [])
    for page, starts in pages:
        text, unplaced = _with_footnotes(_placed(page.reading.page, starts))
        if page.reading.is_gap or (not text and passage.kind == "table") or passage.kind == "gap":
            if passage.spans:
                yield passage
            passage = Passage("gap" if page.reading.is_gap else "paragraph", [])
        breaks: list[Item] = [page]
        for letter, line, start, footnotes in text:
            if letter.glyph is line.glyphs[0]:
                breaks.append(LineBreak(line.indent, line.cell))
            if start and (any(span.letters for span in passage.spans) or start.kind == "table"):
                if passage.spans:
                    yield passage
                passage = Passage(start.kind, [], start.level)
            elif start:
                passage = Passage(start.kind, passage.spans, start.level)
            _append(passage.spans, breaks, letter)
            passage.spans.extend(footnotes)
            breaks = []
        if breaks:
            passage.spans.append(Span(False, breaks))
        passage.spans.extend(unplaced)
    if passage.spans:
        yield passage


def _append(spans: list[Span], breaks: list[Item], letter: Letter) -> None:
    half = letter.glyph.note
    # A page without text does not end a note.
    if half and len(spans) > 1 and spans[-2].is_note and not spans[-2].is_footnote and not spans[-1].letters:
        breaks = [*spans.pop().items, *breaks]
    last = spans[-1] if spans and not spans[-1].is_footnote else None
    before = last.items[-1] if last else None
    # Within a column, a right half after a left one begins another note.
    is_new_note = not breaks and isinstance(before, Letter) and (before.glyph.note, half) == ("left", "right")
    if last and last.is_note == bool(half) and not is_new_note:
        last.items += [*breaks, letter]
    elif half:
        if breaks:
            spans.append(Span(False, breaks))
        spans.append(Span(True, [letter]))
    else:
        spans.append(Span(False, [*breaks, letter]))


def _placed(page: Page, starts: Mapping[int, Start]) -> list[_Placed]:
    in_type = is_typeset(page)
    placed = list[_Placed]()
    for number, line in enumerate(each for each in page.lines if each.region == "body"):
        for glyph, is_marked in zip(line.glyphs, _marked(line, page), strict=True):
            start = starts.get(len(placed))
            if glyph.editing.begins and line.setting.kind not in ("table", "footnote"):
                start = edited_start(glyph.editing.begins)
            placed.append(_Placed(Letter(glyph, number, is_marked, in_type), line, start, []))
    return placed


def _marked(line: Line, page: Page) -> list[bool]:
    """Which glyphs a circle or a dot stands by. Of a row of marked glyphs, which is emphasis, only the last counts."""
    marked = page.marked_boxes
    own = [glyph.box in marked for glyph in line.glyphs]
    return [is_marked and not follows for is_marked, follows in zip(own, [*own[1:], False], strict=True)]


def _with_footnotes(placed: list[_Placed]) -> tuple[list[_Placed], list[Span]]:
    """A page's text, with each footnote after its sign; and the footnotes whose sign was not found."""
    text = [each for each in placed if each.line.setting.kind != "footnote"]
    footnotes = list[Span]()
    for each in (each for each in placed if each.line.setting.kind == "footnote"):
        if each.start or not footnotes:
            footnotes.append(Span(True))
        footnotes[-1].items.append(each.letter)
    spelled = "".join(each.letter.glyph.char[0] for each in text)
    unplaced = []
    for footnote in footnotes:
        sign = FOOTNOTE_SIGN.match("".join(letter.glyph.char for letter in footnote.letters))
        footnote.sign = sign[0] if sign else ""
        if sign and sign[0] in spelled:
            text[spelled.index(sign[0]) + len(sign[0]) - 1].footnotes.append(footnote)
        else:
            unplaced.append(footnote)
    return text, unplaced
