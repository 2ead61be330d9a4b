"""Searchable PDF: each scan under invisible text that lies on its glyphs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from statistics import median
from typing import BinaryIO

from wenyuan.archive.reader import Reading
from wenyuan.errors import InputError
from wenyuan.export.markup import enclosing, software_version
from wenyuan.export.pdf_font import InvisibleFont
from wenyuan.export.pdf_images import pdf_image
from wenyuan.export.pdf_objects import PdfWriter, text_string
from wenyuan.records import Box, Glyph, Line, Page, quarter_turns

_LONGEST_PAGE = 14_400  # points: the format's limit


def write_pdf(stream: BinaryIO, book: str, readings: Iterable[Reading]) -> list[tuple[str, str]]:
    """Write a book a page at a time. Returns the scans that could not be opened; their pages hold the text alone."""
    pdf, pages, failures = PdfWriter(stream), [], []
    tree, font = pdf.reserve(), InvisibleFont(pdf)
    for reading in readings:
        page, resources, picture, dpi = reading.page, f"/Font<</F {font.number} 0 R>>", "", 300.0
        try:
            image = pdf_image(reading.scan)
            resources += f"/XObject<</Scan {pdf.add(image.entries, image.data)} 0 R>>"
            picture, dpi = f"q {page.width} 0 0 {page.height} 0 0 cm {image.matrix} cm /Scan Do Q\n", image.dpi
        except InputError as error:
            failures.append((str(reading.scan), str(error)))
        scale = min(72 / dpi, _LONGEST_PAGE / max(page.width, page.height))
        content = pdf.add_compressed(
            f"{scale:.6f} 0 0 {scale:.6f} 0 0 cm\n{picture}{''.join(_text(page, font))}".encode()
        )
        box = f"/MediaBox[0 0 {page.width * scale:.4f} {page.height * scale:.4f}]"
        box += f"/Rotate {-90 * turns % 360}" if (turns := quarter_turns(page.skew)) else ""
        pages.append(pdf.add(f"/Type/Page/Parent {tree} 0 R{box}/Resources<<{resources}>>/Contents {content} 0 R"))
    font.finish()
    pdf.add(f"/Type/Pages/Count {len(pages)}/Kids[{' '.join(f'{page} 0 R' for page in pages)}]", number=tree)
    info = pdf.add(f"/Title{text_string(book)}/Producer(Wenyuan {software_version()})")
    pdf.finish(pdf.add(f"/Type/Catalog/Pages {tree} 0 R/Lang(zh)"), info)
    return failures


def _text(page: Page, font: InvisibleFont) -> Iterator[str]:
    """Extractors guess words and order from geometry, so each line is set as one unbroken row of one size.

    A column is a row turned a quarter clockwise. A note's two halves follow each other within the note's length.
    """
    vertical = page.direction == "vertical"
    for _ in range(quarter_turns(page.skew)):
        yield f"0 -1 1 0 0 {page.height} cm\n"
        page = _turned(page)
    for line in sorted(page.lines, key=lambda line: line.region != "body"):
        box = enclosing(line.glyphs)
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


def _turned(page: Page) -> Page:
    """The page after a quarter turn anticlockwise."""

    def turned(glyph: Glyph) -> Glyph:
        left, top, right, bottom = glyph.box
        return replace(glyph, box=Box(top, page.width - right, bottom, page.width - left))

    lines = tuple(replace(line, glyphs=tuple(map(turned, line.glyphs))) for line in page.lines)
    return replace(page, width=page.height, height=page.width, lines=lines)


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
