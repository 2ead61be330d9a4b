"""ALTO 4.4."""

from collections.abc import Iterator
from dataclasses import replace

from wenyuan.archive.reader import Reading
from wenyuan.export import markup
from wenyuan.export.delivery import Delivery
from wenyuan.export.markup import text_of, xml
from wenyuan.records.page import BLOCK_KINDS, REGIONS, Block, Box, Glyph, Line, Page, enclosing

_NAMESPACE = "http://www.loc.gov/standards/alto/ns-v4#"
_SCHEMA = "http://www.loc.gov/standards/alto/v4/alto-4-4.xsd"
# A block is tagged with its region and its kind.
_KIND_TAGS = {kind: kind.replace(" ", "-") for kind in BLOCK_KINDS}
_TAGS = dict.fromkeys((*REGIONS, *_KIND_TAGS.values(), "note-right", "note-left"))


def write(delivery: Delivery) -> None:
    for reading, _ in delivery.edition.pages():
        delivery.write_text(f"{reading.book}/{reading.name}", ".xml", alto(reading, delivery.image_name(reading)))


def alto(reading: Reading, image: str) -> Iterator[str]:
    page = reading.page
    yield markup.DECLARATION
    yield f'<alto xmlns="{_NAMESPACE}" {markup.SCHEMA_INSTANCE} xsi:schemaLocation="{_NAMESPACE} {_SCHEMA}" '
    yield 'SCHEMAVERSION="4.4">\n'
    yield "<Description><MeasurementUnit>pixel</MeasurementUnit><sourceImageInformation>"
    yield f"<fileName>{xml(image)}</fileName></sourceImageInformation>"
    yield '<Processing ID="reading"><processingSoftware><softwareName>Wenyuan</softwareName>'
    yield f"<softwareVersion>{markup.software_version()}</softwareVersion>"
    yield "</processingSoftware></Processing></Description>\n"
    yield "<Tags>" + "".join(f'<LayoutTag ID="{tag}" LABEL="{tag}"/>' for tag in _TAGS) + "</Tags>\n"
    if body := [number for number, block in enumerate(page.blocks) if block.region == "body"]:
        references = "".join(f'<ElementRef ID="order{number}" REF="b{number}"/>' for number in body)
        yield f'<ReadingOrder><OrderedGroup ID="order">{references}</OrderedGroup></ReadingOrder>\n'
    yield f'<Layout><Page ID="page" PHYSICAL_IMG_NR="{reading.number}" WIDTH="{page.width}" HEIGHT="{page.height}">'
    yield f"<PrintSpace {_place(Box(0, 0, page.width, page.height))}>\n"
    for number, block in enumerate(page.blocks):
        yield from (_table if block.kind == "table" else _text_block)(block, f"b{number}", page)
    for number, box in enumerate(page.unread):
        yield f'<Illustration ID="unread{number}" TYPE="unread" {_place(box)}/>\n'
    yield "</PrintSpace></Page></Layout></alto>\n"


def _table(block: Block, name: str, page: Page) -> Iterator[str]:
    """ALTO has no rows or columns, so each cell's id ends in them."""
    yield f'<ComposedBlock ID="{name}" TYPE="table" {_place(block.box)}>\n'
    for cell, lines in block.cells.items():
        yield from _text_block(replace(block, lines=tuple(lines)), f"{name}r{cell.row}c{cell.column}", page)
    yield "</ComposedBlock>\n"


def _text_block(block: Block, name: str, page: Page) -> Iterator[str]:
    direction = f'BASEDIRECTION="{"ttb" if block.direction == "vertical" else "ltr"}"'
    tags = " ".join(dict.fromkeys((block.region, _KIND_TAGS[block.kind])))
    yield f'<TextBlock ID="{name}" TAGREFS="{tags}" LANG="zh" {_place(block.box)} {direction}>{_shape(block.box)}\n'
    for index, line in enumerate(block.lines):
        yield from _line(line, page, f"{name}l{index}", direction)
    yield "</TextBlock>\n"


def _line(line: Line, page: Page, name: str, direction: str) -> Iterator[str]:
    box = enclosing(line.glyphs)
    baseline = " ".join(f"{x} {y}" for x, y in markup.baseline(line, page))
    yield f'<TextLine ID="{name}" {_place(box)} BASELINE="{baseline}" {direction}>{_shape(box)}\n'
    for number, (word, is_spaced) in enumerate(zip(markup.words(line), markup.are_spaced(line), strict=True)):
        note = f' TAGREFS="note-{word[0].note}"' if word[0].note else ""
        yield f'<String ID="{name}w{number}" CONTENT="{xml(text_of(word))}" {_place(enclosing(word))} '
        yield f'WC="{markup.mean_confidence(word):.4f}"{note}>\n'
        yield from (_glyphs(glyph, f"{name}w{number}g{place}") for place, glyph in enumerate(word))
        yield "</String>" + ("<SP/>" if is_spaced else "") + "\n"
    yield "</TextLine>\n"


def _glyphs(glyph: Glyph, name: str) -> str:
    """An ALTO glyph is one code point, so a correction such as ⿰木目 becomes several in the same box."""
    variants = "".join(
        f'<Variant CONTENT="{xml(char[:3])}" VC="{probability:.4f}"/>'
        for char, probability in markup.alternatives(glyph)
    )
    return "".join(
        f'<Glyph ID="{name}{f"-{index}" if index else ""}" CONTENT="{xml(point)}" {_place(glyph.box)} '
        f'GC="{glyph.confidence:.4f}">{variants}</Glyph>\n'
        for index, point in enumerate(glyph.char)
    )


def _shape(box: Box) -> str:
    left, top, right, bottom = box
    return f'<Shape><Polygon POINTS="{left} {top} {right} {top} {right} {bottom} {left} {bottom}"/></Shape>'


def _place(box: Box) -> str:
    return f'HPOS="{box.left}" VPOS="{box.top}" WIDTH="{box.right - box.left}" HEIGHT="{box.bottom - box.top}"'
