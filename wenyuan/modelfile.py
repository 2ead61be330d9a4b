"""The container of every model: a NumPy `.npz` archive of plain arrays with a JSON manifest. It holds no pickle."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from wenyuan.errors import ModelError
from wenyuan.files import replacing

Purpose = Literal["reading", "detecting", "punctuating", "texts"]
FORMAT_VERSIONS = {"reading": 1, "detecting": 1, "punctuating": 1, "texts": 2}
_PURPOSES = {
    "reading": "reads glyphs and pages",
    "detecting": "finds glyphs",
    "punctuating": "punctuates",
    "texts": "classifies texts",
}


def write_arrays(path: Path, purpose: Purpose, manifest: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    header = json.dumps({"format_version": FORMAT_VERSIONS[purpose], "purpose": purpose, **manifest}).encode()
    contents: dict[str, Any] = {"manifest": np.frombuffer(header, np.uint8), **arrays}
    with replacing(path) as partial, partial.open("wb") as stream:
        np.savez_compressed(stream, allow_pickle=False, **contents)


def read_arrays(path: Path, purpose: Purpose) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    try:
        with np.load(path, allow_pickle=False) as stored:
            manifest = json.loads(stored["manifest"].tobytes())
            if manifest["format_version"] > FORMAT_VERSIONS.get(manifest["purpose"], 0):
                raise ModelError(f"{path} has model format {manifest['format_version']}: upgrade Wenyuan to read it")
            if manifest["purpose"] != purpose:
                raise ModelError(f"{path} {_PURPOSES[manifest['purpose']]}; this needs one that {_PURPOSES[purpose]}")
            return manifest, {name: stored[name] for name in stored.files if name != "manifest"}
    except FileNotFoundError:
        raise ModelError(f"no model is at {path}") from None
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise ModelError(f"{path} is not a Wenyuan model, or is damaged") from error
