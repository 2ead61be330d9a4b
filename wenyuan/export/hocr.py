"""hOCR, as XHTML: one file for a book, or for each page."""

from collections.abc import Iterable, Iterator, Mapping

from wenyuan.archive.reader import Reading
from wenyuan.edition.leaves import Leaf
from wenyuan.export import markup
from wenyuan.export.delivery import Delivery
from wenyuan.export.markup import xml
from wenyuan.records.page import BlockKind, Glyph, Line, enclosing

_CLASSES: dict[BlockKind, str] = {
    "text": "ocr_carea",
    "heading": "ocr_title",
    "footnote": "ocr_footer",
    "caption": "ocr_caption",
    "table": "ocr_table",
    "figure": "ocr_textimage",
    "running head": "ocr_header",
    "page number": "ocr_pageno",
    "strip": "ocr_header",
    "margin": "ocr_textfloat",
}
_WRITING_MODES = {"vertical": "vertical-rl", "horizontal": "horizontal-tb"}


def write(delivery: Delivery) -> None:
    edition = delivery.edition
    pages = ((reading, delivery.image_name(reading)) for reading, _ in edition.pages())
    title = edition.record.title
    if delivery.options.by_page:
        for reading, image in pages:
            delivery.write_text(
                f"{edition.book}/{reading.name}", ".hocr", hocr(title, [(reading, image)], edition.leaves)
            )
    else:
        delivery.write_text(edition.book, ".hocr", hocr(title, pages, edition.leaves))


def hocr(book: str, pages: Iterable[tuple[Reading, str]], leaves: Mapping[str, Leaf]) -> Iterator[str]:
    """Each page comes with the name of its image."""
    capabilities = " ".join(("ocr_page", *dict.fromkeys(_CLASSES.values()), "ocr_line ocrx_word ocrx_cinfo ocrp_wconf"))
    yield markup.DECLARATION
    yield f'<!DOCTYPE html>\n<html xmlns="http://www.w3.org/1999/xhtml" lang="zh"><head><title>{xml(book)}</title>\n'
    yield f'<meta charset="utf-8"/><meta name="ocr-system" content="Wenyuan {markup.software_version()}"/>\n'
    yield f'<meta name="ocr-capabilities" content="{capabilities}"/></head><body>\n'
    for reading, image in pages:
        page = reading.page
        name = f"page{reading.number}"
        image = _quoted(image)
        title = f"image {image}; bbox 0 0 {page.width} {page.height}; ppageno {reading.number - 1}"
        if label := leaves.get(reading.name, Leaf()).cited:
            title += f"; lpageno {_quoted(label)}"
        style = ' style="writing-mode: vertical-rl"' if page.direction == "vertical" else ""
        yield f'<div class="ocr_page" id="{name}" title="{title}"{style}>\n'
        for block in page.blocks:
            style = (
                f' style="writing-mode: {_WRITING_MODES[block.direction]}"' if block.direction != page.direction else ""
            )
            yield f'<div class="{_CLASSES[block.kind]}" title="{_bbox(block.glyphs)}"{style}>\n'
            yield from map(_line, block.lines)
            yield "</div>\n"
        yield "</div>\n"
    yield "</body></html>\n"


def _quoted(text: str) -> str:
    return xml('"{}"'.format(text.replace('"', "%22").replace(";", "%3B")))


def _line(line: Line) -> str:
    words = []
    for word, is_spaced in zip(markup.words(line), markup.are_spaced(line), strict=True):
        title = f"{_bbox(word)}; x_wconf {100 * markup.mean_confidence(word):.0f}"
        note = f' data-note="{word[0].note}"' if word[0].note else ""
        words.append(
            f'<span class="ocrx_word" title="{title}"{note}>{"".join(map(_glyph, word))}</span>{" " * is_spaced}'
        )
    cell = ' data-cell="{} {} {} {}"'.format(*line.cell) if line.cell else ""
    return f'<span class="ocr_line" title="{_bbox(line.glyphs)}"{cell}>{"".join(words)}</span><br/>\n'


def _glyph(glyph: Glyph) -> str:
    title = "x_bboxes {} {} {} {}; x_conf {:.2f}".format(*glyph.box, 100 * glyph.confidence)
    return f'<span class="ocrx_cinfo" title="{title}">{xml(glyph.char)}</span>'


def _bbox(glyphs: Iterable[Glyph]) -> str:
    return "bbox {} {} {} {}".format(*enclosing(glyphs))
