"""Writing into the user's folders. Only a file that Wenyuan wrote, and that nobody has changed since, is replaced.

Each such folder has a hidden list of what was written there, a JSON line for each file.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from wenyuan.io import remote
from wenyuan.io.files import delete, move
from wenyuan.records.errors import InputError

LIST = ".wenyuan-output"


class Written(NamedTuple):
    name: str  # within the folder
    sha256: str
    job: str  # of which it is a part, such as one book in one format


class OutputFolder:
    """A folder here, or any fsspec address. None of the `inputs` is ever overwritten, whoever wrote it."""

    def __init__(self, folder: str | Path, inputs: Iterable[str | Path] = ()) -> None:
        self.is_remote = remote.is_remote(folder)
        self.folder = str(folder).rstrip("/") if self.is_remote else str(folder)
        self._inputs = {_identity(str(each)) for each in inputs} - {None}
        if self.is_remote:
            remote.check_bucket(self.folder)
        self._written = defaultdict[str, list[Written]](list)
        for each in written_in(self.folder):
            self._written[each.name].append(each)

    def check(self, name: str, sha256: str | None = None) -> None:
        """Refuse a name whose file must be kept. It may always be replaced by the same content."""
        place = f"{self.folder}/{name}"
        entry = remote.examine(place)
        if entry is None:
            return
        if _identity(place) in self._inputs:
            raise InputError(f"{place} is one of the inputs, and would be overwritten: write somewhere else")
        own = {each.sha256 for each in self._written.get(name, ())}
        if entry.is_folder or (entry.size and remote.sha256(place) not in {*own, sha256}):
            cause = "has been changed since Wenyuan wrote it" if own else "exists, and Wenyuan did not write it"
            raise InputError(f"{place} {cause}: move it away, or write somewhere else")

    @contextmanager
    def staging(self, job: str = "") -> Iterator[Path]:
        """Yield an empty folder to fill. Its files then take their places: all of them or, if one may not, none.

        Any others that the same `job` left here before are removed.
        """
        if not self.is_remote:
            Path(self.folder).mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".wenyuan-", dir=None if self.is_remote else self.folder) as scratch:
            yield Path(scratch)
            files = sorted(path for path in Path(scratch).rglob("*") if path.is_file())
            new = [Written(path.relative_to(scratch).as_posix(), remote.sha256(str(path)), job) for path in files]
            for each in new:
                self.check(each.name, each.sha256)
            self._note(new)
            for path, each in zip(files, new, strict=True):
                self._put(path, each.name)
                self._written[each.name] = [each]
        names = {each.name for each in new}
        if job:
            self.remove(lambda each: each.job == job and each.name not in names)

    def remove(self, is_stale: Callable[[Written], bool]) -> None:
        """Remove such files, unless someone has changed them."""
        for name in [name for name, versions in self._written.items() if is_stale(versions[-1])]:
            with suppress(InputError):
                self.check(name)
                self._unlink(name)
                del self._written[name]

    def compact(self) -> None:
        """Leave out of the list what is no longer there."""
        self._write_list([each for versions in self._written.values() for each in versions])

    def _note(self, new: list[Written]) -> None:
        """Files are listed before they are written, so that a command which is stopped leaves none unlisted."""
        if self.is_remote:
            self._write_list([*(each for versions in self._written.values() for each in versions), *new])
        else:
            with (Path(self.folder) / LIST).open("ab") as listing:
                listing.write(_encoded(new))

    def _write_list(self, written: list[Written]) -> None:
        with TemporaryDirectory(prefix=".wenyuan-", dir=None if self.is_remote else self.folder) as scratch:
            (Path(scratch) / LIST).write_bytes(_encoded(written))
            self._put(Path(scratch) / LIST, LIST)

    def _put(self, file: Path, name: str) -> None:
        if self.is_remote:
            remote.upload(file, f"{self.folder}/{name}")
        else:
            (Path(self.folder) / name).parent.mkdir(parents=True, exist_ok=True)
            move(file, Path(self.folder) / name)

    def _unlink(self, name: str) -> None:
        if self.is_remote:
            remote.remove(f"{self.folder}/{name}")
            return
        delete(Path(self.folder) / name)
        with suppress(OSError):  # The first folder that is not empty ends it.
            for parent in Path(name).parents[:-1]:
                (self.folder / parent).rmdir()


@contextmanager
def output_file(path: Path, inputs: Iterable[str | Path] = ()) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` if the block succeeds."""
    folder = OutputFolder(path.parent, inputs)
    folder.check(path.name)
    with folder.staging() as scratch:
        yield scratch / path.name


def check_output(path: Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse a file that `output_file` would, before the work that leads up to it."""
    OutputFolder(path.parent, inputs).check(path.name)


def written_in(folder: str) -> list[Written]:
    if remote.examine(f"{folder}/{LIST}") is None:
        return []
    written = []
    with remote.open_file(f"{folder}/{LIST}") as listing:
        for line in listing.read().splitlines():
            with suppress(ValueError, TypeError):
                written.append(Written(*json.loads(line)))
    return [each for each in written if not (each.name.startswith("/") or ".." in each.name.split("/"))]


def _encoded(written: list[Written]) -> bytes:
    return "".join(f"{json.dumps(each)}\n" for each in written).encode()


def _identity(place: str) -> object:
    """Equal for two names of one file."""
    if remote.is_remote(place):
        return place
    try:
        status = Path(place).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
