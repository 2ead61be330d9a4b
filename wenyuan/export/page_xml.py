"""PAGE 2019."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from wenyuan.archive.reader import Reading
from wenyuan.export import markup
from wenyuan.export.delivery import Delivery
from wenyuan.export.markup import text_of, xml
from wenyuan.records.page import Block, BlockKind, Box, Glyph, Line, Page, enclosing

_NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
_TYPES: dict[BlockKind, str] = {
    "text": "paragraph",
    "heading": "heading",
    "footnote": "footnote",
    "caption": "caption",
    "table": "paragraph",
    "figure": "floating",
    "running head": "header",
    "page number": "page-number",
    "strip": "header",
    "margin": "marginalia",
}
_DIRECTIONS = {
    "vertical": 'readingDirection="top-to-bottom" textLineOrder="right-to-left"',
    "horizontal": 'readingDirection="left-to-right" textLineOrder="top-to-bottom"',
}


def write(delivery: Delivery) -> None:
    for reading, _ in delivery.edition.pages():
        delivery.write_text(f"{reading.book}/{reading.name}", ".xml", page_xml(reading, delivery.image_name(reading)))


def page_xml(reading: Reading, image: str) -> Iterator[str]:
    page = reading.page
    now = datetime.now(UTC).isoformat(timespec="seconds")
    yield markup.DECLARATION
    yield f'<PcGts xmlns="{_NAMESPACE}" {markup.SCHEMA_INSTANCE} '
    yield f'xsi:schemaLocation="{_NAMESPACE} {_NAMESPACE}/pagecontent.xsd">\n'
    yield f"<Metadata><Creator>Wenyuan {markup.software_version()}</Creator>"
    yield f"<Created>{now}</Created><LastChange>{now}</LastChange></Metadata>\n"
    yield f'<Page imageFilename="{xml(image)}" imageWidth="{page.width}" '
    clockwise = 180 - (180 + page.skew) % 360
    yield f'imageHeight="{page.height}" orientation="{clockwise:g}" {_DIRECTIONS[page.direction]}>\n'
    if body := [number for number, block in enumerate(page.blocks) if block.region == "body"]:
        references = (f'<RegionRefIndexed index="{index}" regionRef="r{number}"/>' for index, number in enumerate(body))
        yield f'<ReadingOrder><OrderedGroup id="order">{"".join(references)}</OrderedGroup></ReadingOrder>\n'
    if joins := "".join(_joins(page)):
        yield f"<Relations>{joins}</Relations>\n"
    for number, block in enumerate(page.blocks):
        yield from (_table if block.kind == "table" else _text_region)(block, f"r{number}", page)
    for number, box in enumerate(page.unread):
        yield f'<UnknownRegion id="unread{number}">{_coords(box)}</UnknownRegion>\n'
    yield "</Page></PcGts>\n"


def _table(block: Block, name: str, page: Page) -> Iterator[str]:
    """PAGE counts rows and columns as they are read."""
    cells = block.cells
    rows = max(each.row + each.rows for each in cells)
    columns = max(each.column + each.columns for each in cells)
    yield f'<TableRegion id="{name}" rows="{rows}" columns="{columns}">{_coords(block.box)}\n'
    for cell, lines in cells.items():
        role = f'rowIndex="{cell.row}" columnIndex="{cell.column}" rowSpan="{cell.rows}" colSpan="{cell.columns}"'
        roles = f"<Roles><TableCellRole {role}/></Roles>"
        yield from _text_region(block, name, page, lines, f"c{cell.row}-{cell.column}", roles)
    yield "</TableRegion>\n"


def _text_region(
    block: Block, name: str, page: Page, lines: Sequence[Line] = (), suffix: str = "", roles: str = ""
) -> Iterator[str]:
    """Of a block, or of the `lines` of one of its cells."""
    lines = lines or block.lines
    yield f'<TextRegion id="{name}{suffix}" type="{_TYPES[block.kind]}" custom="structure {{type:{block.region};}}" '
    yield f'primaryLanguage="Chinese" {_DIRECTIONS[block.direction]}>'
    yield _coords(enclosing(glyph for line in lines for glyph in line.glyphs)) + roles + "\n"
    numbers = {id(line): number for number, line in enumerate(block.lines)}
    for index, line in enumerate(lines):
        yield from _line(line, f"{name}l{numbers[id(line)]}", index, block, page)
    yield _text("\n".join(line.text for line in lines)) + "</TextRegion>\n"


def _joins(page: Page) -> Iterator[str]:
    """PAGE puts a space between two words, unless they are said to be joined."""
    for number, block in enumerate(page.blocks):
        for index, line in enumerate(block.lines):
            name = f"r{number}l{index}"
            for word in (place for place, is_spaced in enumerate(markup.are_spaced(line)[:-1], 1) if not is_spaced):
                yield f'<Relation id="{name}j{word}" type="join"><SourceRegionRef regionRef="{name}w{word - 1}"/>'
                yield f'<TargetRegionRef regionRef="{name}w{word}"/></Relation>\n'


def _line(line: Line, name: str, index: int, block: Block, page: Page) -> Iterator[str]:
    direction = _DIRECTIONS[block.direction].split()[0]
    baseline = markup.baseline(line, page)
    yield f'<TextLine id="{name}" index="{index}" {direction}>{_coords(enclosing(line.glyphs))}'
    yield '<Baseline points="{},{} {},{}"/>\n'.format(*baseline[0], *baseline[1])
    for number, word in enumerate(markup.words(line)):
        note = f' custom="note {{half:{word[0].note};}}"' if word[0].note else ""
        yield f'<Word id="{name}w{number}"{note}>{_coords(enclosing(word))}\n'
        yield from (_glyph(glyph, f"{name}w{number}g{place}") for place, glyph in enumerate(word))
        yield _text(text_of(word), f' conf="{markup.mean_confidence(word):.4f}"') + "</Word>\n"
    yield _text(line.text, f' conf="{markup.mean_confidence(line.glyphs):.4f}"') + "</TextLine>\n"


def _glyph(glyph: Glyph, name: str) -> str:
    readings = enumerate([(glyph.char, glyph.confidence), *markup.alternatives(glyph)], 1)
    texts = "".join(
        _text(char, f' index="{index}" conf="{probability:.4f}"') for index, (char, probability) in readings
    )
    return f'<Glyph id="{name}">{_coords(glyph.box)}{texts}</Glyph>\n'


def _coords(box: Box) -> str:
    left, top, right, bottom = box
    return f'<Coords points="{left},{top} {right},{top} {right},{bottom} {left},{bottom}"/>'


def _text(text: str, attributes: str = "") -> str:
    return f"<TextEquiv{attributes}><Unicode>{xml(text)}</Unicode></TextEquiv>"
