"""All-or-nothing changes, each of which takes half of the archive from one generation to the next.

A change is written to a staging folder in the archive's own shape. Renaming that folder commits it. Its files are
then moved into place, and whoever next opens the archive does so if the writer could not.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock

from wenyuan.archive import checksums
from wenyuan.archive.checksums import Checksum, record_name
from wenyuan.io.files import clear_partials, delete, move, replacing

MANIFEST = "archive.json"
# What a commit does beside adding files.
_JOURNAL = "commit.json"


class Writer:
    """Whoever has one holds the lock of its half."""

    def __init__(self, archive: Path, half: str) -> None:
        self.archive = archive
        self.half = half
        self.work = archive / "work" / half
        self._staging = self.work / "staging"

    @property
    def generation(self) -> int:
        return _manifest(self.archive).get("generations", {}).get(self.half, 0)

    def stage(self, files: Mapping[str, bytes]) -> None:
        """Add files, by their paths within the archive, to the next commit."""
        generation = self.generation + 1
        for name, content in files.items():
            _write(self._staging / name, content)
            _write(self._staging / record_name(name), Checksum.of(self._staging / name, generation).encode())

    def commit(self, remove: Iterable[str] = (), manifest: Mapping[str, Any] | None = None) -> None:
        """At one stroke add what was staged, remove these files or folders, and change the manifest."""
        journal = {"generation": self.generation + 1, "remove": list(remove), "manifest": manifest or {}}
        _write(self._staging / _JOURNAL, json.dumps(journal).encode())
        move(self._staging, committed(self.archive, self.half))
        complete(self.archive, self.half)

    def record(self, name: str) -> None:
        """Take the checksum of a file that is known to be sound: one of format 1, or one that copying has touched."""
        earlier = Checksum.load(self.archive, name)
        checksum = Checksum.of(self.archive / name, earlier.generation if earlier else 0)
        _write(self.archive / record_name(name), checksum.encode())

    def recover(self, folders: Iterable[str]) -> None:
        """Complete a commit that was interrupted, and discard whatever in these folders was never committed."""
        complete(self.archive, self.half)
        delete(self._staging)
        for folder in (self.work, *(self.archive / name for name in folders)):
            clear_partials(folder)
        clear_partials(self.archive, older_than=3600, within=False)


def committed(archive: Path, half: str) -> Path:
    """The folder of a commit that has not been carried out, if there is one."""
    return archive / "work" / half / "committed"


def complete(archive: Path, half: str) -> None:
    """Carry out a commit. Any step may be repeated."""
    folder = committed(archive, half)
    journal = folder / _JOURNAL
    for source in sorted(path for path in folder.rglob("*") if path.is_file() and path != journal):
        target = archive / source.relative_to(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        move(source, target)
    if journal.exists():
        changes = json.loads(journal.read_bytes())
        for name in changes["remove"]:
            for path in (archive / name, archive / record_name(name), archive / checksums.FOLDER / name):
                delete(path)
        with FileLock(archive / ".manifest.lock"):
            manifest = _manifest(archive) | changes["manifest"]
            manifest["generations"] = manifest.get("generations", {}) | {half: changes["generation"]}
            _write(archive / MANIFEST, json.dumps(manifest, indent=2, ensure_ascii=False).encode())
    delete(folder)


def _manifest(archive: Path) -> dict[str, Any]:
    return json.loads((archive / MANIFEST).read_bytes())


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)
