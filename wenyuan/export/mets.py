"""METS: a book's record in MODS, each page's image and ALTO, and its juan."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import NamedTuple
from uuid import NAMESPACE_URL, uuid5

from wenyuan.edition.leaves import Leaf
from wenyuan.edition.record import Record
from wenyuan.export import markup
from wenyuan.export.alto import alto
from wenyuan.export.delivery import Delivery
from wenyuan.export.markup import media_type, xml

_MODS = {
    "title": "<mods:titleInfo><mods:title>{}</mods:title></mods:titleInfo>",
    "author": "<mods:name><mods:namePart>{}</mods:namePart></mods:name>",
    "date": "<mods:originInfo><mods:dateIssued>{}</mods:dateIssued></mods:originInfo>",
    "edition": "<mods:originInfo><mods:edition>{}</mods:edition></mods:originInfo>",
    "shelfmark": "<mods:location><mods:shelfLocator>{}</mods:shelfLocator></mods:location>",
    "institution": "<mods:location><mods:physicalLocation>{}</mods:physicalLocation></mods:location>",
    "rights": "<mods:accessCondition>{}</mods:accessCondition>",
    "language": "<mods:language><mods:languageTerm>{}</mods:languageTerm></mods:language>",
}
_NAMESPACES = (
    'xmlns:mets="http://www.loc.gov/METS/" xmlns:mods="http://www.loc.gov/mods/v3" '
    f'xmlns:xlink="http://www.w3.org/1999/xlink" {markup.SCHEMA_INSTANCE} '
    'xsi:schemaLocation="http://www.loc.gov/METS/ http://www.loc.gov/standards/mets/mets.xsd"'
)


class _Page(NamedTuple):
    number: int
    name: str
    leaf: Leaf
    files: dict[str, str]  # the name of its file in each group


def write(delivery: Delivery) -> None:
    edition = delivery.edition
    pages = []
    page_ids = []
    for reading, leaf in edition.pages():
        stem = f"{reading.book}/{reading.name}"
        image = (delivery.write_image(stem, reading) or "").rpartition("/")[2]
        # No page's file may take the name of the METS file.
        layout = delivery.write_text(stem, ".alto.xml", alto(reading, image)).rpartition("/")[2]
        files = ({"DEFAULT": image} if image else {}) | {"FULLTEXT": layout}
        pages.append(_Page(reading.number, reading.name, leaf, files))
        page_ids.append(reading.id)
    # OCR-D asks for a unique identifier. This one outlasts corrections and renaming.
    urn = uuid5(NAMESPACE_URL, " ".join(sorted(page_ids))).urn
    delivery.write_text(f"{edition.book}/mets", ".xml", _mets(edition.record, urn, pages))


def _mets(record: Record, urn: str, pages: Sequence[_Page]) -> Iterator[str]:
    yield f'{markup.DECLARATION}<mets:mets {_NAMESPACES} LABEL="{xml(record.title)}">\n'
    yield f'<mets:metsHdr CREATEDATE="{datetime.now(UTC).isoformat(timespec="seconds")}">'
    yield '<mets:agent ROLE="CREATOR" TYPE="OTHER" OTHERTYPE="SOFTWARE">'
    yield f"<mets:name>Wenyuan {markup.software_version()}</mets:name></mets:agent></mets:metsHdr>\n"
    yield '<mets:dmdSec ID="record"><mets:mdWrap MDTYPE="MODS"><mets:xmlData><mods:mods>\n'
    yield from (_MODS[field].format(xml(value)) + "\n" for field, value in record.described().items())
    yield f'<mods:identifier type="local">{xml(record.shelfmark or record.title)}</mods:identifier>'
    yield f'<mods:identifier type="urn">{urn}</mods:identifier>'
    yield "</mods:mods></mets:xmlData></mets:mdWrap></mets:dmdSec>\n<mets:fileSec>"
    for group in ("DEFAULT", "FULLTEXT"):
        yield f'<mets:fileGrp USE="{group}">\n'
        for page in (each for each in pages if group in each.files):
            yield f'<mets:file ID="{group}_{page.number}" MIMETYPE="{media_type(page.files[group])}">'
            yield f'<mets:FLocat LOCTYPE="OTHER" OTHERLOCTYPE="FILE" xlink:href="{xml(page.files[group])}"/>'
            yield "</mets:file>\n"
        yield "</mets:fileGrp>"
    yield "</mets:fileSec>\n"
    yield from _structure(record.title, pages)
    yield "</mets:mets>\n"


def _structure(title: str, pages: Sequence[_Page]) -> Iterator[str]:
    yield '<mets:structMap TYPE="PHYSICAL"><mets:div ID="pages" TYPE="physSequence">\n'
    for number, name, leaf, files in pages:
        yield f'<mets:div ID="page{number}" TYPE="page" ORDER="{number}" ORDERLABEL="{xml(leaf.cited or name)}">'
        yield "".join(f'<mets:fptr FILEID="{group}_{number}"/>' for group in files) + "</mets:div>\n"
    yield '</mets:div></mets:structMap>\n<mets:structMap TYPE="LOGICAL">'
    yield f'<mets:div ID="book" TYPE="monograph" DMDID="record" LABEL="{xml(title)}">\n'
    links = [("book", "pages")]
    for place, (juan, own) in enumerate(groupby(pages, key=lambda page: page.leaf.cited_juan)):
        if juan:
            yield f'<mets:div ID="juan{place}" TYPE="chapter" LABEL="{xml(juan)}"/>\n'
            links += [(f"juan{place}", f"page{page.number}") for page in own]
    yield "</mets:div></mets:structMap>\n<mets:structLink>\n"
    yield from (f'<mets:smLink xlink:from="{part}" xlink:to="{page}"/>\n' for part, page in links)
    yield "</mets:structLink>"
