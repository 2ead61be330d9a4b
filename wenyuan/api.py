"""The functions that `import wenyuan` offers."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from wenyuan.archive import reader
from wenyuan.export.overlay import draw_overlay
from wenyuan.models.reading import DEFAULT, load_model
from wenyuan.pipeline.guards import Failure
from wenyuan.pipeline.jobs import Readers
from wenyuan.pipeline.loose import read_book as read_scans
from wenyuan.reading.finish import finish_pages
from wenyuan.reading.pages import PageRequest
from wenyuan.reading.stages import draft_page
from wenyuan.records.errors import InputError
from wenyuan.records.page import Direction, Page
from wenyuan.scans.images import Decoded, decode, load_scan, to_pixels
from wenyuan.scans.sources import loose_pages

Picture = str | Path | Image.Image | np.ndarray


class Archive(reader.Archive):
    """An archive, opened for reading. It may be read while a run writes to it."""

    def show(self, book: str, name: str) -> Image.Image:
        """A page's scan with its reading drawn on it."""
        reading = self.reading(book, name)
        return draw_overlay(load_scan(reading.scan), reading.page)


def read(
    image: Picture,
    model: str | Path = DEFAULT,
    direction: Direction | None = None,
    second_reader: str | Path | None = None,
) -> Page:
    """Read one page from a file, a Pillow image, or a grey or RGB array."""
    scan = _decoded(image)
    loaded = load_model(model, second_reader)
    draft = draft_page(PageRequest(lambda _: scan, loaded, direction))
    return finish_pages([draft], loaded)[0].page()


def read_book(
    sources: str | Path | Iterable[str | Path],
    model: str | Path = DEFAULT,
    direction: Direction | None = None,
    workers: int = 1,
    second_reader: str | Path | None = None,
) -> list[Page]:
    """Read files and folders as one book. Pages that are read together are read better."""
    scans = loose_pages([sources] if isinstance(sources, str | Path) else sources)
    pages = []
    readers = Readers(str(model), str(second_reader) if second_reader else None)
    for scan, page in zip(scans, read_scans(scans, readers, direction, workers), strict=True):
        if isinstance(page, Failure):
            raise InputError(f"{scan}: {page.cause}")
        pages.append(page.page())
    return pages


def show(image: Picture, page: Page | None = None) -> Image.Image:
    """The image with a reading drawn on it: `page`, or a new one."""
    return draw_overlay(_decoded(image).pixels, page or read(image))


def open_archive(path: str | Path) -> Archive:
    return Archive(path)


def _decoded(image: Picture) -> Decoded:
    if not isinstance(image, str | Path):
        return Decoded.whole(to_pixels(Image.fromarray(image) if isinstance(image, np.ndarray) else image))
    scans = loose_pages([image])
    if len(scans) > 1:
        raise InputError(f"{image} holds {len(scans)} pages: use read_book")
    try:
        return decode(scans[0])
    except InputError as error:
        raise InputError(f"{image}: {error}") from None
