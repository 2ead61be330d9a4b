"""A second reader: another maker's recognizer of lines, whose errors are unlike our own. It is never shipped.

Its folder is laid out as PaddleOCR publishes a recognizer: `inference.onnx`, and `inference.yml` with its characters.
"""

import hashlib
import os
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from wenyuan.io import web
from wenyuan.records.errors import InputError, ModelError
from wenyuan.runtime.networks import session

PPOCR = "ppocr"
NONE = "none"
_GRAPH, _SETTINGS = FILES = "inference.onnx", "inference.yml"
_HUB = "https://huggingface.co"
_REPOSITORY = "PaddlePaddle/PP-OCRv6_small_rec_onnx"
_REVISION = "b8f84f0b80c529de40b4fbb3544b84fa7233a513"
_MOST_BYTES = 200 << 20
# A strip is this many pixels high, and each frame of the answer is this many long.
HEIGHT = 48
FRAME = 8


class SecondReader:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def points(self) -> np.ndarray:
        """The code point of each class. It is 0 for the blank, which is the first, and for any longer name."""
        import yaml

        try:
            settings = yaml.load((self.folder / _SETTINGS).read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
            listed = settings["PostProcess"]["character_dict"]
        except (yaml.YAMLError, LookupError, TypeError):
            raise ModelError(f"{self.folder / _SETTINGS} has no list PostProcess.character_dict") from None
        return np.array([ord(each) if len(each) == 1 else 0 for each in ("", *listed, " ")], np.int32)

    def frames(self, darkness: np.ndarray) -> np.ndarray:
        """The probabilities [W / FRAME, classes] along a strip [HEIGHT, W], or [HEIGHT, W, 3] in colour."""
        planes = np.atleast_3d(darkness).transpose(2, 0, 1)
        # It takes blue first, and paper as 1.
        shades = 1 - np.broadcast_to(planes[::-1], (1, 3, *darkness.shape[:2])) / np.float32(127.5)
        return self._session.run(None, {self._session.get_inputs()[0].name: shades})[0][0]

    def check(self) -> None:
        """Refuse files that are no such recognizer."""
        try:
            shape = self.frames(np.zeros((HEIGHT, 8 * FRAME), np.uint8)).shape
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise ModelError(f"{self.folder / _GRAPH} is damaged, or is no recognizer of lines") from error
        if shape != (8, len(self.points)):
            raise ModelError(f"{self.folder / _GRAPH} does not match the characters in {_SETTINGS}")

    @cached_property
    def _session(self) -> Any:
        return session((self.folder / _GRAPH).read_bytes())


def second_reader_folder(name: str | Path) -> Path:
    """That of `ppocr`, which is fetched the first time; or the one that is named."""
    folder = _fetched() if name == PPOCR else Path(name)
    if not all((folder / file).is_file() for file in FILES):
        raise ModelError(f"no second reader is at {name}: give {PPOCR}, or a folder with {' and '.join(FILES)}")
    return folder.resolve()


def second_reader_id(folder: Path) -> str:
    """Names one by its content."""
    return hashlib.sha256(b"".join((folder / file).read_bytes() for file in FILES)).hexdigest()[:16]


def load_second_reader(name: str | Path | None) -> SecondReader | None:
    if name is None or name == NONE:
        return None
    folder = second_reader_folder(name)
    return _load(folder, (folder / _GRAPH).stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _load(folder: Path, modified: int) -> SecondReader:
    reader = SecondReader(folder)
    reader.check()
    return reader


def _fetched() -> Path:
    """`HF_ENDPOINT` names a mirror of the hub, as it does for the hub's own clients."""
    from tempfile import TemporaryDirectory

    from filelock import FileLock

    folder = user_cache_path("wenyuan", ensure_exists=True) / f"{PPOCR}-{_REVISION[:12]}"
    address = f"{os.environ.get('HF_ENDPOINT', _HUB).rstrip('/')}/{_REPOSITORY}/resolve/{_REVISION}"
    with FileLock(folder.with_suffix(".lock")):
        if folder.exists():
            return folder
        with TemporaryDirectory(dir=folder.parent) as scratch:
            arriving = Path(scratch) / PPOCR
            arriving.mkdir()
            try:
                for file in FILES:
                    fetched = web.fetch(f"{address}/{file}", _MOST_BYTES, counted_as=f"kB of {file}")
                    (arriving / file).write_bytes(fetched.content or b"")
                SecondReader(arriving).check()
            except (InputError, ModelError) as error:
                remedy = f"set HF_ENDPOINT to a mirror, or put {' and '.join(FILES)} in a folder and name that"
                raise ModelError(f"the second reader could not be fetched from {address} ({error}): {remedy}") from None
            arriving.rename(folder)
    return folder
