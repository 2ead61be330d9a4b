"""hOCR, as XHTML: one file for a book."""

from collections.abc import Iterable, Iterator

from wenyuan.archive.reader import Reading
from wenyuan.export import markup
from wenyuan.export.markup import enclosing, xml
from wenyuan.records import Glyph, Line

_CLASSES = {"body": "ocr_carea", "strip": "ocr_header", "margin": "ocr_textfloat", "red": "ocr_textfloat"}


def hocr(book: str, readings: Iterable[Reading]) -> Iterator[str]:
    capabilities = " ".join(("ocr_page", *dict.fromkeys(_CLASSES.values()), "ocr_line ocrx_word ocrx_cinfo ocrp_wconf"))
    yield markup.DECLARATION
    yield f'<!DOCTYPE html>\n<html xmlns="http://www.w3.org/1999/xhtml" lang="zh"><head><title>{xml(book)}</title>\n'
    yield f'<meta charset="utf-8"/><meta name="ocr-system" content="Wenyuan {markup.software_version()}"/>\n'
    yield f'<meta name="ocr-capabilities" content="{capabilities}"/></head><body>\n'
    for reading in readings:
        page, name = reading.page, f"page{reading.number}"
        image = xml(markup.image_name(reading.scan).replace('"', "%22").replace(";", "%3B"))
        title = f"image &quot;{image}&quot;; bbox 0 0 {page.width} {page.height}; ppageno {reading.number - 1}"
        style = ' style="writing-mode: vertical-rl"' if page.direction == "vertical" else ""
        yield f'<div class="ocr_page" id="{name}" title="{title}"{style}>\n'
        for region, lines in markup.blocks(page):
            box = _bbox(glyph for line in lines for glyph in line.glyphs)
            yield f'<div class="{_CLASSES[region]}" title="{box}">\n'
            yield from map(_line, lines)
            yield "</div>\n"
        yield "</div>\n"
    yield "</body></html>\n"


def _line(line: Line) -> str:
    words = []
    for word in markup.words(line):
        title = f"{_bbox(word)}; x_wconf {100 * markup.mean_confidence(word):.0f}"
        note = f' data-note="{word[0].note}"' if word[0].note else ""
        words.append(f'<span class="ocrx_word" title="{title}"{note}>{"".join(map(_glyph, word))}</span>')
    return f'<span class="ocr_line" title="{_bbox(line.glyphs)}">{"".join(words)}</span><br/>\n'


def _glyph(glyph: Glyph) -> str:
    title = "x_bboxes {} {} {} {}; x_conf {:.2f}".format(*glyph.box, 100 * glyph.confidence)
    return f'<span class="ocrx_cinfo" title="{title}">{xml(glyph.char)}</span>'


def _bbox(glyphs: Iterable[Glyph]) -> str:
    return "bbox {} {} {} {}".format(*enclosing(glyphs))
