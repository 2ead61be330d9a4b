"""TEI: one file for a book, with its page breaks, line breaks and notes."""

from collections.abc import Iterable, Iterator
from urllib.parse import quote

from wenyuan.archive.reader import Reading
from wenyuan.export import markup
from wenyuan.export.markup import text_of, xml
from wenyuan.export.text import halves, runs
from wenyuan.records import Glyph

_ASIDES = {
    "strip": '<fw type="centre-strip">{}</fw>',
    "margin": '<note place="margin">{}</note>',
    "red": '<note rend="red">{}</note>',
}


def tei(book: str, readings: Iterable[Reading]) -> Iterator[str]:
    yield markup.DECLARATION
    yield '<TEI xmlns="http://www.tei-c.org/ns/1.0">\n<teiHeader><fileDesc>'
    yield f"<titleStmt><title>{xml(book)}</title></titleStmt><publicationStmt><p>Unpublished.</p></publicationStmt>"
    yield f"<sourceDesc><p>Read from scans by Wenyuan {markup.software_version()}.</p></sourceDesc>"
    yield '</fileDesc></teiHeader>\n<text xml:lang="zh"><body><p>'
    for reading in readings:
        image = quote(markup.image_name(reading.scan), "/#=", errors="replace")
        # Newlines stand inside tags, where they add no space to the text.
        yield f'<pb\nn="{xml(reading.name)}" facs="{image}" break="no"/>'
        for line in reading.page.lines:
            if line.region == "body":
                yield '<lb\nbreak="no"/>' + "".join(_run(*run) for run in runs(line))
            else:
                yield _ASIDES[line.region].format(xml(line.text))
    yield "</p></body></text></TEI>\n"


def _run(is_note: bool, glyphs: list[Glyph]) -> str:
    if not is_note:
        return xml(text_of(glyphs))
    right, left = map(xml, halves(glyphs))
    turn = '<milestone unit="half-column"/>' if left else ""
    return f'<note place="inline" rend="double-line">{right}{turn}{left}</note>'
