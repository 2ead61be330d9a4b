"""A Word document. Notes, leaf marks and doubtful characters have styles, by which they can be changed or hidden."""

from itertools import groupby
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_UNDERLINE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from wenyuan.edition.book import AUTOMATIC, DOUBTFUL, GAP, INFERRED, Edition, Letter, PageBreak, Span
from wenyuan.edition.tables import FilledCell, table_rows
from wenyuan.export.delivery import Delivery
from wenyuan.export.markup import software_version, storable

_PARAGRAPHS = {
    "juan": "Heading 1",
    "heading": "Heading 2",
    "paragraph": "Normal",
    "caption": "Caption",
    "footnote": "Quote",
}
_FONT, _LONGEST_PROPERTY = "PMingLiU", 255


def write(delivery: Delivery) -> None:
    edition, document = delivery.edition, docx.Document()
    _set_styles(document)
    _front_matter(document, edition)
    # Looking a style up by its name, or appending to the document, takes time in proportion to what is there.
    styles = {style.name: style.style_id for style in document.styles}
    end = document.add_paragraph()
    for passage in edition.passages():
        if passage.kind == "gap":
            end.insert_paragraph_before(f"〔{storable(passage.page_breaks[0].cited)}〕{GAP}")
        elif passage.kind == "table":
            _write(end.insert_paragraph_before(), [Span(False, [*passage.page_breaks])], styles)
            _add_table(document, end, table_rows(passage), styles)
        else:
            paragraph = end.insert_paragraph_before()
            paragraph._p.style = styles[_PARAGRAPHS[passage.kind]]
            _write(paragraph, passage.spans, styles)
    with delivery.destination.writing(edition.book, ".docx") as path:
        document.save(str(path))


def _write(paragraph: Any, spans: list[Span], styles: dict[str, str]) -> None:
    for span in spans:
        for style, text in _runs(span):
            paragraph.add_run(storable(text))._r.style = styles.get(style)


def _add_table(document: Any, end: Any, rows: list[list[FilledCell]], styles: dict[str, str]) -> None:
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
        _write(place.paragraphs[0], spans, styles)


def _runs(span: Span) -> list[tuple[str, str]]:
    """Each stretch of one style, with its text."""
    usual, pieces = "Note" if span.is_note else "", []
    for item in span.items:
        if isinstance(item, PageBreak):
            pieces.append(("Leaf", f"〔{item.cited}〕"))
        elif isinstance(item, Letter):
            style = f"Doubtful {usual}".strip() if item.glyph.confidence < DOUBTFUL else usual
            pieces += [(usual, item.space), (style, item.glyph.char), (usual, item.mark)]
    written = (piece for piece in pieces if piece[1])
    return [(style, "".join(text for _, text in own)) for style, own in groupby(written, key=lambda piece: piece[0])]


def _front_matter(document: Any, edition: Edition) -> None:
    record, properties = edition.record.described(), document.core_properties
    properties.title = storable(edition.record.title)[:_LONGEST_PROPERTY]
    properties.author = storable(edition.record.author)[:_LONGEST_PROPERTY]
    properties.comments = ""
    document.add_heading(storable(record.pop("title")), 0)
    lines = [f"{field.title()}: {value}" for field, value in record.items()]
    lines.append(f"Read from scans by Wenyuan {software_version()}. Doubtful characters are underlined.")
    lines += [AUTOMATIC] * edition.punctuated + [INFERRED] * any(leaf.is_inferred for leaf in edition.leaves.values())
    document.add_paragraph().add_run(storable("\n".join(lines)), "Leaf")


def _set_styles(document: Any) -> None:
    styles, section = document.styles, document.sections[0]
    section.page_width, section.page_height = Mm(210), Mm(297)
    styles["Normal"].font.size = Pt(14)
    for name in ("Title", *_PARAGRAPHS.values()):
        styles[name].font.color.rgb = RGBColor(0, 0, 0)
        properties = styles[name].element.get_or_add_rPr()
        fonts = properties.get_or_add_rFonts()
        fonts.attrib.pop(qn("w:eastAsiaTheme"), None)
        fonts.set(qn("w:eastAsia"), _FONT)
        properties.append(OxmlElement("w:lang", {qn("w:eastAsia"): "zh-TW"}))
    for name in ("Note", "Leaf", "Doubtful", "Doubtful Note"):
        font = styles.add_style(name, WD_STYLE_TYPE.CHARACTER).font
        if "Note" in name:
            font.size, font.color.rgb = Pt(10.5), RGBColor(0x5B, 0x4A, 0x33)
        if "Doubtful" in name:
            font.underline = WD_UNDERLINE.DOTTED
    styles["Leaf"].font.size, styles["Leaf"].font.color.rgb = Pt(8), RGBColor(0x23, 0x59, 0x8C)
