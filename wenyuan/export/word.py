"""A Word document. Notes, leaf marks and doubtful characters have styles, by which they can be changed or hidden."""

from itertools import groupby
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_UNDERLINE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from wenyuan.edition.book import AUTOMATIC, DOUBTFUL, INFERRED, Edition, Letter, PageBreak, Span
from wenyuan.export.delivery import Delivery
from wenyuan.export.markup import software_version, storable

_PARAGRAPHS = {"juan": "Heading 1", "heading": "Heading 2", "paragraph": "Normal"}
_FONT, _LONGEST_PROPERTY = "PMingLiU", 255


def write(delivery: Delivery) -> None:
    edition, document = delivery.edition, docx.Document()
    _set_styles(document)
    _front_matter(document, edition)
    # Looking a style up by its name, or appending to the document, takes time in proportion to what is there.
    styles = {style.name: style.style_id for style in document.styles}
    end = document.add_paragraph()
    for passage in edition.passages():
        paragraph = end.insert_paragraph_before()
        paragraph._p.style = styles[_PARAGRAPHS[passage.kind]]
        for span in passage.spans:
            for style, text in _runs(span):
                paragraph.add_run(storable(text))._r.style = styles.get(style)
    with delivery.destination.writing(edition.book, ".docx") as path:
        document.save(str(path))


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
