"""Reading text files, and writing files so that a reader sees the old content or the new, never a part."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wenyuan.io.failures import once_closed
from wenyuan.records.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp950"]
# What declares one of these usually has characters that only its superset holds.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "gb18030": "gb18030", "big5": "cp950", "cp950": "cp950"}
_SAMPLE_BYTES = 1 << 22
_BAD_SHARE = 0.05
BAD_NAME = "its name is not valid UTF-8: rename it"
_NUMBER = re.compile(r"\s*-\d[\d,]*(\.\d+)?([eE][-+]?\d+|%)?\s*")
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
        move(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def move(source: Path, target: Path) -> None:
    """A file takes the place of any other, or a folder gets a new name."""
    once_closed(lambda: source.replace(target))


def delete(path: Path) -> None:
    """A file, or a folder with all that it holds. Either may be gone already."""
    once_closed(lambda: shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True))


def clear_partials(folder: Path, older_than: float = 0, within: bool = True) -> None:
    """Remove what `replacing` left in a folder, and in those `within` it, when its process was killed."""
    for partial in (folder.rglob if within else folder.glob)(".*-????????.partial"):
        with suppress(OSError):
            if time.time() - partial.stat().st_mtime >= older_than:
                partial.unlink()


def is_writable(folder: Path) -> bool:
    """Whether it is there or can be made, and takes a file. Only trying tells, on Windows and on network disks."""
    probe = folder / f".{os.getpid()}-{os.urandom(4).hex()}.partial"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError:
        return False
    return True


def has_text_name(path: str | Path) -> bool:
    """Whether a path can be stored as text. One unpacked from an old Windows ZIP may hold raw GBK bytes."""
    return re.search("[\ud800-\udfff]", str(path)) is None


def read_text(path: Path, encoding: str | None = None) -> str:
    try:
        return decode(path.read_bytes(), encoding)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def decode(content: bytes, encoding: str | None = None, tolerant: bool = False) -> str:
    """Bytes as text, without the NULs that pad some files. If `tolerant`, a few bad bytes become U+FFFD."""
    content = _PADDING.sub(b"", content)
    encoding = encoding or guess_encoding(content)
    try:
        errors = "replace" if tolerant and _nearly_fits(content[:_SAMPLE_BYTES], encoding) else "strict"
        return content.decode(encoding, errors).removeprefix("\ufeff").replace("\0", "")
    except (UnicodeError, LookupError) as error:
        raise InputError(f"it cannot be read as {encoding} ({error})") from None


def guess_encoding(content: bytes, declared: str | None = None) -> str:
    """Whichever of the encodings used for Chinese fits best, though a few bytes be bad."""
    from charset_normalizer import from_bytes

    sample = content[:_SAMPLE_BYTES]
    widened = _SUPERSETS.get((declared or "").lower())
    fitting = next(
        (each for each in ("utf_8", widened, "gb18030", "cp950") if each and _nearly_fits(sample, each)), None
    )
    if fitting and fitting == widened:
        return fitting
    sound = sample.decode(fitting, "ignore").encode(fitting) if fitting and b"\0" not in sample[:100] else sample
    match = from_bytes(sound, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False).best()
    if not (match or declared):
        raise InputError("it is not valid UTF-8, UTF-16, GB18030 or Big5: name its encoding with --encoding")
    return match.encoding if match else str(declared)


def _nearly_fits(content: bytes, encoding: str) -> bool:
    text = content.decode(encoding, "replace")
    return text.count("\ufffd") <= _BAD_SHARE * (len(text) - len(text.encode("ascii", "ignore")))


def as_cell(value: object) -> object:
    """Keep a spreadsheet from running a text as a formula. A number is none."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula and not _NUMBER.fullmatch(str(value)) else value
