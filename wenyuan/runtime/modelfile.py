"""The container of every model: a NumPy `.npz` archive of plain arrays with a JSON manifest. It holds no pickle."""

import json
import struct
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np

from wenyuan.io.files import replacing
from wenyuan.records.errors import InputError, ModelError

Purpose = Literal["reading", "detecting", "lines", "punctuating", "texts"]
FORMAT_VERSIONS = {"reading": 1, "detecting": 1, "lines": 1, "punctuating": 1, "texts": 3}
_PURPOSES = {
    "reading": "reads glyphs and pages",
    "detecting": "finds glyphs",
    "lines": "reads the signs of a line",
    "punctuating": "punctuates",
    "texts": "classifies texts",
}
# A member of a ZIP begins with a header that ends in the lengths of its name and its extra fields.
_LOCAL_HEADER = struct.Struct("<26xHH")
_EXTRA_HEADER = struct.Struct("<HH")
_PADDING_ID = 0xD935
_ALIGNMENT = 64
# An array of fewer bytes is read as quickly as it is mapped.
_LEAST_MAPPED = 1 << 16
# Arrays whose names end so are turned into others when they are loaded, and gain nothing by being mapped.
_UNPACKED = "_starts"


def write_arrays(
    path: Path, purpose: Purpose, manifest: Mapping[str, Any], arrays: Mapping[str, np.ndarray], mappable: bool = False
) -> None:
    """A `mappable` file is about twice as large. It loads at once, and all processes share its memory."""
    check_model_output(path)
    header = json.dumps(
        {"format_version": FORMAT_VERSIONS[purpose], "purpose": purpose, **manifest}, ensure_ascii=False
    )
    contents = {"manifest": np.frombuffer(header.encode("utf-8", "surrogatepass"), np.uint8), **arrays}
    with replacing(path) as partial, partial.open("wb") as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, array in contents.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            member.compress_type = (
                zipfile.ZIP_STORED if mappable and not name.endswith(_UNPACKED) else zipfile.ZIP_DEFLATED
            )
            member.extra = _padding(stream.tell() + _LOCAL_HEADER.size + len(member.filename))
            with archive.open(member, "w") as content:
                np.lib.format.write_array(content, np.asarray(array, order="C"), allow_pickle=False)


def check_model_output(path: Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse to write a model over one of the `inputs`, or over a file that is no model."""
    if not path.exists() or path.stat().st_size == 0:
        return
    if any(Path(each).exists() and path.samefile(each) for each in inputs):
        raise InputError(f"{path} is one of the inputs, and would be overwritten: write somewhere else")
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        if "manifest.npy" in archive.namelist():
            return
    raise InputError(f"{path} exists, and is no Wenyuan model: move it away, or write somewhere else")


def read_arrays(path: Path, purpose: Purpose) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(_array(archive, archive.getinfo("manifest.npy")).tobytes())
            if manifest["format_version"] > FORMAT_VERSIONS.get(manifest["purpose"], 0):
                raise ModelError(f"{path} has model format {manifest['format_version']}: upgrade Wenyuan to read it")
            if manifest["purpose"] != purpose:
                raise ModelError(f"{path} {_PURPOSES[manifest['purpose']]}; this needs one that {_PURPOSES[purpose]}")
            members = [member for member in archive.infolist() if member.filename != "manifest.npy"]
            return manifest, {member.filename.removesuffix(".npy"): _array(archive, member) for member in members}
    except FileNotFoundError:
        raise ModelError(f"no model is at {path}") from None
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile, zlib.error, struct.error) as error:
        raise ModelError(f"{path} is not a Wenyuan model, or is damaged") from error


def _padding(offset: int) -> bytes:
    """An extra field for a member's header, which would otherwise end at this offset, that aligns its array."""
    length = -(offset + _EXTRA_HEADER.size) % _ALIGNMENT
    return _EXTRA_HEADER.pack(_PADDING_ID, length) + bytes(length)


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as content:
        if member.compress_type != zipfile.ZIP_STORED or member.file_size < _LEAST_MAPPED:
            return np.lib.format.read_array(content, allow_pickle=False)
        np.lib.format.read_magic(content)
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(content)
        header_length = content.tell()
        # Reading to the end checks the member's checksum, without drawing the map into this process's memory.
        while content.read(1 << 18):
            pass
    # Compiled code takes a read-only array for another type, so this is mapped as a copy on write.
    file = np.asarray(np.memmap(str(archive.filename), np.uint8, "c"))
    start = member.header_offset + _LOCAL_HEADER.size + sum(_LOCAL_HEADER.unpack_from(file.data, member.header_offset))
    stored = file[start : start + member.file_size]
    return np.require(stored[header_length:].view(dtype).reshape(shape, order="F" if is_fortran else "C"), None, "A")
