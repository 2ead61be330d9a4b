"""The people who may proofread an archive. Each has a secret token, of which only a hash is stored."""

import hashlib
import json
import secrets
from pathlib import Path

from wenyuan.io.files import replacing
from wenyuan.records.errors import ArchiveError, InputError

# Personal links name a port, so a team's server has a usual one.
TEAM_PORT = 8470
_LONGEST_NAME = 64


class Users:
    """The file is read for each question, so a removal takes effect at once."""

    def __init__(self, archive: Path) -> None:
        from filelock import FileLock  # Every command imports this module, and few need this.

        self._path = archive / "users.json"
        self._lock = FileLock(archive / ".users.lock")

    def names(self) -> list[str]:
        return list(self._hashes())

    def add(self, name: str) -> str:
        """Returns the user's token. One that the user had before stops working."""
        if not (name == name.strip() and 0 < len(name) <= _LONGEST_NAME and name.replace("　", " ").isprintable()):
            raise InputError(f"a name has 1 to {_LONGEST_NAME} printable characters, and no space at either end")
        token = secrets.token_urlsafe(32)
        with self._lock:
            self._write(self._hashes() | {name: _hashed(token)})
        return token

    def remove(self, name: str) -> None:
        with self._lock:
            hashes = self._hashes()
            if hashes.pop(name, None) is None:
                raise InputError(f"there is no user named {name}: `wenyuan users list` names them")
            self._write(hashes)

    def owner(self, token: str) -> str | None:
        hashed = _hashed(token)
        return next((name for name, own in self._hashes().items() if secrets.compare_digest(own, hashed)), None)

    def _hashes(self) -> dict[str, str]:
        try:
            return dict(json.loads(self._path.read_bytes()))
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError):
            raise ArchiveError(f"{self._path} is damaged: delete it, and add the users again") from None

    def _write(self, hashes: dict[str, str]) -> None:
        with replacing(self._path) as partial:
            partial.write_text(json.dumps(hashes, ensure_ascii=False, indent=2), "utf-8")


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
