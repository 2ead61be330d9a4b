"""A Word document. Notes, leaf marks and doubtful characters have styles, by which they can be changed or hidden."""

from datetime import UTC, datetime
from itertools import groupby
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_UNDERLINE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from wenyuan.edition.book import DOUBTFUL, GAP, Edition
from wenyuan.edition.passages import Letter, PageBreak, Span
from wenyuan.edition.tables import FilledCell, table_rows
from wenyuan.export.delivery import Delivery
from wenyuan.export.legend import legend
from wenyuan.export.markup import storable
from wenyuan.export.word_footnotes import Footnotes

_PARAGRAPHS = {"paragraph": "Normal", "entry": "Normal", "caption": "Caption"}
_HEADINGS = "Heading 1", "Heading 2", "Heading 3", "Heading 4"
_AUTOMATIC_COLOUR = RGBColor(0xA6, 0x3A, 0x2B)
_FONT = "PMingLiU"
_LONGEST_PROPERTY = 255


def write(delivery: Delivery) -> None:
    edition = delivery.edition
    document = docx.Document()
    _set_styles(document)
    _front_matter(document, edition)
    # Looking a style up by its name, or appending to the document, takes time in proportion to what is there.
    styles = {style.name: style.style_id for style in document.styles}
    end = document.add_paragraph()
    footnotes = Footnotes()
    for passage in edition.passages():
        if passage.kind == "gap":
            end.insert_paragraph_before(f"〔{storable(passage.page_breaks[0].cited)}〕{GAP}")
        elif passage.kind == "table":
            marks = [Span(False, [*passage.page_breaks]), *(span for span in passage.spans if span.is_footnote)]
            _write(end.insert_paragraph_before(), marks, styles, footnotes)
            _add_table(document, end, table_rows(passage), styles, footnotes)
        else:
            paragraph = end.insert_paragraph_before()
            paragraph._p.style = styles[_HEADINGS[passage.level] if passage.is_heading else _PARAGRAPHS[passage.kind]]
            _write(paragraph, passage.spans, styles, footnotes)
    footnotes.attach(document)
    with delivery.destination.writing(edition.book, ".docx") as path:
        document.save(str(path))


def _write(paragraph: Any, spans: list[Span], styles: dict[str, str], footnotes: Footnotes) -> None:
    for span in spans:
        if span.sign is not None:
            footnotes.add(paragraph, span.sign, "".join(letter.space + letter.text for letter in span.letters))
            continue
        for style, text in _runs(span):
            paragraph.add_run(storable(text))._r.style = styles.get(style)


def _add_table(
    document: Any, end: Any, rows: list[list[FilledCell]], styles: dict[str, str], footnotes: Footnotes
) -> None:
    """Before the paragraph `end`."""
    cells = [each for row in rows for each in row]
    if not cells:
        return
    table = document.add_table(len(rows), max(each.cell.column + each.cell.columns for each in cells), "Table Grid")
    end._p.addprevious(table._tbl)
    places = [row.cells for row in table.rows]
    for (row, column, height, width), spans in cells:
        place = places[row][column]
        if height * width > 1:
            place = place.merge(places[row + height - 1][column + width - 1])
        _write(place.paragraphs[0], spans, styles, footnotes)


def _runs(span: Span) -> list[tuple[str, str]]:
    """Each stretch of one style, with its text."""
    usual = "Note" if span.is_note else ""
    pieces = []
    for item in span.items:
        if isinstance(item, PageBreak):
            pieces.append(("Leaf", f"〔{item.cited}〕"))
        elif isinstance(item, Letter):
            style = f"Doubtful {usual}".strip() if item.glyph.confidence < DOUBTFUL else usual
            automatic = f"Automatic {usual}".strip()
            pieces.append((usual, item.space))
            pieces.append((usual if item.is_opening_checked else automatic, item.opening))
            pieces.append((style, item.glyph.char))
            pieces.append((usual if item.is_mark_checked else automatic, item.mark))
    written = (piece for piece in pieces if piece[1])
    return [(style, "".join(text for _, text in own)) for style, own in groupby(written, key=lambda piece: piece[0])]


def _front_matter(document: Any, edition: Edition) -> None:
    record = edition.record.described()
    properties = document.core_properties
    properties.title = storable(edition.record.title)[:_LONGEST_PROPERTY]
    properties.author = storable(edition.record.author)[:_LONGEST_PROPERTY]
    properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    document.add_heading(storable(record.pop("title")), 0)
    lines = [f"{field.title()}: {value}" for field, value in record.items()]
    lines += legend(edition)
    document.add_paragraph().add_run(storable("\n".join(lines)), "Leaf")


def _set_styles(document: Any) -> None:
    styles = document.styles
    section = document.sections[0]
    section.page_width, section.page_height = Mm(210), Mm(297)
    styles["Normal"].font.size = Pt(14)
    for name in ("Title", *_HEADINGS, *_PARAGRAPHS.values()):
        styles[name].font.color.rgb = RGBColor(0, 0, 0)
        properties = styles[name].element.get_or_add_rPr()
        fonts = properties.get_or_add_rFonts()
        fonts.attrib.pop(qn("w:eastAsiaTheme"), None)
        fonts.set(qn("w:eastAsia"), _FONT)
        properties.append(OxmlElement("w:lang", {qn("w:eastAsia"): "zh-TW"}))
    for name in ("Note", "Leaf", "Doubtful", "Doubtful Note", "Automatic", "Automatic Note"):
        font = styles.add_style(name, WD_STYLE_TYPE.CHARACTER).font
        if "Note" in name:
            font.size = Pt(10.5)
            font.color.rgb = RGBColor(0x5B, 0x4A, 0x33)
        if "Doubtful" in name:
            font.underline = WD_UNDERLINE.DOTTED
        if "Automatic" in name:
            font.color.rgb = _AUTOMATIC_COLOUR
    styles["Leaf"].font.size = Pt(8)
    styles["Leaf"].font.color.rgb = RGBColor(0x23, 0x59, 0x8C)
