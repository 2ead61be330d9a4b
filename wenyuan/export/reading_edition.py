"""A web page to read a book in. It opens from disk, and runs no script."""

import posixpath
from collections.abc import Iterator
from importlib import resources
from urllib.parse import quote

from wenyuan.edition.book import AUTOMATIC, DOUBTFUL, GAP, INFERRED, Letter, PageBreak, Passage, Span, reliable_asides
from wenyuan.edition.tables import FilledCell, table_rows
from wenyuan.export.delivery import Delivery
from wenyuan.export.destination import name_of
from wenyuan.export.markup import alternatives, software_version, xml

_SWITCHES = {"vertical": "直排 Vertical", "notes": "注 Notes", "leaves": "葉 Leaves", "doubts": "疑 Doubts"}
_TAGS = {"juan": "h2", "heading": "h3", "paragraph": "p", "caption": "p", "footnote": "p"}


def write(delivery: Delivery) -> None:
    delivery.write_text(delivery.edition.book, ".html", _document(delivery))


def _document(delivery: Delivery) -> Iterator[str]:
    edition, contents, text = delivery.edition, [], []
    for number, passage in enumerate(edition.passages()):
        text.append(_passage(passage, f"p{number}", delivery))
        if passage.is_heading:
            contents.append(f'<a class="{passage.kind}" href="#p{number}">{xml(passage.main_text)}</a>\n')
    record, style = edition.record.described(), (resources.files("wenyuan.export") / "edition.css").read_text("utf-8")
    title = xml(record.pop("title"))
    yield f'<!DOCTYPE html>\n<html lang="{edition.language}"><head><meta charset="utf-8"><title>{title}</title>\n'
    yield f'<meta name="viewport" content="width=device-width"><style>\n{style}</style></head>\n'
    yield f"<body><nav><h1>{title}</h1><dl>"
    yield from (f"<dt>{field}</dt><dd>{xml(value)}</dd>" for field, value in record.items())
    yield "</dl>\n"
    for name, label in (_SWITCHES | ({"marks": "句讀 Punctuation"} if edition.punctuated else {})).items():
        yield f'<label><input type="checkbox" id="{name}" checked>{label}</label>\n'
    notices = [f"Read from scans by Wenyuan {software_version()}. Doubtful characters are underlined."]
    notices += [AUTOMATIC] * edition.punctuated + [INFERRED] * any(leaf.is_inferred for leaf in edition.leaves.values())
    yield f"<small>{' '.join(notices)} A leaf's mark opens its scan.</small>\n"
    yield from contents
    yield "<details><summary>葉 Leaves</summary>"
    for number, name in enumerate(edition.archive.page_names(edition.book), 1):
        yield f'<a href="#page{number}">{xml(edition.leaves[name].cited or name)}</a>'
    yield "</details></nav>\n<main>\n"
    yield from text
    yield "</main></body></html>\n"


def _passage(passage: Passage, name: str, delivery: Delivery) -> str:
    if passage.kind == "gap":
        return "".join(f'<p class="caption">{xml(page.cited)} {GAP}</p>\n' for page in passage.page_breaks)
    if passage.kind != "table":
        tag, spans = _TAGS[passage.kind], "".join(_span(span, delivery) for span in passage.spans)
        kind = f' class="{passage.kind}"' * (passage.kind in ("caption", "footnote"))
        return f'<{tag} id="{name}"{kind}>{spans}</{tag}>\n'
    marks = "".join(_leaf_mark(page, delivery) for page in passage.page_breaks)
    rows = "".join(f"<tr>{''.join(_cell(each, delivery) for each in row)}</tr>\n" for row in table_rows(passage))
    return f'{marks}<table id="{name}">\n{rows}</table>\n'


def _cell(filled: FilledCell, delivery: Delivery) -> str:
    spans = {"rowspan": filled.cell.rows, "colspan": filled.cell.columns}
    attributes = "".join(f' {name}="{count}"' for name, count in spans.items() if count > 1)
    return f"<td{attributes}>{''.join(_span(span, delivery) for span in filled.spans)}</td>"


def _span(span: Span, delivery: Delivery) -> str:
    """A note is closed around a leaf's mark, which stays when the notes are hidden."""
    opening, closing = ('<span class="note">', "</span>") if span.is_note else ("", "")
    parts = [opening]
    for item in span.items:
        if isinstance(item, Letter):
            parts.append(_letter(item))
        elif isinstance(item, PageBreak):
            parts += [closing, _leaf_mark(item, delivery), opening]
    return "".join(parts) + closing


def _letter(letter: Letter) -> str:
    glyph, text = letter.glyph, xml(letter.glyph.char)
    if glyph.confidence < DOUBTFUL:
        others = " ".join(char for char, _ in alternatives(glyph))
        text = f'<u title="{glyph.confidence:.0%} {xml(others)}">{text}</u>'
    return letter.space + text + (f"<i>{letter.mark}</i>" if letter.mark else "")


def _leaf_mark(page: PageBreak, delivery: Delivery) -> str:
    """Its label is an attribute, so that a phrase can be found and copied across it."""
    book, reading = delivery.edition.book, page.reading
    image = delivery.write_image(f"{book}.scans/{reading.name}", reading, upright=True)
    link = image and quote(posixpath.relpath(image, posixpath.dirname(name_of(book, ".html")) or "."))
    target = f' href="{link}" target="scan"' if link else ""
    asides = xml("　".join(line.text for line in reliable_asides(reading.page)))
    return f'<a class="leaf" id="page{reading.number}" data-label="{xml(page.cited)}" title="{asides}"{target}></a>'
