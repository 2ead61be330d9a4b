"""Writing an archive's books in a chosen format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from wenyuan.archive.reader import Archive
from wenyuan.export.text import page_text
from wenyuan.files import replacing

Format = Literal["txt"]


def export(archive: Archive, format: Format, out: Path, books: Sequence[str] | None = None, mark_notes: bool = False) -> int:
    """Write OUT/BOOK/PAGE.txt for each page. Returns the number of pages."""
    count = 0
    for reading in archive.readings(books):
        with replacing(out / reading.book / f"{reading.name}.txt") as partial:
            partial.write_text(page_text(reading.page, mark_notes), "utf-8")
        count += 1
    return count
