"""The functions that `import wenyuan` offers."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from wenyuan.archive import reader
from wenyuan.export.overlay import draw_overlay
from wenyuan.models.reading import DEFAULT, load_model
from wenyuan.reading.book import read_book as read_scans
from wenyuan.reading.finish import finish_pages
from wenyuan.reading.pages import PageRequest
from wenyuan.reading.stages import draft_page
from wenyuan.records.errors import InputError
from wenyuan.records.page import Direction, Page
from wenyuan.scans.images import Decoded, load_scan, to_pixels
from wenyuan.scans.sources import loose_pages

Picture = str | Path | Image.Image | np.ndarray


class Archive(reader.Archive):
    """An archive, opened for reading. It may be read while a run writes to it."""

    def show(self, book: str, name: str) -> Image.Image:
        """A page's scan with its reading drawn on it."""
        reading = self.reading(book, name)
        return draw_overlay(load_scan(reading.scan), reading.page)


def read(image: Picture, model: str | Path = DEFAULT, direction: Direction | None = None) -> Page:
    """Read one page from a file, a Pillow image, or a grey or RGB array."""
    scan = Decoded.whole(_pixels(image))
    loaded = load_model(model)
    draft = draft_page(PageRequest(lambda _: scan, loaded, direction))
    return finish_pages([draft], loaded)[0].page()


def read_book(
    sources: str | Path | Iterable[str | Path],
    model: str | Path = DEFAULT,
    direction: Direction | None = None,
    workers: int = 1,
) -> list[Page]:
    """Read files and folders as one book. Pages that are read together are read better."""
    scans, pages = loose_pages([sources] if isinstance(sources, str | Path) else sources), []
    for scan, page in zip(scans, read_scans(scans, model, direction, workers), strict=True):
        if isinstance(page, InputError):
            raise InputError(f"{scan}: {page}")
        pages.append(page.page())
    return pages


def show(image: Picture, page: Page | None = None) -> Image.Image:
    """The image with a reading drawn on it: `page`, or a new one."""
    pixels = _pixels(image)
    return draw_overlay(pixels, page or read(pixels))


def open_archive(path: str | Path) -> Archive:
    return Archive(path)


def _pixels(image: Picture) -> np.ndarray:
    if not isinstance(image, str | Path):
        return to_pixels(Image.fromarray(image) if isinstance(image, np.ndarray) else image)
    scans = loose_pages([image])
    if len(scans) > 1:
        raise InputError(f"{image} holds {len(scans)} pages: use read_book")
    try:
        return load_scan(scans[0])
    except InputError as error:
        raise InputError(f"{image}: {error}") from None
