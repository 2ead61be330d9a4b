"""Books that a library publishes by IIIF.

Images are fetched one at a time, with a pause between them, into a folder that is then a book like any other.
"""

import hashlib
import io
import json
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from wenyuan.io import progress, web
from wenyuan.io.files import clear_partials, replacing
from wenyuan.io.portable import portable_name
from wenyuan.records.errors import InputError
from wenyuan.scans.decoding import naming_the_cause
from wenyuan.scans.iiif_images import Picture, fetch_picture
from wenyuan.scans.iiif_manifests import Manifest, page_name, read_document

PAUSE = 0.5
# What a book's manifest says of it is kept beside its images.
DESCRIPTION = ".description.json"
_PICTURES = ".pictures.json"
# After this many failures in a row the server is left in peace until the next run.
_MOST_FAILURES = 5
_MOST_DOCUMENTS = 100_000
_LONGEST_NAME = 60
_NAME_ENDING = 20
_SUFFIXES = {"PNG": ".png", "JPEG2000": ".jp2", "TIFF": ".tif", "WEBP": ".webp", "BMP": ".bmp", "GIF": ".gif"}
Failures = list[tuple[str, str]]


def is_manifest(source: str) -> bool:
    return web.is_address(source) or source.lower().endswith(".json")


def download_sources(sources: Sequence[str], folder: Path) -> tuple[list[str], Failures]:
    """The sources, with each manifest or collection replaced by its books' folders; and what could not be fetched."""
    local = list[str]()
    failures = Failures()
    for source in sources:
        local += _download_books(source, folder, failures) if is_manifest(source) else [source]
    return local, failures


def read_description(book: Path) -> dict[str, Any]:
    return json.loads((book / DESCRIPTION).read_bytes())


def manifests(source: str, failures: Failures) -> Iterator[tuple[str, Manifest]]:
    """The manifest at an address, or those of a collection, each with its address."""
    waiting = [source]
    met = {source}
    while waiting and len(met) <= _MOST_DOCUMENTS:
        address = waiting.pop()
        try:
            document = read_document(address)
        except InputError as error:
            failures.append((address, str(error)))
            if isinstance(error, web.LaterError):
                return
            continue
        if isinstance(document, Manifest):
            yield address, document
            continue
        # A collection on the web names nothing on this machine.
        members = [each for each in document if web.is_address(each) or not web.is_address(address)]
        waiting += [each for each in dict.fromkeys(members) if each not in met][::-1]
        met.update(members)
        time.sleep(PAUSE)
    if waiting:
        failures.append((source, f"the collection is past the limit of {_MOST_DOCUMENTS:,} members: name its parts"))


def download_picture(picture: Picture, target: Path) -> None:
    """Store an image as `target`, with the suffix of its format."""
    content = fetch_picture(picture)
    with naming_the_cause():
        suffix = _SUFFIXES.get(Image.open(io.BytesIO(content)).format or "", ".jpg")
    with replacing(target.with_suffix(suffix)) as partial:
        partial.write_bytes(content)


def _download_books(source: str, folder: Path, failures: Failures) -> list[str]:
    books = []
    for address, manifest in manifests(source, failures):
        book = _book_folder(folder / hashlib.sha256(address.encode()).hexdigest()[:12], manifest.title)
        books.append(str(book))
        try:
            _download_pages(manifest, book, failures)
        except InputError as error:
            failures.append((address, str(error)))
            if isinstance(error, web.LaterError):
                break
    return books


def _book_folder(home: Path, title: str) -> Path:
    """A book keeps the folder that it has. Long titles often differ only at their end, so that is kept."""
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', " ", title).strip(" .") or "book"
    if len(name) > _LONGEST_NAME:
        name = f"{name[: _LONGEST_NAME - _NAME_ENDING - 1]}…{name[-_NAME_ENDING:]}"
    book = next((each for each in home.glob("*") if each.is_dir()), home / portable_name(name))
    clear_partials(book)
    book.mkdir(parents=True, exist_ok=True)
    return book


def _renumber(manifest: Manifest, book: Path) -> None:
    """Images are named by their places, so they move when the canvases do. Each step can be taken again.

    One that leaves its place waits under a hidden name, which says what picture it is.
    """
    wanted = {page_name(number): _key(picture) for number, picture in enumerate(manifest.pictures, 1) if picture}
    held = _pictures_held(book)
    for file in list(book.glob("[!.]*")):
        if file.stem in held and held[file.stem] != wanted.get(file.stem):
            file.replace(book / f".{held[file.stem]}{file.suffix}")
    _write_if_changed(book / _PICTURES, wanted)
    present = {file.stem: file for file in book.iterdir()}
    for name, key in wanted.items():
        if name not in present and (waiting := present.pop(f".{key}", None)):
            waiting.replace(book / f"{name}{waiting.suffix}")


def _pictures_held(book: Path) -> dict[str, str]:
    """The key of the picture that each name holds. In an archive of format 2, only the description tells."""
    if (book / _PICTURES).exists():
        return json.loads((book / _PICTURES).read_bytes())
    canvases = read_description(book).get("canvases", {}) if (book / DESCRIPTION).exists() else {}
    return {name: _key(Picture(*map(canvas.get, Picture._fields))) for name, canvas in canvases.items()}


def _key(picture: Picture) -> str:
    return hashlib.sha256(
        f"{picture.service or picture.address} {picture.region} {picture.rotation}".encode()
    ).hexdigest()[:24]


def _write_if_changed(path: Path, content: dict[str, Any]) -> None:
    if not path.exists() or json.loads(path.read_bytes()) != content:
        with replacing(path) as partial:
            partial.write_text(json.dumps(content))


def _download_pages(manifest: Manifest, book: Path, failures: Failures) -> None:
    _renumber(manifest, book)
    _write_if_changed(book / DESCRIPTION, manifest.description)
    fetched = {path.stem for path in book.iterdir()}
    failing = 0
    for number, picture in enumerate(manifest.pictures, 1):
        if picture and page_name(number) not in fetched:
            try:
                download_picture(picture, book / page_name(number))
                failing = 0
            except web.LaterError:
                raise
            except InputError as error:
                failures.append((f"{book.name} page {number} ({picture.service or picture.address})", str(error)))
                if (failing := failing + 1) >= _MOST_FAILURES:
                    raise InputError(f"pages after {number} were not tried: run again to go on") from None
            time.sleep(PAUSE)
        progress.report("downloads", number, len(manifest.pictures))
