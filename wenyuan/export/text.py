"""Plain text: a line for each column."""

from itertools import groupby

from wenyuan.records import Glyph, Line, Page


def runs(line: Line) -> list[tuple[bool, list[Glyph]]]:
    """A line as (is a note, glyphs) stretches. A right half after a left one begins a new note."""
    stretches: list[tuple[bool, list[Glyph]]] = []
    for half, members in groupby(line.glyphs, key=lambda glyph: glyph.note):
        if half == "left" and stretches and stretches[-1][0]:
            stretches[-1][1].extend(members)
        else:
            stretches.append((half is not None, list(members)))
    return stretches


def page_text(page: Page, mark_notes: bool = False) -> str:
    """The body's text. Marked notes stand as (right/left), as in Kanripo's files."""
    if not mark_notes:
        return page.text
    return "".join("".join(_marked(*run) for run in runs(line)) + "\n" for line in page.lines if line.region == "body")


def halves(note: list[Glyph]) -> tuple[str, str]:
    """The text of a note's right and left halves."""
    right, left = ("".join(glyph.char for glyph in note if glyph.note == half) for half in ("right", "left"))
    return right, left


def _marked(is_note: bool, glyphs: list[Glyph]) -> str:
    return "({}/{})".format(*halves(glyphs)) if is_note else "".join(glyph.char for glyph in glyphs)
