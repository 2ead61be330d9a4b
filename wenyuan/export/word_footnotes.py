"""Footnotes in a Word document, which python-docx does not offer."""

from typing import Any

from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import OxmlElement
from docx.oxml.ns import nsdecls, qn

from wenyuan.export.markup import DECLARATION, storable, xml

_SEPARATORS = (
    '<w:footnote w:type="separator" w:id="-1"><w:p><w:r><w:separator/></w:r></w:p></w:footnote>'
    '<w:footnote w:type="continuationSeparator" w:id="0"><w:p><w:r><w:continuationSeparator/></w:r></w:p></w:footnote>'
)


class Footnotes:
    def __init__(self) -> None:
        self._texts: list[str] = []

    def add(self, paragraph: Any, sign: str, text: str) -> None:
        """At the end of the paragraph. The book's own sign, if it stands there, becomes the reference."""
        self._texts.append(text)
        if sign and paragraph.text.endswith(sign):
            _cut_end(paragraph, len(sign))
        attributes = {qn("w:customMarkFollows"): "1", qn("w:id"): str(len(self._texts))}
        reference = paragraph.add_run(storable(sign or "*"))
        reference.font.superscript = True
        reference._r.insert(1, OxmlElement("w:footnoteReference", attributes))

    def attach(self, document: Any) -> None:
        if not self._texts:
            return
        notes = "".join(
            f'<w:footnote w:id="{number}"><w:p><w:r><w:rPr><w:sz w:val="20"/></w:rPr>'
            f'<w:t xml:space="preserve">{xml(text)}</w:t></w:r></w:p></w:footnote>'
            for number, text in enumerate(self._texts, 1)
        )
        content = f"{DECLARATION}<w:footnotes {nsdecls('w')}>{_SEPARATORS}{notes}</w:footnotes>".encode()
        part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, content, document.part.package)
        document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)


def _cut_end(paragraph: Any, count: int) -> None:
    for run in reversed(paragraph.runs):
        if count <= 0:
            return
        length = len(run.text)
        run.text = run.text[: max(0, length - count)]
        count -= length
