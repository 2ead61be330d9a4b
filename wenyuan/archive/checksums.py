"""The record that each stored file has beside it, under `checksums/`."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple, Self

FOLDER = "checksums"


class Checksum(NamedTuple):
    sha256: str
    size: int
    # The file's time, in nanoseconds. While it and the size hold, a quick check does not read the file.
    modified: int
    generation: int  # the commit that wrote it

    @classmethod
    def of(cls, path: Path, generation: int) -> Self:
        status = path.stat()
        with path.open("rb") as stream:
            return cls(
                hashlib.file_digest(stream, "sha256").hexdigest(), status.st_size, status.st_mtime_ns, generation
            )

    @classmethod
    def load(cls, archive: Path, name: str) -> Self | None:
        """None for a file that has no legible record, as in format 1."""
        try:
            return cls(**json.loads((archive / record_name(name)).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def encode(self) -> bytes:
        return json.dumps(self._asdict()).encode()

    def holds_for(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


def record_name(name: str) -> str:
    """Where the record of a file lies. Both are paths within the archive."""
    return f"{FOLDER}/{name}.json"
