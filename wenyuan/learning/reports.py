"""What learning leaves beside the model: a collation table, and the aligned glyphs as a training set."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from wenyuan.errors import InputError
from wenyuan.files import replacing
from wenyuan.learning.alignment import Difference
from wenyuan.learning.lessons import Lesson
from wenyuan.records import Box
from wenyuan.scans.images import load_scan

_CONTEXT = 5
_COLLATION = ("book", "page", "kind", "scan", "transcript", "before", "after", "confidence", *Box._fields)
_GLYPHS = pa.schema([("id", pa.string()), ("char", pa.string()), ("image", pa.binary())])


def write_collation(path: Path, lessons: Sequence[Lesson]) -> int:
    """One row for each difference, and one for each page that did not align. Returns the number of rows."""
    count = 0
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(_COLLATION)
        for lesson in (each for each in lessons if each.glyphs):
            text = "".join(glyph.char for glyph in lesson.glyphs)
            differences = lesson.alignment.differences if lesson.alignment else [Difference(0, text, "", "not aligned")]
            for place, scan, transcript, kind in differences:
                glyph, end = lesson.glyphs[min(place, len(text) - 1)], place + len(scan)
                context = text[max(0, place - _CONTEXT) : place], text[end : end + _CONTEXT]
                names = map(_as_text, lesson.reading[:2])
                table.writerow([*names, kind, scan, transcript, *context, f"{glyph.confidence:.3f}", *glyph.box])
            count += len(differences)
    return count


def _as_text(name: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def write_glyphs(path: Path, lessons: Sequence[Lesson]) -> list[tuple[str, str]]:
    """Write Parquet that `wenyuan glyphs train` reads. Returns the scans that could not be opened."""
    failures = []
    with replacing(path) as partial, pq.ParquetWriter(partial, _GLYPHS) as table:
        for lesson in (each for each in lessons if each.labels):
            try:
                scan = Image.fromarray(load_scan(lesson.reading.scan)).convert("L")
            except InputError as error:
                failures.append((str(lesson.reading.scan), str(error)))
                continue
            rows = []
            for box, char in lesson.labels.items():
                image, name = io.BytesIO(), "/".join((*lesson.reading[:2], ",".join(map(str, box))))
                scan.crop(np.clip(np.add(box, (-2, -2, 2, 2)), 0, scan.size * 2).tolist()).save(image, "PNG")
                rows.append({"id": name, "char": char, "image": image.getvalue()})
            table.write_table(pa.Table.from_pylist(rows, _GLYPHS))
    return failures
