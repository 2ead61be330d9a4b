"""Reading models: a recognizer with its language model, shipped or in a file."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from wenyuan.errors import ModelError
from wenyuan.glyphs.neural import NeuralRecognizer
from wenyuan.glyphs.recognizer import Recognizer
from wenyuan.glyphs.statistical import StatisticalRecognizer
from wenyuan.language.ngrams import UNKNOWN, LanguageModel, cost
from wenyuan.language.script import is_han
from wenyuan.language.variants import fold
from wenyuan.modelfile import read_arrays, write_arrays

# A shipped model's recognizer and language model lie in separate files, so that two models can share one.
SHIPPED = {
    "classical": ("classical-network", "classical-language"),
    "classical-mqdf": ("classical-mqdf", "classical-language"),
    "modern": ("modern-network", "modern-language"),
}
_MARK_COST = 8.0
_RECOGNIZERS: dict[str, type[Recognizer]] = {"network": NeuralRecognizer, "mqdf": StatisticalRecognizer}


@dataclass
class Model:
    recognizer: Recognizer
    language: LanguageModel | None = None

    @cached_property
    def encoding(self) -> tuple[np.ndarray, np.ndarray]:
        """For each of the recognizer's classes, its token in the language model and the cost of its form."""
        assert self.language is not None
        tokens, costs = self.language.encode(self.recognizer.characters)
        # Classical texts come unpunctuated, which says nothing against a comma on the page.
        marks = (tokens == UNKNOWN) & [not is_han(character) for character in self.recognizer.characters]
        return tokens, np.where(marks, _MARK_COST - cost(self.language.tables, UNKNOWN, UNKNOWN, UNKNOWN), costs)

    @cached_property
    def is_variant(self) -> np.ndarray:
        """Which classes are other forms of a standard character."""
        return np.array([fold(character) != character for character in self.recognizer.characters])

    @cached_property
    def marks(self) -> np.ndarray | None:
        """Which classes are punctuation, digits or letters; None if the model's language is written without them."""
        if self.language is None or self.language.encode("，")[0][0] == UNKNOWN:
            return None
        return np.array([not is_han(character) for character in self.recognizer.characters])

    def save(self, path: Path) -> None:
        save_parts(path, self.recognizer, self.language)


def save_parts(path: Path, recognizer: Recognizer | None = None, language: LanguageModel | None = None) -> None:
    manifest: dict[str, Any] = {"language": language is not None}
    arrays = {f"language.{name}": array for name, array in language.arrays().items()} if language else {}
    if recognizer is not None:
        manifest["recognizer"] = {
            "kind": next(kind for kind, cls in _RECOGNIZERS.items() if isinstance(recognizer, cls)),
            "characters": recognizer.characters,
            "features": recognizer.features,
            "normalization": recognizer.normalization,
        }
        own = {"log_priors": recognizer.log_priors, "extents": recognizer.extents, **recognizer.parameters()}
        arrays |= {f"recognizer.{name}": array for name, array in own.items()}
    write_arrays(path, "reading", manifest, arrays)


def model_files(model: str | Path) -> list[Path]:
    """The files of a shipped model, of an archive's copy of a model, or the one at a path."""
    if model in SHIPPED:
        folder = Path(str(resources.files("wenyuan.data"))) / "models"
        return [folder / f"{part}.npz" for part in SHIPPED[str(model)]]
    if parts := sorted(Path(model).glob("part-*.npz")):
        return parts
    if not Path(model).is_file():
        raise ModelError(f"no model is at {model}: give a model file, or one of {', '.join(SHIPPED)}")
    return [Path(model)]


def model_id(model: str | Path) -> str:
    """Names a model by its content."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in model_files(model))).hexdigest()[:16]


def load_model(model: str | Path = "classical") -> Model:
    """Load a shipped model by name, or a model file. The last two are kept in memory."""
    return _load(tuple((path.resolve(), path.stat().st_mtime_ns) for path in model_files(model)))


@lru_cache(maxsize=2)
def _load(files: tuple[tuple[Path, int], ...]) -> Model:
    recognizer, language = None, None
    for path, _ in files:
        manifest, arrays = read_arrays(path, "reading")
        if manifest["language"]:
            language = LanguageModel.from_arrays(_section("language.", arrays))
        if fields := manifest.get("recognizer"):
            own, cls = _section("recognizer.", arrays), _RECOGNIZERS[fields.pop("kind")]
            recognizer = cls.restore(own, log_priors=own["log_priors"], extents=own["extents"], **fields)
    if recognizer is None:
        raise ModelError(f"{files[0][0]} holds a language model but no recognizer")
    return Model(recognizer, language)


def _section(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
