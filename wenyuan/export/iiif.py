"""A IIIF Presentation 3 manifest, with each column as an annotation and each page's ALTO."""

import json
import re
from itertools import groupby
from typing import Any
from urllib.parse import quote

from wenyuan.edition.book import PageBreak
from wenyuan.export.alto import alto
from wenyuan.export.delivery import Delivery
from wenyuan.export.destination import name_of
from wenyuan.export.markup import media_type
from wenyuan.records.page import enclosing
from wenyuan.scans.iiif_images import Picture

# A transcription supplements its canvas. Viewers such as Mirador list only what also comments on it.
_MOTIVATION = ["supplementing", "commenting"]
_CONTEXT = {"@context": "http://iiif.io/api/presentation/3/context.json"}
_KNOWN_RIGHTS = re.compile(r"https?://(creativecommons\.org|rightsstatements\.org)/\S+")
Json = dict[str, Any]


def write(delivery: Delivery) -> None:
    edition = delivery.edition
    canvases = []
    juans = []
    is_vertical = False
    for page in edition.pages():
        canvases.append(_canvas(delivery, page))
        juans.append(page.leaf.cited_juan)
        is_vertical |= page.reading.page.direction == "vertical" and bool(page.reading.page.lines)
    address = _address(delivery, name_of(f"{edition.book}/manifest", ".json"))
    record = edition.record.described()
    manifest: Json = _CONTEXT | {"id": address, "type": "Manifest", "label": _label(record.pop("title"))}
    if record:
        manifest["metadata"] = [
            {"label": {"en": [name.title()]}, "value": _label(value)} for name, value in record.items()
        ]
    if _KNOWN_RIGHTS.fullmatch(edition.record.rights):
        manifest["rights"] = edition.record.rights.replace("https://", "http://")
    if edition.record.institution:
        manifest["requiredStatement"] = {"label": {"en": ["Held by"]}, "value": _label(edition.record.institution)}
    manifest |= {"viewingDirection": "right-to-left" if is_vertical else "left-to-right", "items": canvases}
    ranges = [
        {
            "id": f"{address.removesuffix('.json')}/range/{number}",
            "type": "Range",
            "label": _label(juan),
            "items": [{"id": canvas["id"], "type": "Canvas"} for _, canvas in own],
        }
        for number, (juan, own) in enumerate(groupby(zip(juans, canvases, strict=True), key=lambda pair: pair[0]))
        if juan
    ]
    _write_json(delivery, f"{edition.book}/manifest", manifest | ({"structures": ranges} if ranges else {}))


def _canvas(delivery: Delivery, page: PageBreak) -> Json:
    """The source's own canvas and image, if the book came from IIIF."""
    reading = page.reading
    source = delivery.edition.record.canvases.get(page.reading.name, {})
    stem = f"{reading.book}/{reading.name}"
    own = _address(delivery, name_of(stem, ".canvas"))
    size = {name: int(source.get(name) or getattr(reading.page, name)) for name in ("width", "height")}
    canvas = {"id": source.get("id", own), "type": "Canvas", "label": _label(page.cited)} | size
    image = None if source else delivery.write_image(stem, reading)
    body = (
        _source_image(source)
        if source
        else image and {"id": _address(delivery, image), "format": media_type(image)} | size
    )
    painting = {"id": f"{own}/image", "type": "Annotation", "motivation": "painting", "target": canvas["id"]}
    paintings = [painting | {"body": body | {"type": "Image"}}] if body else []
    layout = delivery.write_text(stem, ".xml", alto(reading, (image or f"{reading.name}.jpg").rpartition("/")[2]))
    profile = {"format": "application/xml+alto", "profile": "http://www.loc.gov/standards/alto/"}
    return canvas | {
        "items": [{"id": f"{own}/images", "type": "AnnotationPage", "items": paintings}],
        "annotations": [_annotations(delivery, page, canvas)],
        "seeAlso": [{"id": _address(delivery, layout), "type": "Dataset", "label": _label("ALTO")} | profile],
    }


def _source_image(source: Json) -> Json:
    picture = Picture(*(source[name] for name in Picture._fields))
    if not picture.service or (picture.region, picture.rotation) != ("full", "0"):
        return {"id": picture.request() if picture.service else picture.address}
    at = "@" if picture.version < 3 else ""
    service = {f"{at}id": picture.service, f"{at}type": f"ImageService{picture.version}", "profile": "level0"}
    return {"id": picture.address, "service": [service]}


def _annotations(delivery: Delivery, page: PageBreak, canvas: Json) -> Json:
    """The page of them stands in the manifest, and at its own address too."""
    reading = page.reading
    stem = f"{page.reading.book}/{page.reading.name}.text"
    address = _address(delivery, name_of(stem, ".json"))
    items = list[Json]()
    across = canvas["width"] / reading.page.width
    down = canvas["height"] / reading.page.height
    for number, line in enumerate(each for each in reading.page.lines if each.region == "body"):
        left, top, right, bottom = enclosing(line.glyphs)
        place = ",".join(
            str(round(each)) for each in (left * across, top * down, (right - left) * across, (bottom - top) * down)
        )
        body = {
            "type": "TextualBody",
            "format": "text/plain",
            "language": delivery.edition.language,
            "value": line.text,
        }
        kind = {"id": f"{address}#{number}", "type": "Annotation", "motivation": _MOTIVATION}
        items.append(kind | {"body": body, "target": f"{canvas['id']}#xywh={place}"})
    annotations = {"id": address, "type": "AnnotationPage", "items": items}
    _write_json(delivery, stem, _CONTEXT | annotations)
    return annotations


def _address(delivery: Delivery, name: str) -> str:
    return f"{delivery.options.base_url.rstrip('/')}/{quote(name)}"


def _label(text: str) -> Json:
    # A viewer takes a value that begins with < and ends with > for HTML.
    return {"none": [f"{text}\u200b" if text.startswith("<") and text.endswith(">") else text]}


def _write_json(delivery: Delivery, stem: str, content: Json) -> None:
    delivery.write_text(stem, ".json", [json.dumps(content, ensure_ascii=False)])
