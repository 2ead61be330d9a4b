"""Reading text files, and writing files so that a reader sees the old content or the new, never a part."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wenyuan.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp950"]
BAD_NAME = "its name is not valid UTF-8: rename it"
_PADDING = re.compile(b"(\0\0){2,}")


@contextmanager
def replacing(path: Path, flush: bool = True) -> Iterator[Path]:
    """Yield a hidden path to write. It takes the place of `path`, flushed to disk, if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}-{os.urandom(4).hex()}.partial")
    try:
        yield partial
        if flush:
            with partial.open("rb+") as stream:
                os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def clear_partials(folder: Path, older_than: float = 0, within: bool = True) -> None:
    """Remove what `replacing` left in a folder, and in those `within` it, when its process was killed."""
    for partial in (folder.rglob if within else folder.glob)(".*-????????.partial"):
        with suppress(OSError):
            if time.time() - partial.stat().st_mtime >= older_than:
                partial.unlink()


def has_text_name(path: str | Path) -> bool:
    """Whether a path can be stored as text. One unpacked from an old Windows ZIP may hold raw GBK bytes."""
    return re.search("[\ud800-\udfff]", str(path)) is None


def read_text(path: Path, encoding: str | None = None) -> str:
    try:
        return decode(path.read_bytes(), encoding)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def decode(content: bytes, encoding: str | None = None) -> str:
    """Bytes as text, without the NULs that pad some files."""
    content = _PADDING.sub(b"", content)
    encoding = encoding or guess_encoding(content)
    try:
        return content.decode(encoding).removeprefix("\ufeff").replace("\0", "")
    except (UnicodeError, LookupError) as error:
        raise InputError(f"it cannot be read as {encoding} ({error})") from None


def guess_encoding(content: bytes) -> str:
    """Whichever of the encodings used for Chinese fits best."""
    from charset_normalizer import from_bytes

    match = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False).best()
    if match is None:
        raise InputError("it is not valid UTF-8, UTF-16, GB18030 or Big5: name its encoding with --encoding")
    return match.encoding
