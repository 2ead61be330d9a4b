"""What each format's writer is given."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

import numpy as np
from PIL import ExifTags, Image

from wenyuan.archive.reader import Reading
from wenyuan.edition.book import Edition, Layers
from wenyuan.export.destination import Destination, name_of
from wenyuan.records.errors import InputError
from wenyuan.records.page import quarter_turns
from wenyuan.scans import images

Format = Literal[
    "txt", "mandoku", "html", "docx", "tei", "parquet", "xlsx", "page", "alto", "hocr", "pdf", "iiif", "mets"
]
_AS_STORED = {"JPEG": ".jpg", "PNG": ".png"}


@dataclass(frozen=True)
class Options:
    mark_notes: bool = False
    layers: Layers = "both"
    punctuated: bool | None = None  # None: as is usual for the format
    images: bool = False  # whether each page's image goes beside its file
    by_page: bool = False
    base_url: str = "http://localhost:8000"  # at which the export's folder will be served


@dataclass
class Delivery:
    """One book on its way out. Each method that writes a file returns its name, which may have been shortened."""

    edition: Edition
    destination: Destination
    options: Options
    failures: list[tuple[str, str]]

    def write_text(self, stem: str, suffix: str, parts: Iterable[str]) -> str:
        with self.destination.writing(stem, suffix) as path, path.open("w", encoding="utf-8", newline="\n") as stream:
            stream.writelines(parts)
        return name_of(stem, suffix)

    def write_image(self, stem: str, reading: Reading, upright: bool = False) -> str | None:
        """The scan in a form that any program opens. None if it cannot be opened, which is noted as a failure."""
        try:
            content, suffix = _portable(reading, quarter_turns(reading.page.skew) * upright)
        except InputError as error:
            self.failures.append((str(reading.scan), str(error)))
            return None
        with self.destination.writing(stem, suffix) as path:
            path.write_bytes(content)
        return name_of(stem, suffix)

    def image_name(self, reading: Reading) -> str:
        """By which a page's file names its image: the scan's own, or that which `--images` writes beside it."""
        if self.options.images and (name := self.write_image(f"{reading.book}/{reading.name}", reading)):
            return PurePosixPath(name).name
        scan = reading.scan
        return f"{reading.name}.png" if scan.frame else scan.own_name


def _portable(reading: Reading, turns: int) -> tuple[bytes, str]:
    scan = reading.scan
    file = io.BytesIO()
    if not (turns or scan.frame):
        with images.opened(scan) as image:
            is_plain = image.mode in ("1", "L", "P", "RGB") and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
            if is_plain and image.format in _AS_STORED:
                return images.encoded(scan), _AS_STORED[image.format]
    Image.fromarray(np.rot90(images.load_scan(scan), turns)).save(file, "PNG", compress_level=3)
    return file.getvalue(), ".png"
