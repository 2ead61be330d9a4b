"""Books that a library publishes as IIIF Presentation 2 or 3 manifests.

Images are fetched one at a time, with a pause between them, into a folder that is then a book like any other.
"""

import hashlib
import io
import json
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from PIL import Image

from wenyuan import progress, web
from wenyuan.errors import InputError
from wenyuan.files import read_text, replacing
from wenyuan.scans.images import naming_the_cause

PAUSE = 0.5
_MAX_MANIFEST_BYTES, _MAX_IMAGE_BYTES = 50 << 20, 500 << 20
# After this many failures in a row the server is left in peace until the next run.
_MOST_FAILURES = 5
_SUFFIXES = {"PNG": ".png", "JPEG2000": ".jp2", "TIFF": ".tif", "WEBP": ".webp", "BMP": ".bmp"}


def download_sources(sources: Sequence[str], folder: Path) -> tuple[list[str], list[tuple[str, str]]]:
    """The sources with each manifest replaced by the folder of its images; and what could not be fetched, and why."""
    local, failures = [], list[tuple[str, str]]()
    for source in sources:
        if not (web.is_address(source) or source.lower().endswith(".json")):
            local.append(source)
            continue
        try:
            local.append(str(_download_book(source, folder, failures)))
        except InputError as error:
            failures.append((source, str(error)))
    return local, failures


def _download_book(source: str, folder: Path, failures: list[tuple[str, str]]) -> Path:
    text = web.fetch(source, _MAX_MANIFEST_BYTES).content if web.is_address(source) else read_text(Path(source))
    try:
        manifest = json.loads(text or "")
        canvases = manifest["sequences"][0]["canvases"] if "sequences" in manifest else manifest["items"]
        if "Collection" in str(manifest.get("type")):
            raise InputError("it is a IIIF collection: name its manifests one by one")
        addresses = [_image_address(canvas) for canvas in canvases]
        title = re.sub(r'[\x00-\x1f/\\:*?"<>|]', " ", _label(manifest.get("label")))[:60].strip(" .") or "book"
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError("it is not a IIIF Presentation 2 or 3 manifest") from None
    book = folder / hashlib.sha256(source.encode()).hexdigest()[:12] / title
    book.mkdir(parents=True, exist_ok=True)
    fetched, failing = {path.stem for path in book.iterdir()}, 0
    for number, address in enumerate(addresses, 1):
        if address and f"{number:04}" not in fetched:
            try:
                _download_image(urljoin(source, address), book / f"{number:04}")
                failing = 0
            except InputError as error:
                failures.append((f"{title} page {number} ({address})", str(error)))
                if (failing := failing + 1) >= _MOST_FAILURES:
                    failures.append((source, f"pages after {number} were not tried: run again to go on"))
                    break
            time.sleep(PAUSE)
        progress.report("downloads", number, len(addresses))
    return book


def _download_image(address: str, target: Path) -> None:
    if not web.is_address(address):
        raise InputError("it is not an http or https address")
    content = web.fetch(address, _MAX_IMAGE_BYTES, timeout=120).content or b""
    with naming_the_cause():
        suffix = _SUFFIXES.get(Image.open(io.BytesIO(content)).format or "", ".jpg")
    with replacing(target.with_suffix(suffix)) as partial:
        partial.write_bytes(content)


def _first(value: Any) -> Any:
    return value[0] if isinstance(value, list) else value


def _label(label: Any) -> str:
    label = _first(label or "")
    return _label(label.get("@value") or next(iter(label.values()), "")) if isinstance(label, dict) else str(label)


def _image_address(canvas: dict[str, Any]) -> str | None:
    """The full size from the image's service if it has one, since the image named is often a reduced copy."""
    annotations = canvas.get("images") or (canvas.get("items") or [{}])[0].get("items")
    if not annotations:
        return None
    image = _first(annotations[0].get("resource") or annotations[0]["body"])
    image = image.get("default") or _first(image.get("items")) or image
    service = _first(image.get("service") or None)
    if not isinstance(service, dict):
        return image.get("id") or image["@id"]
    third = "ImageService3" in str(service.get("type")) or "/image/3/" in str(service.get("@context"))
    return f"{(service.get('id') or service['@id']).rstrip('/')}/full/{'max' if third else 'full'}/0/default.jpg"
