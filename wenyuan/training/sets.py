"""Sets of glyph images: Parquet, a folder for each character, or CASIA .gnt files."""

import io
import struct
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from wenyuan.glyphs.ink import as_glyph
from wenyuan.records.errors import InputError
from wenyuan.records.naming import natural_key
from wenyuan.records.scan import IMAGE_SUFFIXES
from wenyuan.scans.decoding import naming_the_cause
from wenyuan.scans.images import to_pixels

_GNT_HEADER = struct.Struct("<I2sHH")


class Sample(NamedTuple):
    id: str | int
    char: str | None
    image: bytes | np.ndarray  # an encoded file, or grey pixels

    def glyph(self) -> np.ndarray:
        try:
            with naming_the_cause():
                pixels = (
                    self.image if isinstance(self.image, np.ndarray) else to_pixels(Image.open(io.BytesIO(self.image)))
                )
                return as_glyph(pixels if pixels.ndim == 2 else pixels.mean(2))
        except InputError as error:
            raise InputError(f"glyph {self.id}: {error}") from None


def read_set(path: str | Path) -> Iterator[Sample]:
    """The samples of a set in order, one at a time. An id is the set's own, else the path or the row from 0."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    files = [path] if path.is_file() else sorted(path.rglob("[!.]*"), key=lambda each: natural_key(str(each)))
    count = 0
    for file in files:
        suffix = file.suffix.lower()
        if suffix in (".parquet", ".gnt"):
            samples = _parquet(file, count) if suffix == ".parquet" else _gnt(file, count)
        elif suffix in IMAGE_SUFFIXES:
            samples = iter(
                [Sample(str(file), None if path in (file, file.parent) else file.parent.name, file.read_bytes())]
            )
        else:
            continue
        for sample in samples:
            count += 1
            yield sample
    if count == 0:
        raise InputError(f"{path} holds no glyph: give Parquet (char, image), a folder for each character, or .gnt")


def labelled(samples: Iterable[Sample]) -> Iterator[Sample]:
    for sample in samples:
        if not sample.char:
            raise InputError(f"glyph {sample.id} has no label: give a `char` column, or a folder for each character")
        yield sample


def in_batches(samples: Iterable[Sample], size: int = 2000) -> Iterator[list[Sample]]:
    remaining = iter(samples)
    while batch := list(islice(remaining, size)):
        yield batch


def _parquet(path: Path, first: int) -> Iterator[Sample]:
    try:
        file = pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
        if "image" not in file.schema_arrow.names:
            raise InputError(f"{path} has no `image` column; it has {', '.join(file.schema_arrow.names)}")
        batches = file.iter_batches(
            1024, columns=[name for name in ("id", "char", "image") if name in file.schema_arrow.names]
        )
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), first):
            image = row["image"]["bytes"] if isinstance(row["image"], dict) else row["image"]
            yield Sample(row.get("id", number), None if row.get("char") is None else str(row["char"]), image)
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from error


def _gnt(path: Path, first: int) -> Iterator[Sample]:
    with path.open("rb") as stream:
        while header := stream.read(_GNT_HEADER.size):
            size, code, width, height = _GNT_HEADER.unpack(header.ljust(_GNT_HEADER.size, b"\0"))
            pixels = stream.read(width * height) if size == _GNT_HEADER.size + width * height else b""
            if not pixels or len(pixels) < width * height:
                raise InputError(f"{path} is truncated or is not a .gnt file: its record {first} is incomplete")
            char = code.decode("gb18030", "replace").strip("\0")
            yield Sample(first, char, np.frombuffer(pixels, np.uint8).reshape(height, width))
            first += 1
