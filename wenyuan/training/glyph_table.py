"""Tables of real glyphs: Parquet with the columns `char` and `image`, as every command on glyphs reads it."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wenyuan.io.outputs import check_output, output_file
from wenyuan.layout.detector import Detector, shipped_detector
from wenyuan.records.errors import InputError
from wenyuan.training.aligned_pages import aligned_glyphs, has_page_texts
from wenyuan.training.real_pages import read_real_book
from wenyuan.training.sets import labelled, read_set

_SCHEMA = pa.schema([("char", pa.string()), ("image", pa.binary())])
# Paper around a glyph tells a reader of the table which shade is ink.
_BORDER = 4


def cut_book(book: Path, out: Path, detector: Path | None = None, model: str = "classical") -> int:
    """Cut and label a transcribed book's glyphs, and store them. Returns their number.

    The `detector` finds those of a book whose lines are boxed. The `model` reads one that has only page texts.
    """
    check_output(out, [book])
    if has_page_texts(book):
        return write_glyphs(aligned_glyphs(book, model), out)
    pages = read_real_book(book, Detector.load(detector) if detector else shipped_detector())
    return write_glyphs((glyph for page in pages for glyph in page.glyphs()), out)


def write_glyphs(glyphs: Iterable[tuple[str, np.ndarray]], out: Path) -> int:
    remaining = iter(glyphs)
    count = 0
    with output_file(out) as partial, pq.ParquetWriter(partial, _SCHEMA) as table:
        while batch := list(islice(remaining, 5000)):
            images = [cv2.imencode(".png", 255 - np.pad(glyph, _BORDER))[1].tobytes() for _, glyph in batch]
            table.write_table(pa.table([[char for char, _ in batch], images], schema=_SCHEMA))
            count += len(batch)
        if count == 0:
            raise InputError("no glyph could be matched with its transcription")
    return count


def read_glyphs(table: Path) -> Iterator[tuple[str, np.ndarray]]:
    return ((str(sample.char), sample.glyph()) for sample in labelled(read_set(table)))
