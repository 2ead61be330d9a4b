"""Plain text: a line for each column."""

from collections.abc import Sequence

from wenyuan.edition.book import GAP
from wenyuan.edition.passages import Letter
from wenyuan.export.delivery import Delivery


def write(delivery: Delivery) -> None:
    edition = delivery.edition
    checked = []
    for page, columns in edition.columns():
        lines = (column_text(letters, delivery.options.mark_notes) + "\n" for letters in columns)
        delivery.write_text(
            f"{edition.book}/{page.reading.name}", ".txt", [f"{GAP}\n"] if page.reading.is_gap else lines
        )
        if listed := checked_marks(columns):
            checked.append(f"{page.reading.name}: {listed}\n")
    if edition.punctuation_notice:
        delivery.write_text(f"{edition.book}/PUNCTUATION", "", [f"{edition.punctuation_notice}\n", *checked])


def checked_marks(columns: Sequence[Sequence[Letter]]) -> str:
    """Which of a page's added marks were checked, in words; "" if none was."""
    added = [
        (f"{line}.{place}", letter)
        for line, letters in enumerate(columns, 1)
        for place, letter in enumerate(letters, 1)
        if letter.mark or letter.opening
    ]
    checked = [place for place, letter in added if letter.is_checked]
    if checked and len(checked) == len(added):
        return "all added marks are checked"
    return f"the marks at these characters (line.place) are checked: {' '.join(checked)}" if checked else ""


def column_text(letters: Sequence[Letter], mark_notes: bool, spaced: bool = False) -> str:
    """Marked notes stand as (right/left), as in Kanripo's files. If `spaced`, blank places are ideographic spaces."""
    text = ""
    last = None
    for letter in letters:
        half = letter.glyph.note if mark_notes else None
        # A right half after a left one begins a new note.
        if last and half not in (last, "left"):
            text += _ending(last)
            last = None
        if spaced:
            text += "\u3000" * letter.glyph.gap
        if half and not last:
            text += "("
        if half == "left" and last != "left":
            text += "/"
        text += letter.text
        last = half
    return text + (_ending(last) if last else "")


def _ending(half: str) -> str:
    return ")" if half == "left" else "/)"
