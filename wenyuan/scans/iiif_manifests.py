"""Reading IIIF Presentation 2 and 3 manifests and collections."""

import json
import re
from collections.abc import Iterator
from html import unescape
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urljoin

from wenyuan.io import web
from wenyuan.io.files import read_text
from wenyuan.records.errors import InputError
from wenyuan.records.han import HAN
from wenyuan.scans.iiif_images import Picture, image_api_version

_MAX_BYTES = 50 << 20
_NOT_IIIF = "it is not a IIIF Presentation 2 or 3 manifest or collection"
# The names under which libraries list each field of a record.
_FIELDS = {
    "author": "author|creator|作者|著者|撰者|責任者|责任者",
    "date": "date|日期|年代|出版年|時代",
    "edition": "edition|版本",
    "shelfmark": "shelf ?mark|call ?n|classmark|索書號|索书号|請求記号",
    "institution": "institution|repository|holding|library|館藏|馆藏|典藏",
    "rights": "rights|licen[cs]e|權利|版權|版权",
    "language": "language|語言|语言",
}


class Manifest(NamedTuple):
    title: str
    pictures: list[Picture | None]  # of each canvas, if it has one
    description: dict[str, Any]  # the fields of a Record


def read_document(source: str) -> Manifest | list[str]:
    """A manifest; or, for a collection, the addresses of its members and of its further pages."""
    text = web.fetch(source, _MAX_BYTES).content if web.is_address(source) else read_text(Path(source))
    try:
        document = json.loads(text or "")
        if "Collection" in _kind(document):
            keys = "collections", "manifests", "members", "items", "first", "next"
            return [urljoin(source, _id(member)) for key in keys for member in _all(document.get(key))]
        return _manifest(document, source)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(_NOT_IIIF) from None


def page_name(number: int) -> str:
    return f"{number:04}"


def _manifest(manifest: dict[str, Any], source: str) -> Manifest:
    canvases = manifest["sequences"][0]["canvases"] if "sequences" in manifest else manifest["items"]
    pictures = [_picture(canvas, source) for canvas in canvases]
    names = [page_name(number) for number in range(1, len(canvases) + 1)]
    labels = {name: _text(canvas.get("label")) for name, canvas in zip(names, canvases, strict=True)}
    description: dict[str, Any] = _record(manifest) | {
        "labels": {name: label for name, label in labels.items() if label},
        "bookmarks": dict(_openings(manifest.get("structures"), dict(zip(map(_id, canvases), names, strict=True)))),
        "canvases": {
            name: {"id": _id(canvas), "width": canvas.get("width"), "height": canvas.get("height")} | picture._asdict()
            for name, canvas, picture in zip(names, canvases, pictures, strict=True)
            if picture and _id(canvas)
        },
    }
    return Manifest(description.get("title", ""), pictures, description)


def _record(manifest: dict[str, Any]) -> dict[str, Any]:
    record = {
        "title": _text(manifest.get("label")),
        "institution": _text([each.get("label") for each in _all(manifest.get("provider"))]),
        "rights": _text(manifest.get("rights") or manifest.get("license")),
    }
    for entry in _all(manifest.get("metadata")):
        label = " ".join(_texts(entry.get("label")))
        if field := next((name for name, words in _FIELDS.items() if re.search(words, label, re.IGNORECASE)), None):
            record[field] = record.get(field) or _text(entry.get("value"))
    statement = manifest.get("attribution") or (manifest.get("requiredStatement") or {}).get("value")
    record["institution"] = record["institution"] or _text(statement)
    return {name: value for name, value in record.items() if value}


def _openings(ranges: Any, names: dict[str, str]) -> Iterator[tuple[str, str]]:
    """The first page of each range, with its label."""
    for each in _all(ranges):
        members = [member for key in ("canvases", "members", "items") for member in _all(each.get(key))]
        pages = [names[own] for member in members if (own := _id(member).partition("#")[0]) in names]
        if pages and each.get("viewingHint") != "top" and _text(each.get("label")):
            yield pages[0], _text(each["label"])
        yield from _openings([member for member in members if "Range" in _kind(member)], names)


def _picture(canvas: dict[str, Any], source: str) -> Picture | None:
    annotations = canvas.get("images") or (canvas.get("items") or [{}])[0].get("items")
    bodies = [body for each in annotations or () for body in _all(each.get("resource") or each.get("body"))]
    region = ""
    rotation = ""
    image = bodies[0] if bodies else None
    while isinstance(image, dict) and (inner := _within(image)):
        for selector in _all(image.get("selector")):
            fragment = (
                str(selector.get("value", "")).removeprefix("xywh=").replace("pixel:", "").replace("percent:", "pct:")
            )
            region = selector.get("region") or fragment or region
            rotation = selector.get("rotation") or rotation
        image = inner[0]
    if not image:
        return None
    address, _, fragment = urljoin(source, _id(image)).partition("#xywh=")
    services = _all(image.get("service")) if isinstance(image, dict) else []
    service = next((each for each in services if not re.search("auth|physdim", json.dumps(_bare(each)).lower())), None)
    base = urljoin(source, _id(service)).removesuffix("/info.json").rstrip("/") if service else ""
    if base and address.startswith(f"{base}/") and len(parts := address[len(base) + 1 :].split("/")) == 4:
        region = region or parts[0]
        rotation = rotation or parts[2]
        address = f"{base}/full/{parts[1]}/0/{parts[3]}"
    full_width = image.get("width") if isinstance(image, dict) else None
    return Picture(
        address, base, image_api_version(service), region or fragment or "full", str(rotation or 0), full_width or 0
    )


def _within(body: dict[str, Any]) -> list[Any]:
    """The alternatives of a Choice, or the whole of which a SpecificResource is a part."""
    inner = (each for key in ("default", "item", "items", "full", "source") for each in _all(body.get(key)))
    return [each for each in inner if each != "rdf:nil"]


def _bare(service: Any) -> list[Any]:
    """What says of what kind a service is."""
    return [service.get(key) for key in ("type", "@type", "@context", "profile")] if isinstance(service, dict) else []


def _all(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _id(thing: Any) -> str:
    return thing if isinstance(thing, str) else thing.get("id") or thing.get("@id") or ""


def _kind(thing: Any) -> str:
    return "" if isinstance(thing, str) else str(thing.get("type") or thing.get("@type"))


def _texts(value: Any) -> Iterator[str]:
    for each in _all(value):
        if isinstance(each, dict | list):
            yield from _texts(each if isinstance(each, list) else each.get("@value") or list(each.values()))
        elif each:
            # By the specification, a value is HTML if it begins and ends with a tag.
            is_markup = re.fullmatch(r"<.*</\w+>", str(each), re.DOTALL)
            yield " ".join((unescape(re.sub("<[^<>]*>", "", each)) if is_markup else str(each)).split())


def _text(value: Any) -> str:
    """Of a value in several languages, the Chinese one."""
    texts = list(_texts(value))
    return next((text for text in texts if re.search(f"[{HAN}]", text)), texts[0] if texts else "")
