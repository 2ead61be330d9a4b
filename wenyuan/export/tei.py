"""TEI: one file for a book, with its divisions, heads, whole notes, and every page and line break."""

from collections.abc import Iterator
from urllib.parse import quote

from wenyuan.edition.book import Edition, reliable_asides
from wenyuan.edition.passages import Letter, LineBreak, PageBreak, Passage, Span
from wenyuan.edition.tables import FilledCell, table_rows
from wenyuan.export import markup
from wenyuan.export.delivery import Delivery
from wenyuan.export.markup import xml
from wenyuan.records.page import Line

_TAGS = {
    "juan": "head",
    "heading": "head",
    "paragraph": "p",
    "entry": 'ab type="entry"',
    "caption": 'ab type="caption"',
}
# The level of the text before the first heading, which any heading closes.
_UNHEADED = 99
_ASIDES = {
    "strip": 'fw type="centre-strip"',
    "running head": 'fw type="header"',
    "page number": 'fw type="pageNum"',
    "figure": 'note type="figure"',
    "margin": 'note place="margin"',
    "red": 'note rend="red"',
}


def write(delivery: Delivery) -> None:
    delivery.write_text(delivery.edition.book, ".xml", tei(delivery.edition))


def tei(edition: Edition) -> Iterator[str]:
    """Newlines stand inside tags, where they add no space to the text."""
    yield markup.DECLARATION
    yield f'<TEI xmlns="http://www.tei-c.org/ns/1.0">\n{_header(edition)}\n<text xml:lang="{edition.language}"><body>'
    levels = list[int]()  # of the open divisions: 0 for a juan
    asides = list[str]()
    for passage in edition.passages():
        if passage.is_heading or not levels:
            level = passage.level if passage.is_heading else _UNHEADED
            while levels and levels[-1] >= level:
                levels.pop()
                yield "</div>"
            levels.append(level)
            yield f'<div\ntype="{"section" if level else "juan"}">'
        yield _passage(passage)
        asides += map(_asides, passage.page_breaks)
    yield "</div>" * len(levels) + "</body>"
    if any(asides):
        yield f'\n<back><div type="asides">{"".join(asides)}</div></back>'
    yield "</text></TEI>\n"


def _header(edition: Edition) -> str:
    def tagged(tag: str, field: str) -> str:
        value = getattr(edition.record, field)
        return f"<{tag}>{xml(value)}</{tag.split()[0]}>" if value else ""

    names = tagged("title", "title") + tagged("author", "author")
    reader = f"<resp>Read from scans by</resp><name>Wenyuan {markup.software_version()}</name>"
    publication = tagged("p", "rights") or "<p>Unpublished.</p>"
    source = tagged("edition", "edition") + tagged("date", "date") + tagged("orgName", "institution")
    source += tagged('idno type="shelfmark"', "shelfmark")
    notice = edition.punctuation_notice
    editing = notice and f"<encodingDesc><editorialDecl><p>{notice}</p></editorialDecl></encodingDesc>"
    editor = '<respStmt xml:id="editor"><resp>Checked by</resp><name>an editor</name></respStmt>' if notice else ""
    return (
        f'<teiHeader><fileDesc><titleStmt>{names}<respStmt xml:id="wenyuan">{reader}</respStmt>{editor}</titleStmt>\n'
        f"<publicationStmt>{publication}</publicationStmt>\n"
        f"<sourceDesc><bibl>{names}{source}</bibl></sourceDesc></fileDesc>{editing}</teiHeader>"
    )


def _passage(passage: Passage) -> str:
    if passage.kind == "gap":
        return "".join(
            f'<ab><gap reason="illegible" unit="page" quantity="1" n="{xml(page.cited)}"/></ab>'
            for page in passage.page_breaks
        )
    if passage.kind != "table":
        tag = _TAGS[passage.kind]
        return f"<{tag}>{''.join(map(_span, passage.spans))}</{tag.split()[0]}>"
    rows = "".join(f"<row\n>{''.join(map(_cell, row))}</row>" for row in table_rows(passage))
    return (
        "".join(map(_page_break, passage.page_breaks))
        + f"<table>{rows}</table>"
        + "".join(_span(each) for each in passage.spans if each.is_footnote)
    )


def _cell(filled: FilledCell) -> str:
    spans = {"rows": filled.cell.rows, "cols": filled.cell.columns}
    attributes = "".join(f' {name}="{count}"' for name, count in spans.items() if count > 1)
    return f"<cell{attributes}>{''.join(map(_span, filled.spans))}</cell>"


def _span(span: Span) -> str:
    parts = []
    last = None
    for item in span.items:
        if isinstance(item, Letter):
            if last == "right" and item.glyph.note == "left":
                parts.append('<milestone unit="half-column"/>')
            if item.space:
                parts.append(" " if item.space == " " else "<space/>")
            parts.append(_added(item.opening, item.is_opening_checked))
            parts.append(xml(item.glyph.char))
            parts.append(_added(item.mark, item.is_mark_checked))
        else:
            parts.append('<lb\nbreak="no"/>' if isinstance(item, LineBreak) else _page_break(item))
        last = item.glyph.note if isinstance(item, Letter) else None
    place = 'place="foot"' if span.is_footnote else 'place="inline" rend="double-line"'
    return f"<note {place}>{''.join(parts)}</note>" if span.is_note else "".join(parts)


def _added(mark: str, is_checked: bool) -> str:
    return mark and f'<pc resp="#{"editor" if is_checked else "wenyuan"}">{xml(mark)}</pc>'


def _page_break(page: PageBreak) -> str:
    reading, leaf = page
    scan = page.reading.scan
    image = quote(scan.own_name, errors="replace") + (f"#page={scan.frame}" if scan.frame else "")
    label = xml(reading.name if leaf.is_inferred else page.cited)
    inferred = f'<anchor type="inferred-leaf" n="{xml(str(leaf))}"/>' if leaf.is_inferred else ""
    return f'<pb\nxml:id="page{reading.number}" n="{label}" facs="{image}" break="no"/>{inferred}'


def _asides(page: PageBreak) -> str:
    lines = "".join(map(_aside, reliable_asides(page.reading.page)))
    return lines and f'<ab corresp="#page{page.reading.number}">{lines}</ab>'


def _aside(line: Line) -> str:
    tag = _ASIDES[line.setting.kind if line.region == "margin" and line.setting.kind else line.region]
    return f"<{tag}>{xml(line.text)}</{tag.split()[0]}>"
