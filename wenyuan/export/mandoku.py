"""Mandoku, as the Kanripo repositories hold their texts: a file for each juan."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby

from wenyuan.edition.book import AUTOMATIC, GAP, Edition, Letter, PageBreak
from wenyuan.edition.leaves import juan_number
from wenyuan.export.delivery import Delivery
from wenyuan.export.text import column_text


def write(delivery: Delivery) -> None:
    edition, taken = delivery.edition, set[int]()
    name = re.sub(r"[\s<>¶]", "_", edition.book.rpartition("/")[2])
    for juan, pages in groupby(edition.columns(), key=lambda page: page[0].leaf.juan):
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
    yield f"# {AUTOMATIC}\n" * edition.punctuated
    is_told = False
    for (reading, leaf), columns in pages:
        if leaf.is_inferred and not is_told:
            is_told = True
            yield "# The juan and its leaves are inferred from its title.\n"
        mark = leaf.mark or f"{stem}-{leaf.side or reading.name}"
        yield f"<pb:{re.sub('[<>¶]', '_', ' '.join(mark.split()))}>¶\n"
        yield f"# {GAP}\n" * reading.is_gap
        yield from (f"{column_text(letters, mark_notes=True, spaced=True)}¶\n" for letters in columns)
