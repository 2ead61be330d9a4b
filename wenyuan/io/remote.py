"""Files at any address that fsspec knows, such as `s3://bucket/key`, beside those on this machine."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from wenyuan.io.credentials import concealed, revealed
from wenyuan.io.failures import GuardedStream
from wenyuan.records.errors import InputError, PassingError

# The web's addresses name manifests and feeds, which are fetched more politely.
_ADDRESS = re.compile(r"(?!https?://)[a-z][a-z0-9+.-]+://", re.IGNORECASE)


class Entry(NamedTuple):
    path: str
    is_folder: bool
    size: int  # -1 if it cannot be examined
    modified: int  # nanoseconds


def is_remote(source: str | Path) -> bool:
    return _ADDRESS.match(str(source)) is not None


def absolute(source: str | Path) -> str:
    """The one name of a file or folder. It holds no password, and so may be stored."""
    return concealed(str(source).rstrip("/")) if is_remote(source) else os.path.realpath(source)


def examine(source: str) -> Entry | None:
    """None if nothing is there."""
    if not is_remote(source):
        return _local_entry(source, Path(source).is_dir()) if os.path.exists(source) else None  # noqa: PTH110
    with _reaching(source) as (files, path):
        return _remote_entry(source, files.info(path)) if files.exists(path) else None


def entries(folder: str) -> list[Entry]:
    """What a folder holds, but for hidden names."""
    if is_remote(folder):
        with _reaching(folder) as (files, path):
            inside = [each for each in files.ls(path, detail=True) if each["name"].strip("/") != path.strip("/")]
            names = [each["name"].rstrip("/").rpartition("/")[2] for each in inside]
            listed = zip(names, inside, strict=True)
            return [_remote_entry(f"{folder}/{name}", info) for name, info in listed if not name.startswith(".")]
    try:
        with os.scandir(folder) as listing:
            return [_local_entry(each.path, _is_folder(each)) for each in listing if not each.name.startswith(".")]
    except OSError as error:
        raise InputError(f"{folder} cannot be listed: {error.strerror}") from error


def open_file(source: str) -> IO[bytes]:
    if not is_remote(source):
        return Path(source).open("rb")
    with _reaching(source) as (files, path):
        return cast(IO[bytes], GuardedStream(files.open(path, "rb")))


def sha256(source: str) -> str:
    digest = hashlib.sha256()
    with open_file(source) as stream:
        while block := stream.read(1 << 22):
            digest.update(block)
    return digest.hexdigest()


def upload(file: Path, address: str) -> None:
    with _reaching(address) as (files, path):
        files.makedirs(path.rpartition("/")[0], exist_ok=True)
        files.put_file(str(file), path)


def remove(address: str) -> None:
    with _reaching(address) as (files, path):
        files.rm_file(path)


def check_bucket(address: str) -> None:
    """Refuse an address in a bucket that does not exist, which writing there would create."""
    with _reaching(address) as (files, path):
        bucket = path.partition("/")[0]
        is_missing = bool(bucket) and not files.exists(bucket)
    if is_missing:
        raise InputError(f"there is no bucket named {bucket}: check {address}, or create the bucket first")


@contextmanager
def _reaching(address: str) -> Iterator[tuple[Any, str]]:
    """The address's file system, and its path there. Each kind of store has errors of its own."""
    import fsspec

    try:
        files, path = fsspec.url_to_fs(revealed(address), use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise InputError(f"{address} cannot be opened: {error}") from None
    try:
        yield files, path
    except Exception as error:
        raise PassingError(f"{address} cannot be reached: {type(error).__name__}: {error}") from error


def _is_folder(entry: os.DirEntry) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads in a circle
        return False


def _local_entry(path: str, is_folder: bool) -> Entry:
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path for each of a million files doubles the time
    except OSError:
        return Entry(path, is_folder, -1, 0)
    return Entry(path, is_folder, status.st_size, status.st_mtime_ns)


def _remote_entry(address: str, info: dict[str, Any]) -> Entry:
    modified = next(filter(None, map(info.get, ("LastModified", "mtime", "last_modified", "created"))), 0)
    seconds = modified.timestamp() if hasattr(modified, "timestamp") else modified
    # A listing and a single look at one object agree only to the second.
    return Entry(address, info["type"] == "directory", info.get("size") or 0, int(seconds) * 10**9)
