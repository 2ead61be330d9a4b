"""A web page to read a book in. It opens from disk, and needs nothing but its scans beside it."""

import json
import posixpath
from collections.abc import Iterator
from importlib import resources
from urllib.parse import quote

from wenyuan.edition.book import DOUBTFUL, GAP, Edition, reliable_asides
from wenyuan.edition.passages import Letter, PageBreak, Passage, Span
from wenyuan.edition.tables import FilledCell, table_rows
from wenyuan.export.delivery import Delivery
from wenyuan.export.destination import name_of
from wenyuan.export.legend import legend
from wenyuan.export.markup import alternatives, xml
from wenyuan.language.variants import folding_of_all_forms

_SWITCHES = {"vertical": "直排 Vertical", "notes": "注 Notes", "leaves": "葉 Leaves", "doubts": "疑 Doubts"}
_SEARCH = (
    '<form id="find"><input id="query" type="search" placeholder="檢索 Search" aria-label="Search">'
    '<output id="count"></output><button type="button" id="previous" aria-label="Previous">‹</button>'
    '<button id="next" aria-label="Next">›</button></form>'
)


def write(delivery: Delivery) -> None:
    delivery.write_text(delivery.edition.book, ".html", _document(delivery))


def _document(delivery: Delivery) -> Iterator[str]:
    edition = delivery.edition
    contents = []
    text = []
    for number, passage in enumerate(edition.passages()):
        text.append(_passage(passage, f"p{number}", delivery))
        if passage.is_heading:
            link = f'<a class="{passage.kind}" data-level="{passage.level}" href="#p{number}">'
            contents.append(f"{link}{xml(passage.main_text)}</a>\n")
    title = xml(edition.record.title)
    yield f'<!DOCTYPE html>\n<html lang="{edition.language}"><head><meta charset="utf-8"><title>{title}</title>\n'
    yield f'<meta name="viewport" content="width=device-width"><style>\n{_resource("edition.css")}</style></head>\n'
    is_vertical = 2 * sum(page.sheet.aspect > 0 for page in edition.measured.values()) >= len(edition.measured)
    yield "<body>" if is_vertical else '<body class="no-vertical">'
    yield '<header><input type="checkbox" id="menu"><label for="menu">☰ 目錄</label>'
    yield f"<h1>{title}</h1>{_SEARCH}</header>\n<nav>"
    yield from _navigation(edition, contents, is_vertical)
    yield '</nav>\n<main tabindex="0">\n'
    yield from text
    yield f'</main><script type="application/json" id="forms">{_forms(text)}</script>\n'
    yield f'<script type="module">\n{_resource("edition.js")}</script></body></html>\n'


def _resource(name: str) -> str:
    return (resources.files("wenyuan.export") / name).read_text("utf-8")


def _navigation(edition: Edition, contents: list[str], is_vertical: bool) -> Iterator[str]:
    yield '<div class="switches">'
    for name, label in (_SWITCHES | ({"marks": "句讀 Punctuation"} if edition.punctuation_notice else {})).items():
        checked = " checked" if is_vertical or name != "vertical" else ""
        yield f'<label><input type="checkbox" id="{name}"{checked}>{label}</label>\n'
    yield "</div>"
    yield from contents
    yield "<details><summary>葉 Leaves</summary>"
    for number, name in enumerate(edition.archive.page_names(edition.book), 1):
        yield f'<a href="#page{number}">{xml(edition.leaves[name].cited or name)}</a>'
    yield "</details><dl>"
    described = edition.record.described()
    yield from (f"<dt>{field}</dt><dd>{xml(value)}</dd>" for field, value in described.items() if field != "title")
    notices = " ".join(legend(edition))
    yield f"</dl><small>{notices} A leaf's mark opens its scan. Copies come with their citation.</small>"


def _forms(text: list[str]) -> str:
    """All the forms of each character that the book has, as JSON. The first of each stands for the others."""
    folding = folding_of_all_forms()
    groups = {head: head for char in set().union(*text) for head in [folding.get(ord(char), char)]}
    for point, head in folding.items():
        if head in groups:
            groups[head] += chr(point)
    return json.dumps(sorted(forms for forms in groups.values() if len(forms) > 1), ensure_ascii=False)


def _passage(passage: Passage, name: str, delivery: Delivery) -> str:
    if passage.kind == "gap":
        return "".join(f'<p class="caption">{xml(page.cited)} {GAP}</p>\n' for page in passage.page_breaks)
    if passage.kind != "table":
        tag = f"h{2 + passage.level}" if passage.is_heading else "p"
        kind = ' class="caption"' if passage.kind == "caption" else ""
        return f'<{tag} id="{name}"{kind}>{"".join(_span(span, delivery) for span in passage.spans)}</{tag}>\n'
    marks = "".join(_leaf_mark(page, delivery) for page in passage.page_breaks)
    rows = "".join(f"<tr>{''.join(_cell(each, delivery) for each in row)}</tr>\n" for row in table_rows(passage))
    footnotes = "".join(_span(span, delivery) for span in passage.spans if span.is_footnote)
    return f'{marks}<table id="{name}">\n{rows}</table>{footnotes}\n'


def _cell(filled: FilledCell, delivery: Delivery) -> str:
    spans = {"rowspan": filled.cell.rows, "colspan": filled.cell.columns}
    attributes = "".join(f' {name}="{count}"' for name, count in spans.items() if count > 1)
    return f"<td{attributes}>{''.join(_span(span, delivery) for span in filled.spans)}</td>"


def _span(span: Span, delivery: Delivery) -> str:
    """A note is closed around a leaf's mark, which stays when the notes are hidden."""
    kind = "note footnote" if span.is_footnote else "note"
    opening = f'<span class="{kind}">' if span.is_note else ""
    closing = "</span>" if span.is_note else ""
    parts = [opening]
    for item in span.items:
        if isinstance(item, Letter):
            parts.append(_letter(item))
        elif isinstance(item, PageBreak):
            parts += [closing, _leaf_mark(item, delivery), opening]
    return "".join(parts) + closing


def _letter(letter: Letter) -> str:
    glyph = letter.glyph
    text = xml(letter.glyph.char)
    if glyph.confidence < DOUBTFUL:
        others = " ".join(char for char, _ in alternatives(glyph))
        text = f'<u title="{glyph.confidence:.0%} {xml(others)}">{text}</u>'
    before = _added(letter.opening, letter.is_opening_checked)
    after = _added(letter.mark, letter.is_mark_checked)
    return letter.space + before + text + after


def _added(mark: str, is_checked: bool) -> str:
    opening = "<i class=checked>" if is_checked else "<i>"
    return f"{opening}{xml(mark)}</i>" if mark else ""


def _leaf_mark(page: PageBreak, delivery: Delivery) -> str:
    """Its label is an attribute, so that the browser finds a phrase across it."""
    book = delivery.edition.book
    reading = page.reading
    image = delivery.write_image(f"{book}.scans/{reading.name}", reading, upright=True)
    link = image and quote(posixpath.relpath(image, posixpath.dirname(name_of(book, ".html")) or "."))
    target = f' href="{link}" target="scan"' if link else ""
    asides = xml("　".join(line.text for line in reliable_asides(reading.page)))
    return f'<a class="leaf" id="page{reading.number}" data-label="{xml(page.cited)}" title="{asides}"{target}></a>'
