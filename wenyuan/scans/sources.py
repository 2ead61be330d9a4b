"""Finding the books and pages that the user's sources name."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from wenyuan.errors import InputError
from wenyuan.scans import images, zips
from wenyuan.scans.order import natural_key
from wenyuan.scans.scan import SUFFIXES, TIFF_SUFFIXES, ZIP_SUFFIXES, Scan

# Given a file, the pages that it is already known to hold, so that it need not be opened; or None.
Known = Callable[[Scan], list[Scan] | None]
_SYSTEM_FOLDERS = frozenset(("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"))


class Book(NamedTuple):
    name: str
    origin: str  # the folder, or the file of many pages
    scans: list[Scan]


def find_books(sources: Iterable[str | Path], known: Known = lambda file: None) -> list[Book]:
    """The images of a folder are a book; so is each PDF, ZIP and multi-page TIFF, and each folder within."""
    books: dict[str, Book] = {}
    for source in sources:
        path = Path(source).resolve()
        if not path.exists():
            raise InputError(f"{source} does not exist")
        found = _folder_books(path, "", known, set()) if path.is_dir() else _file_books([file_scan(path)], "", known)
        for book in found:
            books.setdefault(book.origin, book._replace(scans=[])).scans.extend(book.scans)
    return [book._replace(scans=sorted(set(book.scans), key=lambda scan: scan.order)) for book in books.values()]


def loose_pages(sources: Iterable[str | Path]) -> list[Scan]:
    """The pages of files in the order given, and of folders in natural order."""
    pages = []
    for source in sources:
        if Path(source).is_dir():
            pages += [scan for book in find_books([source]) for scan in book.scans]
        else:
            pages += pages_in(file_scan(Path(source).absolute()))
    if not pages:
        raise InputError(f"no page was found: a page is a file that ends in one of {', '.join(sorted(SUFFIXES))}")
    return pages


def file_scan(path: str | Path) -> Scan:
    """The file as one page. One that cannot be examined gets the size -1, and fails when it is read."""
    try:
        status = Path(path).stat()
    except OSError:
        return Scan(str(path), -1, 0)
    return Scan(str(path), status.st_size, status.st_mtime_ns)


def pages_in(file: Scan) -> list[Scan]:
    """The pages of a file. One that cannot be opened counts as one page, which fails when it is read."""
    suffix = Path(file.source).suffix.lower()
    try:
        with images.naming_the_cause():
            if suffix == ".pdf":
                from wenyuan.scans import pdfs

                return [replace(file, frame=number + 1) for number in range(pdfs.count_pages(file.source))] or [file]
            if suffix in ZIP_SUFFIXES:
                inside = [page for name in zips.members(file.source) for page in _frames(replace(file, member=name))]
                return sorted(inside, key=lambda scan: scan.order) or [file]
    except InputError:
        return [file]
    return _frames(file)


def _frames(file: Scan) -> list[Scan]:
    try:
        count = images.count_frames(file) if Path(file.member or file.source).suffix.lower() in TIFF_SUFFIXES else 1
    except InputError:
        count = 1
    return [replace(file, frame=number + 1) for number in range(count)] if count > 1 else [file]


def _folder_books(folder: Path, within: str, known: Known, visited: set[Path]) -> Iterator[Book]:
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    try:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".")]
    except OSError as error:
        raise InputError(f"{folder} cannot be listed: {error.strerror}") from error
    files = [
        file_scan(each.path) for each in entries if not each.is_dir() and Path(each.name).suffix.lower() in SUFFIXES
    ]
    yield from _file_books(files, within, known)
    for name in sorted((each.name for each in entries if each.is_dir()), key=natural_key):
        if name not in _SYSTEM_FOLDERS:
            yield from _folder_books(folder / name, f"{within}{name}/", known, visited)


def _file_books(files: list[Scan], within: str, known: Known) -> Iterator[Book]:
    loose, bound = [], []
    for file in files:
        pages = known(file) or pages_in(file)
        if pages[0].frame or pages[0].member or file.source.lower().endswith((".pdf", *ZIP_SUFFIXES)):
            bound.append(Book(within + Path(file.source).stem, file.source, pages))
        else:
            loose.append(file)
    if loose:
        folder = Path(loose[0].source).parent
        yield Book(within.rstrip("/") or folder.name or "pages", str(folder), loose)
    yield from sorted(bound, key=lambda book: natural_key(book.name))


def free_name(wanted: Iterable[str], taken: set[str]) -> str:
    """The first wanted name that is not taken, else the last with a number; it is then added to `taken`.

    Names that differ only in case count as the same, as they do on many disks.
    """
    names = [name if name.strip(".") else "page" for name in wanted]
    number = 1
    while all(name.casefold() in taken for name in names):
        number += 1
        names = [f"{names[-1].removesuffix(f'-{number - 1}') if number > 2 else names[-1]}-{number}"]
    name = next(name for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    return name


def page_name(scan: Scan, taken: set[str]) -> str:
    """The scan's stem or, where another page has that, a longer name."""
    return free_name((scan.stem, scan.file.replace("/", "-").replace("\\", "-").replace("#", "-").lstrip(".-")), taken)
