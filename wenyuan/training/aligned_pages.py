"""Labelling the glyphs of a book that has only a text for each page: it is read, and the reading is aligned with it."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq
from PIL import Image

from wenyuan.edition.alignment import Aligner
from wenyuan.glyphs.cutting import CUT_SIDE, cut_glyphs
from wenyuan.io.files import read_text
from wenyuan.language.variants import fold
from wenyuan.layout import affine
from wenyuan.layout import boxes as geometry
from wenyuan.models.reading import Model
from wenyuan.reading.finish import SECTION_PAGES, finish_pages
from wenyuan.reading.pages import PageRequest
from wenyuan.reading.stages import draft_page, survey
from wenyuan.reading.survey import combined, sample_of
from wenyuan.records.drafts import PageReading
from wenyuan.records.han import HAN, UNENCODED, is_han
from wenyuan.records.page import quarter_turns
from wenyuan.records.scan import IMAGE_SUFFIXES
from wenyuan.scans.images import Decoded, to_pixels
from wenyuan.scans.ink import is_negative, separate

# A label is dropped if the glyph was read otherwise this surely: the text may be that of another edition.
_SURE = 0.9


class TranscribedPage(NamedTuple):
    image: bytes
    text: str

    def pixels(self) -> np.ndarray:
        with Image.open(io.BytesIO(self.image)) as image:
            return to_pixels(image)


def has_page_texts(book: Path) -> bool:
    """Whether it is scans with `NAME.gt.txt` and no boxes, or Parquet with the columns `image` and `text`."""
    if book.is_dir():
        return any(book.glob("*.gt.txt")) and not any(book.glob("*.box"))
    return book.suffix == ".parquet" and {"image", "text"} <= set(pq.read_schema(book).names)


def aligned_glyphs(book: Path, model: Model) -> Iterator[tuple[str, np.ndarray]]:
    """Each glyph that the alignment labels, with its character."""
    pages = _pages(book)
    while section := list(islice(pages, SECTION_PAGES)):
        requests = [PageRequest(lambda _, page=page: Decoded.whole(page.pixels()), model) for page in section]  # type: ignore[misc]
        surveyed = combined(list(map(survey, sample_of(requests))))
        drafts = [draft_page(request._replace(survey=surveyed)) for request in requests]
        for page, reading in zip(section, finish_pages(drafts, model), strict=True):
            if labels := _labels(reading, page.text):
                yield from zip(labels.values(), _cut(page.pixels(), reading, list(labels)), strict=True)


def _pages(book: Path) -> Iterator[TranscribedPage]:
    if book.is_dir():
        for scan in sorted(each for each in book.iterdir() if each.suffix.lower() in IMAGE_SUFFIXES):
            if scan.with_suffix(".gt.txt").exists():
                yield TranscribedPage(scan.read_bytes(), read_text(scan.with_suffix(".gt.txt")))
        return
    for batch in pq.ParquetFile(book).iter_batches(16, columns=["image", "text"]):
        yield from (TranscribedPage(**row) for row in batch.to_pylist() if row["text"])


def _labels(reading: PageReading, text: str) -> dict[int, str]:
    """For rows of the reading."""
    read = reading.candidates[:, 0]
    rows = [row for row in np.flatnonzero(reading.draft.cuts.region == 0).tolist() if is_han(read[row])]
    alignment = Aligner(re.sub(f"[^{HAN}{UNENCODED}]", "", text)).align("".join(read[rows]))
    labels = {}
    for place, label in alignment.labels.items() if alignment else ():
        row = rows[place]
        if fold(read[row]) == fold(label):
            # The transcriber may have written the standard form for a variant.
            labels[row] = read[row]
        elif reading.confidence[row] < _SURE:
            labels[row] = label
    return labels


def _cut(pixels: np.ndarray, reading: PageReading, rows: list[int]) -> list[np.ndarray]:
    darkness = separate(255 - pixels if is_negative(pixels) else pixels).main
    boxes = reading.draft.cuts.box.astype(float)
    reduced, to_page = affine.resized(darkness, min(1.0, 1.3 * CUT_SIDE / geometry.usual_size(boxes)))
    boxes = geometry.moved(boxes, np.linalg.inv(to_page))
    glyphs = cut_glyphs(reduced, boxes[rows], geometry.usual_size(boxes), CUT_SIDE).glyphs()
    return [np.rot90(glyph, quarter_turns(reading.draft.skew)) for glyph in glyphs]
