"""The differences from an e-text, as a table and as a web page."""

import csv
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image

from wenyuan.archive.reader import Archive
from wenyuan.edition.book import Edition
from wenyuan.edition.collation import Finding
from wenyuan.export.markup import xml
from wenyuan.io.files import as_cell
from wenyuan.records.errors import InputError
from wenyuan.records.page import Box, quarter_turns
from wenyuan.scans.images import load_scan

_COLUMNS = ("book", "page", "kind", "scan", "transcript", "before", "after", "confidence", *Box._fields)
_VERDICTS = ("likely misreading", "likely edition", "unclear", "gap in e-text", "variant form")
_STYLE = """body { margin: 2em; font: 15px system-ui, sans-serif; background: #fbf8f1; color: #26221e; }
table { border-collapse: collapse; } td, th { padding: 4px 14px; border-bottom: 1px solid #ddd4c2; text-align: left; }
td[lang] { font: 22px "Noto Serif CJK TC", "Songti TC", PMingLiU, serif; max-width: 24em; color: #766d60; }
b { color: #a63a2b; } img { width: 56px; max-height: 170px; object-fit: contain; display: block; }
nav a { margin-right: 1em; }"""
_MOST_PICTURED = 3


def write_table(path: Path, findings: Sequence[Finding], archive: Archive) -> None:
    citations = _citations(archive, findings)
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        table = csv.writer(stream)
        table.writerow([*_COLUMNS, "citation", "verdict"])
        for each in findings:
            texts = map(as_cell, each[:7])
            table.writerow(
                [*texts, f"{each.confidence:.3f}", *each.boxes[0], as_cell(citations[each[:2]]), each.verdict]
            )


def write_page(folder: Path, findings: Sequence[Finding], archive: Archive) -> list[tuple[str, str]]:
    """Write `index.html`, with the pictures beside it. Returns the scans that could not be opened."""
    failures = []
    pictured = set()
    (folder / "glyphs").mkdir()
    for (book, name), numbers in groupby(range(len(findings)), key=lambda number: findings[number][:2]):
        reading = archive.reading(book, name)
        try:
            scan = load_scan(reading.scan)
        except InputError as error:
            failures.append((str(reading.scan), str(error)))
            continue
        for number in numbers:
            boxes = np.array(findings[number].boxes[:_MOST_PICTURED])
            left, top = (boxes[:, :2].min(0) - 3).clip(0)
            right, bottom = boxes[:, 2:].max(0) + 3
            part = np.rot90(scan[top:bottom, left:right], quarter_turns(reading.page.skew))
            Image.fromarray(part).save(folder / "glyphs" / f"{number + 1}.png")
            pictured.add(number)
    (folder / "index.html").write_text("".join(_page(findings, _citations(archive, findings), pictured)), "utf-8")
    return failures


def _page(findings: Sequence[Finding], citations: Mapping[tuple, str], pictured: set[int]) -> Iterator[str]:
    counts = Counter[str](each.verdict for each in findings)
    verdicts = [(place, name) for place, name in enumerate(_VERDICTS) if counts[name]]
    yield f'<!DOCTYPE html>\n<html lang="en"><meta charset="utf-8"><title>Collation</title><style>{_STYLE}</style>\n'
    yield f"<h1>{len(findings):,} differences from the e-text</h1><nav>"
    yield from (f'<a href="#v{place}">{name}: {counts[name]:,}</a>' for place, name in verdicts)
    yield "</nav>\n"
    for place, verdict in verdicts:
        yield f'<h2 id="v{place}">{verdict.capitalize()}</h2>\n'
        yield "<table><tr><th>scan<th>read as<th>e-text<th>confidence<th>kind<th>where\n"
        for number, each in enumerate(findings):
            if each.verdict == verdict:
                yield "<tr><td>" + (
                    f'<img loading="lazy" alt="" src="glyphs/{number + 1}.png">' if number in pictured else ""
                )
                yield f'<td lang="zh-Hant">{xml(each.before)}<b>{xml(each.scan) or "‸"}</b>{xml(each.after)}'
                yield f'<td lang="zh-Hant"><b>{xml(each.transcript)}</b><td>{each.confidence:.2f}<td>{each.kind}'
                yield f"<td>{xml(citations[each[:2]])}\n"
        yield "</table>\n"


def _citations(archive: Archive, findings: Sequence[Finding]) -> dict[tuple, str]:
    editions = [Edition(archive, book) for book in dict.fromkeys(each.book for each in findings)]
    return {
        (edition.book, name): f"{edition.record.title} {leaf.cited or name}"
        for edition in editions
        for name, leaf in edition.leaves.items()
    }
