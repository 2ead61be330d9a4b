"""Reading one region of a page, as a proofreader has drawn it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wenyuan.archive.store import Store
from wenyuan.pipeline.executors import Site, processes
from wenyuan.pipeline.jobs import Readers
from wenyuan.pipeline.model_choice import ModelChoice
from wenyuan.reading.finish import finish_pages
from wenyuan.reading.pages import PageRequest
from wenyuan.reading.stages import draft_page
from wenyuan.records.page import Box, Direction, Page
from wenyuan.records.scan import Scan
from wenyuan.scans.images import Decoded, load_scan

# Paper is put around the region, this share of its shorter side wide, as a page has margins.
_MARGIN = 0.5
_WIDEST_MARGIN = 80


class Region(NamedTuple):
    scan: Scan
    width: int  # of the page, in the pixels of its boxes
    box: Box
    turns: int  # quarter turns anticlockwise that put the scan upright
    direction: Direction | None


def read_region(store: Store, book: str, region: Region) -> Page:
    """With its boxes on the whole scan. A process of its own reads it, and takes the models' memory with it."""
    with processes(1) as pool:
        handle = pool.submit(_read, (region, Readers(ModelChoice(store).for_book(book))), "region")
        return pool.result(handle)


def _read(job: tuple[Region, Readers], site: Site) -> Page:
    region, readers = job
    pixels = load_scan(region.scan)
    model = site.model(readers)
    scale = pixels.shape[1] / region.width
    left, top, right, bottom = (round(side * scale) for side in region.box)
    part = pixels[top:bottom, left:right]
    margin = min(_WIDEST_MARGIN, round(_MARGIN * min(part.shape[:2])))
    framed = np.empty((part.shape[0] + 2 * margin, part.shape[1] + 2 * margin, *part.shape[2:]), np.uint8)
    framed[:] = np.median(part, axis=(0, 1))
    framed[margin : margin + part.shape[0], margin : margin + part.shape[1]] = part
    draft = draft_page(PageRequest(lambda _: Decoded.whole(framed), model, region.direction, region.turns))
    page = finish_pages([draft], model)[0].page()

    def on_scan(box: Box) -> Box:
        sides = (np.array(box) - margin + (left, top, left, top)) / scale
        return Box(*sides.round().clip(np.tile(region.box[:2], 2), np.tile(region.box[2:], 2)).astype(int).tolist())

    lines = (
        replace(line, glyphs=tuple(replace(each, box=on_scan(each.box)) for each in line.glyphs)) for line in page.lines
    )
    return replace(page, lines=tuple(lines))
