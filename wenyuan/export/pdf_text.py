"""The invisible text of a PDF's page, in the scan's pixels."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from statistics import median

import numpy as np

from wenyuan.export.pdf_font import InvisibleFont
from wenyuan.layout import boxes as geometry
from wenyuan.records.own_text import OwnText
from wenyuan.records.page import Glyph, Line, Page, enclosing, quarter_turns, upright


def invisible_text(page: Page, font: InvisibleFont, drawn: OwnText | None) -> Iterator[str]:
    """Extractors guess words and order from geometry, so each line is set as one unbroken row of one size.

    A column is a row turned a quarter clockwise. A note's two halves follow each other within the note's length.
    A line that the page has `drawn` itself, and that nobody has corrected, is there already.
    """
    page = replace(page, lines=tuple(line for line in page.lines if not (drawn and _is_drawn(line, drawn))))
    for turn in range(quarter_turns(page.skew)):
        yield f"0 -1 1 0 0 {page.width if turn % 2 else page.height} cm\n"
    page = upright(page)
    for line in (each for each in page.lines if each.region == "body"):
        box = enclosing(line.glyphs)
        vertical = (line.setting.direction or page.direction) == "vertical"
        edges = _edges(line, vertical)
        size = min(
            box.right - box.left if vertical else box.bottom - box.top,
            1.2 * median(b - a for a, b in zip(edges, edges[1:], strict=False)),
        )
        if vertical:
            origin = f"0 -1 1 0 {(box.left + box.right - size) / 2:.2f} {page.height - edges[0]:.2f}"
        else:
            origin = f"1 0 0 1 {edges[0]:.2f} {page.height - (box.top + box.bottom + size) / 2:.2f}"
        yield f"BT 3 Tr /F {size:.2f} Tf {origin} Tm\n"
        for glyph, start, end in zip(line.glyphs, edges, edges[1:], strict=False):
            yield f"{100 * (end - start) / size:.2f} Tz {font.code(glyph.char)} Tj\n"
        yield "ET\n"


def _is_drawn(line: Line, drawn: OwnText) -> bool:
    boxes = np.array([glyph.box for glyph in line.glyphs])
    is_same = np.array([glyph.char for glyph in line.glyphs])[:, None] == np.array(list(drawn.characters))
    return bool((is_same & (geometry.shared_area(boxes[:, None], drawn.boxes) > 0)).any(1).all())


def _edges(line: Line, vertical: bool) -> list[float]:
    """Where each glyph's stretch of the line begins, and where the last ends."""

    def span(glyphs: list[Glyph]) -> tuple[float, float]:
        box = enclosing(glyphs)
        return (box.top, box.bottom) if vertical else (box.left, box.right)

    spans = []
    for is_note, members in groupby(line.glyphs, key=lambda glyph: glyph.note is not None):
        glyphs = list(members)
        start, end = span(glyphs)
        step = (end - start) / len(glyphs)
        spans += [
            (start + n * step, start + (n + 1) * step) if is_note else span([each]) for n, each in enumerate(glyphs)
        ]
    edges = [spans[0][0]]
    for (_, end), (start, _) in zip(spans, [*spans[1:], spans[-1][::-1]], strict=True):
        edges.append(max(edges[-1] + 1, (end + start) / 2))
    return edges
