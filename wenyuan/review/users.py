"""The people who may proofread an archive. Each has a secret token, of which only a hash is stored."""

import hashlib
import json
import secrets
from pathlib import Path
from typing import Any, NamedTuple

from wenyuan.io.files import replacing
from wenyuan.records.errors import ArchiveError, InputError

# Personal links name a port, so a team's server has a usual one.
TEAM_PORT = 8470
_LONGEST_NAME = 64


class User(NamedTuple):
    name: str
    is_lead: bool  # who alone may add and remove books


class Users:
    """The file is read for each question, so a removal takes effect at once."""

    def __init__(self, archive: Path) -> None:
        from filelock import FileLock  # Every command imports this module, and few need this.

        self._path = archive / "users.json"
        self._lock = FileLock(archive / ".users.lock")

    @property
    def are_kept(self) -> bool:
        """Removing the last user does not open the app to everyone. Deleting the file does."""
        return self._path.exists()

    def listed(self) -> list[User]:
        return [User(name, own["lead"]) for name, own in self._stored().items()]

    def add(self, name: str, is_lead: bool = False) -> str:
        """Returns the user's token. One that the user had before stops working."""
        if not (name == name.strip() and 0 < len(name) <= _LONGEST_NAME and name.replace("　", " ").isprintable()):
            raise InputError(f"a name has 1 to {_LONGEST_NAME} printable characters, and no space at either end")
        token = secrets.token_urlsafe(32)
        with self._lock:
            self._write(self._stored() | {name: {"hash": _hashed(token), "lead": is_lead}})
        return token

    def remove(self, name: str) -> None:
        with self._lock:
            stored = self._stored()
            if stored.pop(name, None) is None:
                raise InputError(f"there is no user named {name}: `wenyuan users list` names them")
            self._write(stored)

    def owner(self, token: str) -> User | None:
        hashed = _hashed(token)
        owners = (
            User(name, own["lead"])
            for name, own in self._stored().items()
            if secrets.compare_digest(own["hash"], hashed)
        )
        return next(owners, None)

    def _stored(self) -> dict[str, dict[str, Any]]:
        try:
            stored = dict(json.loads(self._path.read_bytes()))
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError):
            raise ArchiveError(f"{self._path} is damaged: delete it, and add the users again") from None
        # Format 2 kept the hash alone.
        return {name: {"hash": own, "lead": False} if isinstance(own, str) else own for name, own in stored.items()}

    def _write(self, stored: dict[str, dict[str, Any]]) -> None:
        with replacing(self._path) as partial:
            partial.write_text(json.dumps(stored, ensure_ascii=False, indent=2), "utf-8")


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
