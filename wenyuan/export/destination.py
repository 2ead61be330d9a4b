"""The folder in which a book's files are gathered, before they take their places together."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wenyuan.io.portable import portable_name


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
    """A file's path within an export. `stem` may have folders."""
    *folders, name = stem.split("/")
    return "/".join([*(portable_name(folder) for folder in folders), portable_name(name, suffix)])
