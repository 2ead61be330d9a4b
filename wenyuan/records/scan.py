"""Where one page's image is."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath

from wenyuan.records.naming import natural_key

# Images that may hold several pages, and then all images.
FRAMED_SUFFIXES = frozenset((".tif", ".tiff", ".gif"))
HEIF_SUFFIXES = frozenset((".heic", ".heif"))
IMAGE_SUFFIXES = FRAMED_SUFFIXES | HEIF_SUFFIXES | {".png", ".jpg", ".jpeg", ".jfif", ".webp", ".avif", ".bmp"}
IMAGE_SUFFIXES |= {".jp2", ".j2k", ".jpx", ".jpf", ".pbm", ".pgm", ".ppm"}
ZIP_SUFFIXES = frozenset((".zip", ".cbz"))
DJVU_SUFFIXES = frozenset((".djvu", ".djv"))
# These look like scans and cannot be read. They fail by name, where any other file is passed over.
FOREIGN_SUFFIXES = frozenset((".rar", ".cbr", ".7z", ".caj", ".pdg", ".uvz", ".jxl", ".psd", ".dng", ".cr2", ".nef"))
# Files that are a book each.
BOUND_SUFFIXES = ZIP_SUFFIXES | DJVU_SUFFIXES | FOREIGN_SUFFIXES | {".pdf"}
SUFFIXES = IMAGE_SUFFIXES | BOUND_SUFFIXES
# In place of a size: a file that could not be examined, and one whose place another image has since taken.
UNSEEN = -1
REPLACED = -2


@dataclass(frozen=True, slots=True)
class Scan:
    source: str  # the file's absolute path, or its address
    size: int
    modified: int  # nanoseconds
    member: str = ""  # within a ZIP
    frame: int = 0  # the page's number, from 1, within a PDF, a DjVu or a TIFF of several pages

    @property
    def suffix(self) -> str:
        """That of the file that holds the page, in lower case."""
        return PurePosixPath(self.member or self.source).suffix.lower()

    @property
    def file(self) -> str:
        """What tells the page from the others of its book, wherever the book lies."""
        if self.frame:
            return f"{self.member}#{self.frame}"
        return self.member or Path(self.source).name

    @property
    def own_name(self) -> str:
        """Of the file that holds the page, without the folders of any system."""
        return self.member or PureWindowsPath(self.source).name

    @property
    def is_whole_file(self) -> bool:
        return not (self.member or self.frame)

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
