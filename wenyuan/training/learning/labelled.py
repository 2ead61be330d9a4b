"""The glyphs that a transcript or a proofreader has labelled, as a training set."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from wenyuan.io.outputs import output_file
from wenyuan.records.errors import InputError
from wenyuan.scans.images import load_scan
from wenyuan.training.learning.lessons import Lesson

_GLYPHS = pa.schema([("id", pa.string()), ("char", pa.string()), ("image", pa.binary())])


def write_glyphs(path: Path, lessons: Sequence[Lesson]) -> list[tuple[str, str]]:
    """Write Parquet that `wenyuan glyphs train` reads. Returns the scans that could not be opened."""
    failures = []
    with output_file(path) as partial, pq.ParquetWriter(partial, _GLYPHS) as table:
        for lesson in (each for each in lessons if each.labels):
            try:
                scan = Image.fromarray(load_scan(lesson.reading.scan)).convert("L")
            except InputError as error:
                failures.append((str(lesson.reading.scan), str(error)))
                continue
            rows = []
            for box, char in lesson.labels.items():
                image = io.BytesIO()
                name = "/".join((*lesson.reading[:2], ",".join(map(str, box))))
                scan.crop(np.clip(np.add(box, (-2, -2, 2, 2)), 0, scan.size * 2).tolist()).save(image, "PNG")
                rows.append({"id": name, "char": char, "image": image.getvalue()})
            table.write_table(pa.Table.from_pylist(rows, _GLYPHS))
    return failures
