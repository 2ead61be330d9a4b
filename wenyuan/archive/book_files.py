"""What an archive keeps of each book beside its pages, as small JSON files under `books/`."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal, get_args

from wenyuan.io.files import replacing
from wenyuan.records.errors import ArchiveError

# The catalogue record and labels that came with the scans; the labels of an e-text; the differences from one; the
# fields of the record that were changed in the app.
Kind = Literal["record", "leaves", "collation", "description"]
BOOK_FILES: tuple[Kind, ...] = get_args(Kind)


def book_file(archive: Path, book: str, kind: Kind) -> Path:
    return archive / "books" / hashlib.sha256(book.encode()).hexdigest()[:16] / f"{kind}.json"


def read_book_file(archive: Path, book: str, kind: Kind) -> dict[str, Any]:
    """Empty if the book has none."""
    path = book_file(archive, book, kind)
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        raise ArchiveError(f"{path} is damaged: delete it, and run the command that wrote it again") from None


def write_book_file(archive: Path, book: str, kind: Kind, content: dict[str, Any]) -> None:
    with replacing(book_file(archive, book, kind)) as partial:
        partial.write_bytes(encode_book_file(book, content))


def encode_book_file(book: str, content: dict[str, Any]) -> bytes:
    return json.dumps(content | {"book": book}, ensure_ascii=False).encode()
