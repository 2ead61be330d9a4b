"""The folder in which a book's files are gathered, before they take their places together."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_LONGEST_NAME = 255  # bytes, on most disks


class Destination:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def writing(self, stem: str, suffix: str) -> Iterator[Path]:
        """Yield a path to write."""
        path = self._folder / name_of(stem, suffix)
        path.parent.mkdir(parents=True, exist_ok=True)
        yield path


def name_of(stem: str, suffix: str) -> str:
    """A file's path within an export. `stem` may have folders, and a name that is too long for a disk is shortened."""
    *folders, name = stem.split("/")
    return "/".join([*(_fitting(folder, "") for folder in folders), _fitting(name, suffix)])


def _fitting(name: str, suffix: str) -> str:
    if len(f"{name}{suffix}".encode()) <= _LONGEST_NAME:
        return name + suffix
    # The digest keeps apart two names that differ only at their end.
    ending = f"-{hashlib.sha256(name.encode()).hexdigest()[:8]}{suffix}"
    return name.encode()[: _LONGEST_NAME - len(ending)].decode(errors="ignore") + ending
