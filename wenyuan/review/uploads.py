"""Scans that arrive through the browser. Each batch has a folder within the archive, and a name is only a name."""

import os
import shutil
from collections.abc import AsyncIterator
from pathlib import Path, PurePosixPath

from wenyuan.io.files import replacing
from wenyuan.io.portable import portable_name
from wenyuan.records.errors import InputError
from wenyuan.records.scan import BOUND_SUFFIXES, FRAMED_SUFFIXES, SUFFIXES

LARGEST_FILE = 4 << 30
# So much of the disk is left free, for what is read from them.
_RESERVE = 1 << 30
_DEEPEST = 8
_ACCEPTED = SUFFIXES | {".toml"}


def batch_folder(archive: Path, batch: str) -> Path:
    return archive / "uploads" / batch


def sources_in(folder: Path) -> list[Path]:
    return sorted(each for each in folder.glob("[!.]*") if each.is_dir() or each.suffix.lower() in SUFFIXES)


def place_of(folder: Path, given: str, title: str) -> Path:
    """Where a file goes. Single images that come in no folder are gathered in one named `title`."""
    *folders, name = [part for part in given.split("/") if part.strip(". ")] or [""]
    suffix = PurePosixPath(name).suffix
    if suffix.lower() not in _ACCEPTED:
        raise InputError(f"{name} is no scan: give PDF, DjVu or ZIP files, or images")
    if len(folders) > _DEEPEST:
        raise InputError(f"{name} lies in more than {_DEEPEST} folders")
    if not folders and suffix.lower() not in BOUND_SUFFIXES | FRAMED_SUFFIXES | {".toml"}:
        folders = [title]
    # A name that begins with a dot would be hidden from the run.
    path = folder.joinpath(*(portable_name(each.lstrip(".")) for each in folders))
    return path / portable_name(name.removesuffix(suffix).lstrip(".") or "_", suffix)


async def receive(path: Path, size: int, chunks: AsyncIterator[bytes]) -> None:
    """The file appears whole, or not at all."""
    if size > LARGEST_FILE:
        raise InputError(f"{path.name} is past the limit of {LARGEST_FILE >> 30} GB for one file")
    if path.exists():
        raise InputError(f"two files are named {path.name}: rename one")
    with replacing(path) as partial, partial.open("wb") as stream:
        if size + _RESERVE > shutil.disk_usage(path.parent).free:
            raise InputError(f"the archive's disk has no room for {path.name}")
        async for chunk in chunks:
            stream.write(chunk)
            if stream.tell() > size:
                break
        if stream.tell() != size:
            raise InputError(f"{path.name} did not arrive whole: send it again")


def new_batch() -> str:
    return os.urandom(6).hex()
