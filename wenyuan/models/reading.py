"""Reading models: a recognizer with its language model, shipped or in a file."""

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wenyuan.glyphs.neural import NeuralRecognizer
from wenyuan.glyphs.recognizer import Recognizer
from wenyuan.glyphs.statistical import StatisticalRecognizer
from wenyuan.language.context import ContextModel
from wenyuan.language.ngrams import UNKNOWN, LanguageModel, code_points, cost
from wenyuan.language.variants import fold
from wenyuan.models.second_reader import SecondReader, load_second_reader
from wenyuan.records.errors import ModelError
from wenyuan.records.han import HAN
from wenyuan.runtime.modelfile import read_arrays, write_arrays

# A shipped model's recognizer and language model lie in separate files, so that two models can share one.
SHIPPED: dict[str, tuple[str, ...]] = {
    "classical": ("classical-network", "classical-context", "classical-language"),
    "classical-mqdf": ("classical-mqdf", "classical-context", "classical-language"),
    "modern": ("modern-network", "modern-print-network", "modern-language"),
}
# The default holds all three networks, and gives each page the first that suits it.
DEFAULT = "auto"
SHIPPED[DEFAULT] = (*SHIPPED["classical"], "modern-print-network", "modern-network", "modern-language")
# In nats: a mark that the language lacks, and a digit or a letter that it lacks.
_MARK_COST = 8.0
_FOREIGN_COST = 100.0
_ROLES = ("recognizer", "cutter")
_RECOGNIZERS: dict[str, type[Recognizer]] = {"network": NeuralRecognizer, "mqdf": StatisticalRecognizer}


class Encoding(NamedTuple):
    """For each of a recognizer's classes, its token in the language model and the cost of its form."""

    tokens: np.ndarray
    form_costs: np.ndarray


@dataclass
class Model:
    recognizer: Recognizer
    language: LanguageModel | None = None
    # Where the recognizer was tuned to a hand, the one that it began as still cuts the pages and gives the stored
    # embeddings. So an archive's features stay valid, and the tuned one reads their ink.
    cutter: Recognizer | None = None
    name: str = ""
    context: ContextModel | None = None  # it helps the language model where a glyph is in doubt
    second_reader: SecondReader | None = None  # it serves the alternatives too
    # Loads the models for the pages that this one does not suit. Most books need none.
    load_alternatives: "Callable[[], list[Model]] | None" = None

    @cached_property
    def alternatives(self) -> list["Model"]:
        return self.load_alternatives() if self.load_alternatives else []

    @property
    def members(self) -> list["Model"]:
        return [self, *self.alternatives]

    def member(self, embedding_id: str) -> "Model":
        """The one that cuts pages to this embedding; else the first."""
        if self.embedding_id() == embedding_id:
            return self
        return next((each for each in self.alternatives if each.embedding_id() == embedding_id), self)

    @cached_property
    def drafting(self) -> "Model":
        """The model that cuts pages."""
        return self if self.cutter is None else Model(self.cutter, self.language)

    def embedding_id(self) -> str:
        return self.drafting.recognizer.embedding_id()

    @cached_property
    def characters(self) -> np.ndarray:
        """The recognizer's, as an array of strings."""
        return np.array(self.recognizer.characters, object)

    @cached_property
    def encoding(self) -> Encoding:
        assert self.language is not None
        tokens, costs = self.language.encode(self._alphabet)
        # Classical texts come unpunctuated, which says nothing against a comma on the page. They have no Arabic digit.
        unknown = cost(self.language.tables, UNKNOWN, UNKNOWN, UNKNOWN)
        for found in re.finditer(f"[^{HAN}]", self._alphabet):
            if tokens[found.start()] == UNKNOWN:
                costs[found.start()] = (
                    _FOREIGN_COST if found[0].isascii() and found[0].isalnum() else _MARK_COST - unknown
                )
        return Encoding(tokens, costs)

    @cached_property
    def context_tokens(self) -> np.ndarray:
        """Of each of the recognizer's classes."""
        assert self.context is not None
        return self.context.encode(self._alphabet)

    @cached_property
    def points(self) -> np.ndarray:
        """The code point of each of the recognizer's classes; 0 for one whose name is longer."""
        return code_points(self._alphabet)

    @cached_property
    def labels(self) -> dict[str, int]:
        """The class of each of the recognizer's characters."""
        return {character: label for label, character in enumerate(self.recognizer.characters)}

    @cached_property
    def names(self) -> np.ndarray:
        """A number for each class, which the forms of one character share."""
        standard = self._standard_forms
        return np.unique(np.where(standard, standard, -np.arange(len(standard))), return_inverse=True)[1]

    @cached_property
    def is_variant(self) -> np.ndarray:
        """Which classes are other forms of a standard character."""
        return self._standard_forms != self.points

    @cached_property
    def is_untrained(self) -> np.ndarray:
        """Which classes were never trained, and have only a prototype that was made from print."""
        priors = self.recognizer.log_priors
        is_rarest = priors == priors.min()
        return is_rarest & (not is_rarest.all())

    @cached_property
    def _standard_forms(self) -> np.ndarray:
        """The code point of each class's. A form that the language counts apart stands for itself, as 开 does in
        simplified script, where 幵 is no more standard than any rare character."""
        standard = fold(self._alphabet)
        if self.language is None:
            return code_points(standard)
        is_one = self.language.encode(standard)[0] == self.encoding.tokens
        return np.where(is_one, code_points(standard), self.points)

    @cached_property
    def _alphabet(self) -> str:
        """The characters as one string. NUL stands for a class whose name is longer."""
        return "".join([each if len(each) == 1 else "\0" for each in self.recognizer.characters])

    @property
    def is_punctuated(self) -> bool:
        """Whether its language is written with punctuation."""
        return self.language is not None and self.language.encode("，")[0][0] != UNKNOWN

    def save(self, path: Path) -> None:
        save_parts(path, self.recognizer, self.language, self.cutter, self.context)


def save_parts(
    path: Path,
    recognizer: Recognizer | None = None,
    language: LanguageModel | None = None,
    cutter: Recognizer | None = None,
    context: ContextModel | None = None,
    name: str | None = None,
    mappable: bool = False,
) -> None:
    manifest: dict[str, Any] = {"language": language is not None, "name": name or path.stem}
    arrays = {f"language.{name}": array for name, array in language.arrays().items()} if language else {}
    if context:
        arrays |= {f"context.{name}": array for name, array in context.arrays().items()}
    for role, part in zip(_ROLES, (recognizer, cutter), strict=True):
        if part is not None:
            manifest[role] = {
                "kind": next(kind for kind, cls in _RECOGNIZERS.items() if isinstance(part, cls)),
                "characters": part.characters,
                "features": part.features,
                "normalization": part.normalization,
                "cut_side": part.cut_side,
            }
            own = {"log_priors": part.log_priors, "extents": part.extents, **part.parameters()}
            arrays |= {f"{role}.{name}": array for name, array in own.items()}
    write_arrays(path, "reading", manifest, arrays, mappable)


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
    digest = hashlib.sha256()
    for path in model_files(model):
        with path.open("rb") as stream:
            hashlib.file_digest(stream, lambda: digest)
    return digest.hexdigest()[:16]


def check_model(model: str | Path) -> None:
    """Refuse a file that is no reading model, without keeping it in memory."""
    if model not in SHIPPED:
        _load.__wrapped__(tuple((path, 0) for path in model_files(model))).members  # noqa: B018 - loading raises


def load_model(model: str | Path = DEFAULT, second_reader: str | Path | None = None) -> Model:
    """Load a shipped model by name, or a model file. The last two are kept in memory."""
    files = tuple((path.resolve(), path.stat().st_mtime_ns) for path in model_files(model))
    reader = load_second_reader(second_reader)
    return _load(files) if reader is None else _seconded(files, reader)


@lru_cache(maxsize=2)
def _seconded(files: tuple[tuple[Path, int], ...], reader: SecondReader) -> Model:
    return replace(_load(files), second_reader=reader)


@lru_cache(maxsize=2)
def _load(files: tuple[tuple[Path, int], ...]) -> Model:
    """Each file that holds a recognizer is a model, and a language model belongs to all those since the last one."""
    models: list[Model] = []
    for count, (path, _) in enumerate(files, 1):
        manifest, arrays = read_arrays(path, "reading")
        parts = {role: _recognizer(manifest[role], _section(f"{role}.", arrays)) for role in manifest.keys() & _ROLES}
        if parts:
            models.append(Model(parts["recognizer"], None, parts.get("cutter"), manifest.get("name", path.stem)))
        if not models:
            raise ModelError(f"{path} holds a language model but no recognizer")
        if context := _section("context.", arrays):
            models[-1].context = ContextModel.from_arrays(context)
        if manifest["language"]:
            language = LanguageModel.from_arrays(_section("language.", arrays))
            return _with_others([replace(model, language=language) for model in models], files[count:])
    return _with_others(models, ())


def _with_others(models: list[Model], later_files: tuple[tuple[Path, int], ...]) -> Model:
    first, *others = models
    if not (others or later_files):
        return first
    return replace(
        first, load_alternatives=lambda: others + (_load.__wrapped__(later_files).members if later_files else [])
    )


def _recognizer(described: dict[str, Any], arrays: dict[str, np.ndarray]) -> Recognizer:
    cls = _RECOGNIZERS[described.pop("kind")]
    return cls.restore(arrays, log_priors=arrays["log_priors"], extents=arrays["extents"], **described)


def _section(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
