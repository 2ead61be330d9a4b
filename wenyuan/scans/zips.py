"""Files inside ZIP and CBZ files. Members are read into memory one at a time, and never unpacked to disk."""

import io
import zipfile
from functools import lru_cache
from pathlib import PurePosixPath
from typing import IO, Any

from wenyuan.io import remote
from wenyuan.io.failures import GuardedStream
from wenyuan.io.files import guess_encoding
from wenyuan.records.errors import InputError, PassingError
from wenyuan.records.scan import REPLACED, SUFFIXES, UNSEEN, Scan

MAX_MEMBER_BYTES = 2**30
MAX_UNPACKED_BYTES = 100 * 2**30
_ENCRYPTED = 0x1
_UTF8_NAME = 0x800


def members(file: Scan) -> list[str]:
    """The names of the members that hold pages."""
    entries = _open(file.source, file.size, file.modified)[1]
    if sum(entry.file_size for entry in entries.values()) > MAX_UNPACKED_BYTES:
        raise InputError(f"the ZIP unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GB: split it")
    paths = {name: PurePosixPath(name) for name, entry in entries.items() if not entry.is_dir()}
    return [
        name
        for name, path in paths.items()
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and "__MACOSX" not in path.parts
    ]


def read(scan: Scan) -> bytes:
    return _read(scan.source, scan.size, scan.modified, scan.member)


@lru_cache(maxsize=1)  # A member may hold many pages.
def _read(source: str, size: int, modified: int, member: str) -> bytes:
    archive, entries = _open(source, size, modified)
    entry = entries[member]
    if entry.flag_bits & _ENCRYPTED:
        raise InputError("the ZIP is encrypted: unpack it with its password first")
    if entry.file_size > MAX_MEMBER_BYTES:
        raise InputError(f"the file unpacks to more than the limit of {MAX_MEMBER_BYTES >> 30} GB")
    if entry.file_size == 0:
        raise InputError("the file is empty")
    return archive.read(entry)


@lru_cache(maxsize=1)
def _open(source: str, size: int, modified: int) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
    """The ZIP and its members. Of those that share a name, the second is `NAME (2)`, and so on."""
    # zipfile would take a failed read for a damaged file.
    file: Any = remote.open_file(source) if remote.is_remote(source) else GuardedStream(remote.open_file(source))
    archive = zipfile.ZipFile(file, metadata_encoding=_name_encoding(file))
    entries = dict[str, zipfile.ZipInfo]()
    for entry in archive.infolist():
        name = entry.filename
        suffix = PurePosixPath(entry.filename).suffix
        number = 1
        while name in entries:
            number += 1
            name = f"{entry.filename.removesuffix(suffix)} ({number}){suffix}"
        entries[name] = entry
    return archive, entries


def _name_encoding(file: Any) -> str | None:
    """Windows writes names in its own code page, and does not say which."""
    with zipfile.ZipFile(file) as archive:
        names = "\n".join(entry.filename for entry in archive.infolist() if not entry.flag_bits & _UTF8_NAME)
    try:
        return None if names.isascii() else guess_encoding(names.encode("cp437"))
    except InputError:
        return None


def open_scan(scan: Scan) -> IO[bytes]:
    """The file that holds a page, whether or not that lies in a ZIP."""
    if scan.size == REPLACED:
        raise InputError("another image has taken its place")
    if scan.size == UNSEEN:
        remote.open_file(scan.source).close()
        raise PassingError("it could not be opened when its pages were listed")
    return io.BytesIO(read(scan)) if scan.member else remote.open_file(scan.source)
