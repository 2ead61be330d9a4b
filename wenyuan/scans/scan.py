"""Where one page's image is."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

from wenyuan.scans.order import natural_key

IMAGE_SUFFIXES = frozenset((".png", ".jpg", ".jpeg", ".jp2", ".j2k", ".jpx", ".jpf", ".webp", ".bmp", ".tif", ".tiff"))
TIFF_SUFFIXES = frozenset((".tif", ".tiff"))
ZIP_SUFFIXES = frozenset((".zip", ".cbz"))
SUFFIXES = IMAGE_SUFFIXES | ZIP_SUFFIXES | {".pdf"}


@dataclass(frozen=True, slots=True)
class Scan:
    source: str  # the file's absolute path
    size: int
    modified: int  # nanoseconds
    member: str = ""  # within a ZIP
    frame: int = 0  # the page's number, from 1, within a PDF or a TIFF of several pages

    @property
    def file(self) -> str:
        """What tells the page from the others of its book, wherever the book lies."""
        if self.frame:
            return f"{self.member}#{self.frame}"
        return self.member or Path(self.source).name

    @property
    def stem(self) -> str:
        """The name that the page would like."""
        name = PurePosixPath(self.member.replace("\\", "/")).stem
        if self.frame:
            return f"{name}-{self.frame:04}".lstrip("-")
        return name or Path(self.source).stem

    @property
    def order(self) -> tuple:
        """The key by which the pages of a book are sorted."""
        return natural_key(self.member.rpartition(".")[0] or self.stem), self.frame, self.file

    def __str__(self) -> str:
        return (
            self.source + (f" ({self.member})" if self.member else "") + (f" page {self.frame}" if self.frame else "")
        )

    def sha256(self) -> str:
        """Of the whole file. The pages of one PDF or ZIP share it."""
        return _sha256(self.source, self.size, self.modified)


@lru_cache(maxsize=4)
def _sha256(source: str, size: int, modified: int) -> str:
    with Path(source).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
