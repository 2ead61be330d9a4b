"""Pages inside ZIP and CBZ files. Members are read into memory one at a time, and never unpacked to disk."""

import zipfile
from functools import lru_cache
from pathlib import Path, PurePosixPath

from wenyuan.errors import InputError
from wenyuan.files import guess_encoding
from wenyuan.scans.scan import IMAGE_SUFFIXES

MAX_MEMBER_BYTES = 2**30
MAX_UNPACKED_BYTES = 100 * 2**30
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


def members(source: str) -> list[str]:
    """The names of the images in a ZIP."""
    entries = _open(source, Path(source).stat().st_mtime_ns).infolist()
    if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
        raise InputError(f"the ZIP unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GB: split it")
    paths = {entry.filename: PurePosixPath(entry.filename) for entry in entries if not entry.is_dir()}
    return [
        name
        for name, path in paths.items()
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".") and "__MACOSX" not in path.parts
    ]


def read(source: str, member: str) -> bytes:
    archive = _open(source, Path(source).stat().st_mtime_ns)
    entry = archive.getinfo(member)
    if entry.flag_bits & _ENCRYPTED:
        raise InputError("the ZIP is encrypted: unpack it with its password first")
    if entry.file_size > MAX_MEMBER_BYTES:
        raise InputError(f"the image unpacks to more than the limit of {MAX_MEMBER_BYTES >> 30} GB")
    if entry.file_size == 0:
        raise InputError("the file is empty")
    return archive.read(entry)


@lru_cache(maxsize=1)
def _open(source: str, modified: int) -> zipfile.ZipFile:
    """Windows writes names in its own code page, and does not say which."""
    with zipfile.ZipFile(source) as archive:
        names = "\n".join(entry.filename for entry in archive.infolist() if not entry.flag_bits & _UTF8_NAME)
    try:
        encoding = guess_encoding(names.encode("cp437"))
    except InputError:
        encoding = "cp437"
    return zipfile.ZipFile(source, metadata_encoding=encoding if not names.isascii() else None)
