"""The font of a PDF's invisible text: one blank glyph, and a table from its codes to Unicode."""

import io
from functools import cache

import pikepdf
from pikepdf import Dictionary, Name

_CMAP = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def /CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <FFFF> endcodespacerange
{}endcmap CMapName currentdict /CMap defineresource pop end end"""


class InvisibleFont:
    """Each glyph is one unit square, above the baseline. Codes are given out as characters are met."""

    def __init__(self) -> None:
        self._codes: dict[str, int] = {}

    def code(self, text: str) -> str:
        return f"<{self._codes.setdefault(text, len(self._codes) + 1):04X}>"

    def embed(self, pdf: pikepdf.Pdf) -> pikepdf.Object:
        pairs = [f"<{code:04X}> <{text.encode('utf-16-be').hex()}>\n" for text, code in self._codes.items()]
        groups = (pairs[start : start + 100] for start in range(0, len(pairs), 100))
        to_unicode = _CMAP.format("".join(f"{len(group)} beginbfchar\n{''.join(group)}endbfchar\n" for group in groups))
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=Name.Invisible,
            Flags=4,
            FontBBox=[0, 0, 1000, 1000],
            ItalicAngle=0,
            Ascent=1000,
            Descent=-1,
            CapHeight=1000,
            StemV=80,
            FontFile2=pdf.make_stream(_program(), Length1=len(_program())),
        )
        descendant = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=Name.Invisible,
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            DW=1000,
            FontDescriptor=pdf.make_indirect(descriptor),
            CIDToGIDMap=pdf.make_stream(b"\0\1" * (len(self._codes) + 1)),
        )
        font = Dictionary(
            Type=Name.Font,
            Subtype=Name.Type0,
            BaseFont=Name.Invisible,
            Encoding=Name("/Identity-H"),
            DescendantFonts=[pdf.make_indirect(descendant)],
            ToUnicode=pdf.make_stream(to_unicode.encode()),
        )
        return pdf.make_indirect(font)


@cache
def _program() -> bytes:
    """A TrueType font whose glyph has a full extent, by which viewers highlight it, and no area."""
    from fontTools.fontBuilder import FontBuilder
    from fontTools.pens.ttGlyphPen import TTGlyphPen

    pen = TTGlyphPen(None)
    names = [".notdef", "blank"]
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
