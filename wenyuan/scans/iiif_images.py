"""Fetching one canvas's image at its full size, by whatever its IIIF Image API service allows."""

import io
import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from PIL import Image

from wenyuan.io import web
from wenyuan.records.errors import InputError
from wenyuan.scans.decoding import check_size, naming_the_cause

_MAX_IMAGE_BYTES = 500 << 20
_MAX_INFO_BYTES = 1 << 20
_TILE_PAUSE = 0.05
# For each version of the Image API, how the full size and the usual quality are asked for.
_WORDS = {1: ("full", "native"), 2: ("full", "default"), 3: ("max", "default")}


class Picture(NamedTuple):
    address: str  # as the manifest names it, which is often a reduced copy
    service: str  # its address, if there is one
    version: int
    region: str
    rotation: str  # degrees clockwise
    full_width: int  # 0 if the manifest does not say

    def request(self, size: str | None = None) -> str:
        """The address at which the service gives the canvas's part of the image."""
        largest, quality = _WORDS[self.version]
        return f"{self.service}/{self.region}/{size or largest}/{self.rotation}/{quality}.jpg"


def image_api_version(service: Any) -> int:
    told = (
        str([service.get(key) for key in ("type", "@type", "@context", "profile")]) if isinstance(service, dict) else ""
    )
    found = re.search(r"ImageService([123])|/image(?:-api)?/([123])[/.]", told)
    return int(found[1] or found[2]) if found else 2


def fetch_picture(picture: Picture) -> bytes:
    """The bytes of an image file. Where the server refuses one way, the next is tried."""
    if not picture.service:
        return _part(picture, _fetch(picture.address))
    ways: list[Callable[[], bytes]] = [
        lambda: _unreduced(picture, _fetch(picture.request())),
        lambda: _by_description(picture),
        lambda: _fetch(picture.request("max")),
        lambda: _part(picture, _fetch(picture.address)),
    ]
    refusals = []
    for way in ways:
        try:
            return way()
        except web.RefusedError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _unreduced(picture: Picture, content: bytes) -> bytes:
    """A server may give less than the full size without a word. Then its tiles are better, if it has any."""
    if (picture.region, picture.rotation) == ("full", "0") and _opened(content).width < 0.9 * picture.full_width:
        with suppress(web.RefusedError):
            return _by_description(picture)
    return content


def _by_description(picture: Picture) -> bytes:
    """By `info.json`: the whole image if that is allowed, else its tiles, else the largest size."""
    try:
        info = json.loads(web.fetch(f"{picture.service}/info.json", _MAX_INFO_BYTES).content or b"")
        size = (int(info["width"]), int(info["height"]))
        whole = picture._replace(region="full", rotation="0")
        whole = whole._replace(version=image_api_version(info))
        profiles = info.get("profile") if isinstance(info.get("profile"), list) else []
        limits = next((each for each in profiles if isinstance(each, dict)), {}) | info
        tiles = (limits.get("tiles") or [{"width": info.get("tile_width"), "height": info.get("tile_height")}])[0]
        widest = min(
            size[0],
            limits.get("maxWidth") or size[0],
            (limits.get("maxHeight") or limits.get("maxWidth") or size[1]) * size[0] // size[1],
            int((limits.get("maxArea", size[0] * size[1]) * size[0] / size[1]) ** 0.5),
        )
        tile = int(tiles["width"] or widest), int(tiles.get("height") or tiles["width"] or widest * size[1] // size[0])
        listed = max((int(each["width"]) for each in info.get("sizes", ())), default=widest)
    except (ValueError, LookupError, TypeError, AttributeError, ZeroDivisionError):
        raise web.RefusedError("the image service does not describe itself") from None
    check_size(*size)
    with suppress(web.RefusedError):
        return _part(picture, _stitched(whole, size, tile))
    with suppress(web.RefusedError):
        return _fetch(picture._replace(version=whole.version).request("max"))
    return _fetch(picture._replace(version=whole.version).request(f"{min(widest, listed)},"))


def _stitched(whole: Picture, size: tuple[int, int], tile: tuple[int, int]) -> bytes:
    image = Image.new("RGB", size)
    for top in range(0, size[1], tile[1]):
        for left in range(0, size[0], tile[0]):
            width = min(tile[0], size[0] - left)
            height = min(tile[1], size[1] - top)
            part = whole if (width, height) == size else whole._replace(region=f"{left},{top},{width},{height}")
            content = _fetch(part.request(f"{width},{height}" if whole.version == 3 else f"{width},"))
            if part is whole:
                return content
            with naming_the_cause():
                image.paste(_opened(content).resize((width, height)), (left, top))
            time.sleep(_TILE_PAUSE)
    return _encoded(image)


def _part(picture: Picture, content: bytes) -> bytes:
    """The canvas's region of the whole image, turned as it says."""
    if (picture.region, picture.rotation) == ("full", "0"):
        return content
    with naming_the_cause():
        image = _opened(content).convert("RGB")
        if picture.region not in ("full", "square"):
            # A region counts in pixels of the full size, of which this may be a reduced copy.
            reduced = image.width / picture.full_width if picture.full_width else 1
            scales = [side / 100 for side in image.size] if picture.region.startswith("pct:") else [reduced] * 2
            sides = zip(picture.region.removeprefix("pct:").split(","), scales * 2, strict=True)
            left, top, width, height = (round(float(side) * scale) for side, scale in sides)
            image = image.crop((left, top, min(image.width, left + width), min(image.height, top + height)))
        return _encoded(image.rotate(-float(picture.rotation.lstrip("!")), expand=True, fillcolor="white"))


def _fetch(address: str) -> bytes:
    if not web.is_address(address):
        raise InputError("it is not an http or https address")
    return web.fetch(address, _MAX_IMAGE_BYTES, timeout=120).content or b""


def _opened(content: bytes) -> Image.Image:
    with naming_the_cause():
        return Image.open(io.BytesIO(content))


def _encoded(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=95, subsampling=0)
    return file.getvalue()
