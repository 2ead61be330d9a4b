"""The font of a PDF's invisible text: one blank glyph, and a table from its codes to Unicode."""

import io
from functools import cache

from wenyuan.export.pdf_objects import PdfWriter

_SYSTEM = "/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>"
_CMAP = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def /CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <FFFF> endcodespacerange
{}endcmap CMapName currentdict /CMap defineresource pop end end"""


class InvisibleFont:
    """Each glyph is one unit square, above the baseline. Codes are given out as characters are met."""

    def __init__(self, pdf: PdfWriter) -> None:
        self._pdf, self._codes = pdf, dict[str, int]()
        self.number = pdf.reserve()

    def code(self, text: str) -> str:
        return f"<{self._codes.setdefault(text, len(self._codes) + 1):04X}>"

    def finish(self) -> None:
        pdf, program = self._pdf, _program()
        pairs = [f"<{code:04X}> <{text.encode('utf-16-be').hex()}>\n" for text, code in self._codes.items()]
        groups = (pairs[start : start + 100] for start in range(0, len(pairs), 100))
        to_unicode = pdf.add_compressed(
            _CMAP.format("".join(f"{len(g)} beginbfchar\n{''.join(g)}endbfchar\n" for g in groups)).encode()
        )
        file = pdf.add_compressed(program, f"/Length1 {len(program)}")
        descriptor = pdf.add(
            "/Type/FontDescriptor/FontName/Invisible/Flags 4/FontBBox[0 0 1000 1000]/ItalicAngle 0/Ascent 1000"
            f"/Descent -1/CapHeight 1000/StemV 80/FontFile2 {file} 0 R"
        )
        glyphs = pdf.add_compressed(b"\0\1" * (len(self._codes) + 1))
        descendant = pdf.add(
            f"/Type/Font/Subtype/CIDFontType2/BaseFont/Invisible{_SYSTEM}/DW 1000"
            f"/FontDescriptor {descriptor} 0 R/CIDToGIDMap {glyphs} 0 R"
        )
        pdf.add(
            f"/Type/Font/Subtype/Type0/BaseFont/Invisible/Encoding/Identity-H/DescendantFonts[{descendant} 0 R]"
            f"/ToUnicode {to_unicode} 0 R",
            number=self.number,
        )


@cache
def _program() -> bytes:
    """A TrueType font whose glyph has a full extent, by which viewers highlight it, and no area."""
    from fontTools.fontBuilder import FontBuilder
    from fontTools.pens.ttGlyphPen import TTGlyphPen

    pen, names = TTGlyphPen(None), [".notdef", "blank"]
    pen.moveTo((0, 0))
    pen.lineTo((1000, 1000))
    pen.closePath()
    builder = FontBuilder(1000, isTTF=True)
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap({})
    builder.setupGlyf(dict.fromkeys(names, pen.glyph()))
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 0)))
    builder.setupHorizontalHeader(ascent=1000, descent=-1)
    builder.setupNameTable({"familyName": "Invisible", "styleName": "Regular"})
    builder.setupPost()
    file = io.BytesIO()
    builder.save(file)
    return file.getvalue()
