"""Finding the books and pages that the user's sources name."""

import os
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePath
from typing import NamedTuple

from wenyuan.io import remote
from wenyuan.io.outputs import written_in
from wenyuan.records.errors import InputError, PassingError
from wenyuan.records.naming import free_name, natural_key
from wenyuan.records.scan import BOUND_SUFFIXES, FRAMED_SUFFIXES, IMAGE_SUFFIXES, SUFFIXES, UNSEEN, ZIP_SUFFIXES, Scan
from wenyuan.scans import images, zips
from wenyuan.scans.decoding import naming_the_cause

# Given a folder and its images, those that are already known to hold one page each, and need not be opened.
Known = Callable[[str, list[Scan]], Container[Scan]]
_SYSTEM_FOLDERS = frozenset(("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"))
_SUFFIXES = tuple(SUFFIXES)
_BOUND_SUFFIXES = tuple(BOUND_SUFFIXES)


class Book(NamedTuple):
    name: str
    origin: str  # the folder, or the file of many pages
    unsorted: list[Scan]

    @property
    def scans(self) -> list[Scan]:
        return sorted(self.unsorted, key=lambda scan: scan.order)


def find_books(sources: Iterable[str | Path], known: Known = lambda folder, files: ()) -> Iterator[Book]:
    """The images of a folder are a book; so is each PDF, DjVu, ZIP and multi-page TIFF, and each folder within.

    Books are found one at a time, so that a collection of any size can be gone through.
    """
    named = []
    for source in sources:
        named.append(remote.examine(remote.absolute(source)))
        if named[-1] is None:
            raise InputError(f"{source} does not exist")
    folders = [entry.path for entry in named if entry and entry.is_folder]
    files: dict[str, dict[Scan, None]] = {}
    for entry in named:
        if entry and not entry.is_folder and _parent(entry.path) not in folders:
            files.setdefault(_parent(entry.path), {})[Scan(entry.path, entry.size, entry.modified)] = None
    visited: set[str] = set()
    for folder in folders:
        yield from _folder_books(folder, known, visited)
    for folder in (each for each in files if each not in visited):
        yield from _file_books(folder, list(files[folder]), "", known)


def book_at(origin: str) -> Book | None:
    """The one that now lies where a book was read from: a file's pages, or a folder's own images."""
    entry = remote.examine(origin)
    first = next(find_books([origin]), None) if entry else None
    return first if first and first.origin == origin else None


def loose_pages(sources: Iterable[str | Path]) -> list[Scan]:
    """The pages of files in the order given, and of folders in natural order."""
    pages = []
    for source in sources:
        path = str(source) if remote.is_remote(source) else str(Path(source).absolute())
        if (entry := remote.examine(path)) and entry.is_folder:
            pages += [scan for book in find_books([source]) for scan in book.scans]
        else:
            pages += pages_in(file_scan(path))
    if not pages:
        raise InputError(f"no page was found: give PDF, DjVu or ZIP files, or {', '.join(sorted(IMAGE_SUFFIXES))}")
    return pages


def file_scan(path: str | Path) -> Scan:
    """The file as one page. One that cannot be examined fails when it is read."""
    try:
        entry = remote.examine(str(path))
    except (InputError, OSError):
        entry = None
    return Scan(str(path), entry.size, entry.modified) if entry else Scan(str(path), UNSEEN, 0)


def pages_in(file: Scan) -> list[Scan]:
    """The pages of a file. One that cannot be opened counts as one page, which fails when it is read."""
    try:
        with naming_the_cause():
            if module := images.document_module(file):
                return [replace(file, frame=number + 1) for number in range(module.count_pages(file))] or [file]
            if file.suffix in ZIP_SUFFIXES and not file.member:
                inside = [page for name in zips.members(file) for page in pages_in(replace(file, member=name))]
                return sorted(inside, key=lambda scan: scan.order) or [file]
            frames = images.page_frames(file) if file.suffix in FRAMED_SUFFIXES else [1]
    except PassingError:
        return [replace(file, size=UNSEEN)]
    except InputError:
        return [file]
    return [file] if frames == [1] else [replace(file, frame=number) for number in frames]


def page_name(scan: Scan, taken: set[str]) -> str:
    """The scan's stem or, where another page has that, a longer name."""
    return free_name((scan.stem, scan.file.replace("/", "-").replace("\\", "-").replace("#", "-").lstrip(".-")), taken)


def _parent(path: str) -> str:
    return os.path.dirname(path)  # noqa: PTH120 - a Path would drop one slash of an address


def _folder_books(top: str, known: Known, visited: set[str]) -> Iterator[Book]:
    waiting = [(top, "")]
    exported = set[str]()
    while waiting:
        folder, within = waiting.pop()
        if remote.absolute(folder) in visited:
            continue
        visited.add(remote.absolute(folder))
        try:
            entries = remote.entries(folder)
        except InputError:
            if folder == top:
                raise
            # A folder that cannot be listed fails as a page would, and the others go on.
            yield Book(within.rstrip("/"), folder, [Scan(folder, UNSEEN, 0)])
            continue
        # What Wenyuan has written among the scans is no scan.
        exported.update(str(PurePath(folder, each.name)) for each in written_in(folder))
        pages = [each for each in entries if not each.is_folder and each.path.lower().endswith(_SUFFIXES)]
        pages = [each for each in pages if str(PurePath(each.path)) not in exported] if exported else pages
        yield from _file_books(folder, [Scan(each.path, each.size, each.modified) for each in pages], within, known)
        inner = {Path(each.path).name: each.path for each in entries if each.is_folder}
        names = sorted(inner.keys() - _SYSTEM_FOLDERS, key=natural_key, reverse=True)
        waiting += [(inner[name], f"{within}{name}/") for name in names]


def _file_books(folder: str, files: list[Scan], within: str, known: Known) -> Iterator[Book]:
    pictures = [file for file in files if not file.source.lower().endswith(_BOUND_SUFFIXES)]
    single = known(folder, pictures)
    loose = [file for file in pictures if file in single or not pages_in(file)[0].frame]
    if loose:
        yield Book(within.rstrip("/") or Path(folder).name or "pages", folder, loose)
    if len(loose) < len(files):
        for file in sorted(set(files) - set(loose), key=lambda each: natural_key(Path(each.source).stem)):
            yield Book(within + Path(file.source).stem, file.source, pages_in(file))
