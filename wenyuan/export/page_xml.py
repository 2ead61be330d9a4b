"""PAGE 2019."""

from collections.abc import Iterator
from datetime import UTC, datetime

from wenyuan.archive.reader import Reading
from wenyuan.export import markup
from wenyuan.export.delivery import Delivery
from wenyuan.export.markup import enclosing, text_of, xml
from wenyuan.records import Box, Glyph, Line, Page, Region

_NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
_TYPES = {"body": "paragraph", "strip": "header", "margin": "marginalia", "red": "marginalia"}
_DIRECTIONS = {
    "vertical": 'readingDirection="top-to-bottom" textLineOrder="right-to-left"',
    "horizontal": 'readingDirection="left-to-right" textLineOrder="top-to-bottom"',
}


def write(delivery: Delivery) -> None:
    for reading, _ in delivery.edition.pages():
        delivery.write_text(f"{reading.book}/{reading.name}", ".xml", page_xml(reading, delivery.image_name(reading)))


def page_xml(reading: Reading, image: str) -> Iterator[str]:
    page, now = reading.page, datetime.now(UTC).isoformat(timespec="seconds")
    blocks = markup.blocks(page)
    yield markup.DECLARATION
    yield f'<PcGts xmlns="{_NAMESPACE}" {markup.SCHEMA_INSTANCE} '
    yield f'xsi:schemaLocation="{_NAMESPACE} {_NAMESPACE}/pagecontent.xsd">\n'
    yield f"<Metadata><Creator>Wenyuan {markup.software_version()}</Creator>"
    yield f"<Created>{now}</Created><LastChange>{now}</LastChange></Metadata>\n"
    yield f'<Page imageFilename="{xml(image)}" imageWidth="{page.width}" '
    clockwise = 180 - (180 + page.skew) % 360
    yield f'imageHeight="{page.height}" orientation="{clockwise:g}" {_DIRECTIONS[page.direction]}>\n'
    if body := [number for number, (region, _) in enumerate(blocks) if region == "body"]:
        references = (f'<RegionRefIndexed index="{index}" regionRef="r{number}"/>' for index, number in enumerate(body))
        yield f'<ReadingOrder><OrderedGroup id="order">{"".join(references)}</OrderedGroup></ReadingOrder>\n'
    if joins := "".join(_joins(blocks)):
        yield f"<Relations>{joins}</Relations>\n"
    for number, (region, lines) in enumerate(blocks):
        yield f'<TextRegion id="r{number}" type="{_TYPES[region]}" custom="structure {{type:{region};}}" '
        yield f'primaryLanguage="Chinese" {_DIRECTIONS[page.direction]}>'
        yield _coords(enclosing(glyph for line in lines for glyph in line.glyphs)) + "\n"
        for index, line in enumerate(lines):
            yield from _line(line, f"r{number}l{index}", index, page)
        yield _text("\n".join(line.text for line in lines)) + "</TextRegion>\n"
    for number, box in enumerate(page.unread):
        yield f'<UnknownRegion id="unread{number}">{_coords(box)}</UnknownRegion>\n'
    yield "</Page></PcGts>\n"


def _joins(blocks: list[tuple[Region, list[Line]]]) -> Iterator[str]:
    """PAGE puts a space between two words, unless they are said to be joined."""
    names = (
        (f"r{number}l{index}", line) for number, (_, lines) in enumerate(blocks) for index, line in enumerate(lines)
    )
    for name, line in names:
        for number in range(1, len(markup.words(line))):
            yield f'<Relation id="{name}j{number}" type="join"><SourceRegionRef regionRef="{name}w{number - 1}"/>'
            yield f'<TargetRegionRef regionRef="{name}w{number}"/></Relation>\n'


def _line(line: Line, name: str, index: int, page: Page) -> Iterator[str]:
    direction, baseline = _DIRECTIONS[page.direction].split()[0], markup.baseline(line, page)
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
    texts = "".join(_text(char, f' index="{index}" conf="{chance:.4f}"') for index, (char, chance) in readings)
    return f'<Glyph id="{name}">{_coords(glyph.box)}{texts}</Glyph>\n'


def _coords(box: Box) -> str:
    left, top, right, bottom = box
    return f'<Coords points="{left},{top} {right},{top} {right},{bottom} {left},{bottom}"/>'


def _text(text: str, attributes: str = "") -> str:
    return f"<TextEquiv{attributes}><Unicode>{xml(text)}</Unicode></TextEquiv>"
