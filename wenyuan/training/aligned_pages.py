"""Labelling the glyphs of a book that has only a text for each page: it is read, and the reading is aligned with it."""

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.parquet as pq

from wenyuan.edition.alignment import Aligner
from wenyuan.glyphs.cutting import CUT_SIDE, cut_glyphs
from wenyuan.io.files import read_text
from wenyuan.language.variants import fold
from wenyuan.layout import affine
from wenyuan.layout import boxes as geometry
from wenyuan.pipeline.guards import Failure
from wenyuan.pipeline.jobs import Readers
from wenyuan.pipeline.loose import read_book
from wenyuan.records.drafts import PageReading
from wenyuan.records.errors import InputError
from wenyuan.records.han import HAN, UNENCODED, is_han
from wenyuan.records.page import quarter_turns
from wenyuan.records.scan import IMAGE_SUFFIXES
from wenyuan.scans.images import load_scan
from wenyuan.scans.ink import is_negative, separate
from wenyuan.scans.sources import file_scan

# A label is dropped if the glyph was read otherwise this surely: the text may be that of another edition.
_SURE = 0.9


def has_page_texts(book: Path) -> bool:
    """Whether it is scans with `NAME.gt.txt` and no boxes, or Parquet with the columns `image` and `text`."""
    if book.is_dir():
        return any(book.glob("*.gt.txt")) and not any(book.glob("*.box"))
    return book.suffix == ".parquet" and {"image", "text"} <= set(pq.read_schema(book).names)


def aligned_glyphs(book: Path, model: str) -> Iterator[tuple[str, np.ndarray]]:
    """Each glyph that the alignment labels, with its character."""
    with TemporaryDirectory() as folder:
        texts = _texts_beside_scans(book) if book.is_dir() else _unpacked(book, Path(folder))
        scans = list(map(file_scan, texts))
        for scan, text, reading in zip(scans, texts.values(), read_book(scans, Readers(model)), strict=True):
            if isinstance(reading, Failure):
                raise InputError(f"{book}, page {scan.stem}: {reading.cause}")
            if labels := _labels(reading, text):
                yield from zip(labels.values(), _cut(load_scan(scan), reading, list(labels)), strict=True)


def _texts_beside_scans(book: Path) -> dict[Path, str]:
    scans = sorted(each for each in book.iterdir() if each.suffix.lower() in IMAGE_SUFFIXES)
    return {scan: read_text(text) for scan in scans if (text := scan.with_suffix(".gt.txt")).exists()}


def _unpacked(book: Path, folder: Path) -> dict[Path, str]:
    texts: dict[Path, str] = {}
    for batch in pq.ParquetFile(book).iter_batches(16, columns=["image", "text"]):
        for row in batch.to_pylist():
            scan = folder / f"{len(texts) + 1}.png"  # An image is decoded by its content, whatever its suffix.
            scan.write_bytes(row["image"])
            texts[scan] = row["text"] or ""
    return texts


def _labels(reading: PageReading, text: str) -> dict[int, str]:
    """For rows of the reading."""
    read = reading.candidates[:, 0]
    rows = [row for row in np.flatnonzero(reading.draft.cuts.region == 0).tolist() if is_han(read[row])]
    alignment = Aligner(re.sub(f"[^{HAN}{UNENCODED}]", "", text)).align("".join(read[rows]))
    if not alignment:
        return {}
    labels = {}
    for place, label in alignment.labels.items():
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
