"""The small interface behind which every glyph classifier stands."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from wenyuan.glyphs.cutting import FINE_SIDE
from wenyuan.glyphs.features import FeatureKind, extract_each
from wenyuan.glyphs.normalization import Normalization

SHORTLIST = 16
# So many vectors are worked on together. A whole section's would need as much memory again.
_ROWS_AT_ONCE = 1024
# A character is small if neither side of its glyphs is usually longer than this, in ems.
_SMALL_CHARACTER = 0.55


class Scores(NamedTuple):
    """For N glyphs: the likeliest classes, best first. What their probabilities leave is that of no character."""

    classes: np.ndarray  # [N, K]
    log_probs: np.ndarray  # [N, K]
    log_dirt: np.ndarray  # [N]: that it is no writing at all, as against a wrong cut
    clarity: np.ndarray  # [N]: how closely it fits its best class; 1 is usual


@dataclass
class Recognizer(ABC):
    """Reads feature vectors in two steps, so that glyphs can be compared with each other between them."""

    characters: list[str]
    features: FeatureKind
    normalization: Normalization
    log_priors: np.ndarray  # [C]: how far `score` favours each class before it sees the glyph
    # [C, 2]: each class's usual width and height in ems; empty where the training glyphs had no common scale.
    extents: np.ndarray = field(kw_only=True, default_factory=lambda: np.empty((0, 2), np.float32))
    cut_side: int = field(kw_only=True, default=FINE_SIDE)  # the size in pixels at which glyphs are cut for it

    @cached_property
    def small_classes(self) -> np.ndarray:
        """Those of commas, full stops and the like."""
        return np.flatnonzero((self.extents[:, 0] < _SMALL_CHARACTER) & (self.extents[:, 1] < _SMALL_CHARACTER))

    def embed_glyphs(self, glyphs: Sequence[np.ndarray]) -> np.ndarray:
        """The embeddings [N, D] of one or more separate glyphs."""
        groups = (glyphs[start : start + 512] for start in range(0, len(glyphs), 512))
        return np.concatenate([self.embed(extract_each(each, self.features, self.normalization)) for each in groups])

    @abstractmethod
    def embed(self, features: np.ndarray) -> np.ndarray:
        """Map features [N, F], in bytes, to embeddings [N, D] that lie close for glyphs of one character."""

    @abstractmethod
    def embedding_id(self) -> str:
        """Equal for two recognizers if each can score the other's embeddings."""

    @abstractmethod
    def score(self, embeddings: np.ndarray, count: int = SHORTLIST, quick: bool = False) -> Scores:
        """The `count` best classes. A `quick` score is enough to judge a cut by, but may overlook a rare look-alike."""

    @abstractmethod
    def logits(self, embeddings: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """The log-probabilities [N, K] of these classes [N, K], less a constant for each glyph."""

    def score_among(self, embeddings: np.ndarray, classes: np.ndarray) -> Scores:
        """As `score`, where each glyph's classes [N, K] are known but for their order."""
        logits = self.logits(embeddings, classes)
        order = np.argsort(-logits, axis=1, kind="stable")
        return self._scores(embeddings, np.take_along_axis(classes, order, 1), np.take_along_axis(logits, order, 1))

    @abstractmethod
    def _scores(self, embeddings: np.ndarray, classes: np.ndarray, logits: np.ndarray) -> Scores:
        """From the likeliest classes [N, K] and their logits, best first."""

    @abstractmethod
    def parameters(self) -> dict[str, np.ndarray]:
        """What a model file must hold beside the fields of this class."""

    @classmethod
    @abstractmethod
    def restore(cls, parameters: dict[str, np.ndarray], **fields: Any) -> Self: ...


def log_sum(logits: np.ndarray) -> np.ndarray:
    """The logarithm of each row's sum of exponentials, as [N, 1]."""
    peak = logits.max(1, keepdims=True)
    return peak + np.log(np.exp(logits - peak).sum(1, keepdims=True))


def quantize(name: str, vectors: np.ndarray, levels: int = 127) -> dict[str, np.ndarray]:
    """Vectors [..., D] as bytes, with a scale for each. Fewer levels compress better."""
    scale = np.maximum(np.maximum(vectors.max(-1), -vectors.min(-1)), 1e-12)[..., None] / levels
    codes = np.empty(vectors.shape, np.int8)
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        codes[rows] = np.rint(vectors[rows] / scale[rows])
    return {name: codes, f"{name}_scale": scale.astype(np.float32)}


def dequantize(name: str, parameters: dict[str, np.ndarray]) -> np.ndarray:
    return parameters[name] * parameters[f"{name}_scale"]
