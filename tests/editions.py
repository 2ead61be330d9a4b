"""Editions of pages that are written out here, without any scan."""

import re
from pathlib import Path
from types import SimpleNamespace

from wenyuan.archive.reader import Reading
from wenyuan.edition.book import Edition
from wenyuan.edition.record import Record
from wenyuan.records.page import REGION_OF_KIND, Box, Glyph, Line, Page, Setting
from wenyuan.records.scan import Scan

SIZE = 40


def page(*lines, direction="vertical"):
    """A dot is a blank place, brackets hold a note, and (kind, text) is a line of a block of that kind."""
    made = []
    for number, line in enumerate(lines):
        kind, text = ("text", line) if isinstance(line, str) else line
        is_same = made and made[-1].setting.kind == kind != "heading"
        block = made[-1].setting.block if is_same else number
        made.append(Line(tuple(_glyphs(text, number, direction)), REGION_OF_KIND[kind], Setting(block, kind)))
    return Page(1500, 2000, direction, 0, tuple(made), ())


def _glyphs(text, line, direction):
    def box(place, inset=(0, 0)):
        across = 1400 - 60 * line if direction == "vertical" else 60 * line
        left, right = across + inset[0], across + SIZE - inset[1]
        upright = Box(left, SIZE * place, right, SIZE * (place + 1))
        return upright if direction == "vertical" else Box(upright.top, left, upright.bottom, right)

    place = 0
    for blanks, note, char in re.findall(r"(\.*)(?:\((.*?)\)|([^.]))", text):
        place += len(blanks)
        if char:
            yield Glyph(char, box(place), 1, None, (), gap=len(blanks))
        rows = (len(note) + 1) // 2
        for number, each in enumerate(note):
            half, inset = ("right", (20, 0)) if number < rows else ("left", (0, 20))
            yield Glyph(each, box(place + number % rows, inset), 1, half, (), gap=len(blanks) * (number == 0))
        place += rows or 1


def edition_of_pages(*pages, record=None, **options):
    readings = [
        each if isinstance(each, Reading) else Reading("書", str(number), number, Scan(f"{number}.png", 0, 0), each)
        for number, each in enumerate(pages, 1)
    ]
    archive = SimpleNamespace(
        readings=lambda _: readings,
        readings_and_gaps=lambda _: readings,
        page_names=lambda _: [each.name for each in readings],
        store=SimpleNamespace(path=Path("no-archive")),
    )
    edition = Edition(archive, "書", **options)
    edition.record = record or Record("書")
    return edition


def outline(edition):
    """Each passage's kind and text, with notes in brackets."""

    def written(span):
        text = "".join(letter.space + letter.text for letter in span.letters)
        return f"({text})" if span.is_note else text

    return [(each.kind, "".join(map(written, each.spans))) for each in edition.passages()]


def labels(edition):
    return [leaf.cited for leaf in edition.leaves.values()]
