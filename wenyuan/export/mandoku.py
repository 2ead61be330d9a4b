"""Mandoku, as the Kanripo repositories hold their texts: a file for each juan."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby, pairwise

from wenyuan.edition.book import GAP, Edition
from wenyuan.edition.juan import juan_number
from wenyuan.edition.passages import Letter, PageBreak
from wenyuan.edition.structure import Start, edited_start
from wenyuan.export.delivery import Delivery
from wenyuan.export.text import checked_marks, column_text


def write(delivery: Delivery) -> None:
    edition = delivery.edition
    taken = set[int]()
    name = re.sub(r"[\s<>¶]", "_", edition.book.rpartition("/")[2])
    # A page that is in no juan stays with the one before it.
    juan_of = {}
    juan = ""
    for page_name, leaf in edition.leaves.items():
        juan = juan_of[page_name] = leaf.juan or juan
    for juan, pages in groupby(edition.columns(), key=lambda page: juan_of[page[0].reading.name]):
        number = juan_number(juan) or 0
        while number in taken:
            number += 1
        taken.add(number)
        stem = f"{name}_{number:03}"
        delivery.write_text(f"{edition.book}/{stem}", ".txt", _juan(edition, name, juan, stem, pages))


def _juan(
    edition: Edition, name: str, juan: str, stem: str, pages: Iterable[tuple[PageBreak, list[list[Letter]]]]
) -> Iterator[str]:
    record = {field.upper(): " ".join(value.split()) for field, value in edition.record.described().items()}
    yield f"# -*- mode: mandoku-view; -*-\n#+TITLE: {record.pop('TITLE')}\n#+DATE: {datetime.now():%Y-%m-%d %H:%M:%S}\n"
    properties = {"ID": name} | record | ({"JUAN": juan} if juan else {})
    yield from (f"#+PROPERTY: {field} {value}\n" for field, value in properties.items())
    if edition.punctuation_notice:
        yield f"# {edition.punctuation_notice}\n"
    is_told = False
    for (reading, leaf), columns in pages:
        if leaf.is_inferred and not is_told:
            is_told = True
            yield f"# The label {leaf} is inferred, and so may later ones be.\n"
        mark = leaf.mark or f"{stem}-{leaf.side or reading.name}"
        yield f"<pb:{re.sub('[<>¶]', '_', ' '.join(mark.split()))}>¶\n"
        if reading.is_gap:
            yield f"# {GAP}\n"
        if listed := checked_marks(columns):
            yield f"# On this page, {listed}.\n"
        yield from (_line(part) for letters in columns for part in _parted(letters))


def _parted(letters: list[Letter]) -> list[list[Letter]]:
    """A column is parted where an editor has begun a passage in it."""
    starts = [place for place, letter in enumerate(letters) if not place or _given_start(letter)]
    return [letters[start:end] for start, end in pairwise([*starts, len(letters)])]


def _given_start(letter: Letter) -> Start | None:
    begins = letter.glyph.editing.begins
    return edited_start(begins) if begins else None


def _line(letters: list[Letter]) -> str:
    """A heading that an editor has set stands as in Org mode: two stars for a juan, and more for each level below."""
    start = _given_start(letters[0])
    text = column_text(letters, mark_notes=True, spaced=True)
    if start and start.kind in ("juan", "heading"):
        return f"{'*' * (2 + start.level)} {text.lstrip()}¶\n"
    return f"{text}¶\n"
