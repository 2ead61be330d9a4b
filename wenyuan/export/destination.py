"""Where an export's files go: a folder here, or any fsspec address."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from wenyuan.io import remote
from wenyuan.io.files import clear_partials, replacing
from wenyuan.records.errors import InputError

_LONGEST_NAME = 255  # bytes, on most disks


class Destination:
    """None of the `sources` is ever overwritten."""

    def __init__(self, out: str | Path, sources: Iterable[str]) -> None:
        self.out = str(out).rstrip("/") if remote.is_remote(out) else str(out)
        self._sources = {_identity(source) for source in sources} - {None}
        if not remote.is_remote(out):
            clear_partials(Path(out), older_than=3600)

    def place(self, stem: str, suffix: str) -> str:
        """The address of a file. `stem` may have folders, and a name that is too long for a disk is shortened."""
        *folders, name = stem.split("/")
        place = "/".join([self.out, *(_fitting(folder, "") for folder in folders), _fitting(name, suffix)])
        if self._sources and _identity(place) in self._sources:
            raise InputError(f"{place} is one of the archive's own scans or texts: export to another folder")
        return place

    @contextmanager
    def writing(self, stem: str, suffix: str) -> Iterator[Path]:
        """Yield a path to write. The file appears whole, or not at all."""
        place = self.place(stem, suffix)
        if remote.is_remote(place):
            with TemporaryDirectory() as folder:
                yield Path(folder) / "file"
                remote.upload(Path(folder) / "file", place)
        else:
            with replacing(Path(place), flush=False) as partial:
                yield partial


def _identity(place: str) -> object:
    """Equal for two names of one file."""
    if remote.is_remote(place):
        return place
    try:
        status = Path(place).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _fitting(name: str, suffix: str) -> str:
    if len(f"{name}{suffix}".encode()) <= _LONGEST_NAME:
        return name + suffix
    # The digest keeps apart two names that differ only at their end.
    ending = f"-{hashlib.sha256(name.encode()).hexdigest()[:8]}{suffix}"
    return name.encode()[: _LONGEST_NAME - len(ending)].decode(errors="ignore") + ending
