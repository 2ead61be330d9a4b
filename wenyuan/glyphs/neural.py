"""The neural recognizer: a network embeds direction maps, and each class is one prototype in that space."""

import hashlib
import sys
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from wenyuan.glyphs.features import PLANES, as_floats
from wenyuan.glyphs.gradients import MAP_CELLS
from wenyuan.glyphs.products import Best, ByteVectors, Ranking
from wenyuan.glyphs.recognizer import SHORTLIST, Recognizer, Scores, log_sum
from wenyuan.runtime import session

# Glyphs go through in groups that stay in the processor's cache.
_GROUP = 32
# Classes are tried commonest first, in these ranges. A glyph goes on to the next only if a class in it could win with
# the range's cosine. A quick score gives up sooner, and where a wrong cut leads by far.
_TIERS = (range(3000), np.inf), (range(3000, 12_000), 0.7), (range(12_000, sys.maxsize), 0.62)
_QUICK_TIERS = (range(3000), np.inf), (range(3000, 12_000), 0.56), (range(12_000, sys.maxsize), 0.54)
_HOPELESS = 6.0
# The cosine of an ordinary glyph with its class.
_USUAL = 0.55
# Training asks that a glyph's own class lead by this much cosine.
MARGIN = 0.06


@dataclass
class NeuralRecognizer(Recognizer):
    graph: bytes  # ONNX
    prototypes: ByteVectors  # [C, D], unit vectors
    # The prototypes and log priors of the kinds of non-character. Dirt is the last.
    rejects: np.ndarray
    reject_priors: np.ndarray
    scale: float  # from cosine to logit

    @cached_property
    def _session(self) -> Any:
        return session(self.graph)

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self.prototypes, self.scale, self.log_priors)

    def embed(self, features: np.ndarray) -> np.ndarray:
        maps = features.reshape(-1, PLANES[self.features], MAP_CELLS, MAP_CELLS)
        embeddings = np.empty((len(maps), self.rejects.shape[1]), np.float32)
        for start in range(0, len(maps), _GROUP):
            group = slice(start, start + _GROUP)
            (embeddings[group],) = self._session.run(None, {"maps": as_floats(maps[group], self.features)})
        return unit(embeddings)

    def embedding_id(self) -> str:
        return self._graph_digest

    @cached_property
    def _graph_digest(self) -> str:
        return hashlib.sha256(self.graph).hexdigest()[:16]

    def score(self, embeddings: np.ndarray, count: int = SHORTLIST, quick: bool = False) -> Scores:
        best = Best.none_yet(len(embeddings), min(count, len(self.characters)))
        best_rejects = self._reject_logits(embeddings).max(1)
        for ranks, cosine in _QUICK_TIERS if quick else _TIERS:
            is_open = best.values[:, 0] < self.scale * cosine + self._ranking.offset_at(ranks.start)
            if quick and ranks.start:
                is_open &= best_rejects - best.values[:, 0] < _HOPELESS
            self._ranking.improve(best, embeddings, np.flatnonzero(is_open), ranks)
        return self._scores(embeddings, *best)

    def logits(self, embeddings: np.ndarray, classes: np.ndarray) -> np.ndarray:
        return self.scale * self.prototypes.products(embeddings, classes) + self.log_priors[classes]

    def _scores(self, embeddings: np.ndarray, classes: np.ndarray, logits: np.ndarray) -> Scores:
        rejects = self._reject_logits(embeddings)
        total = log_sum(np.hstack([logits, rejects]))
        clarity = np.maximum(self._cosines(classes, logits) / _USUAL, 0.3)
        return Scores(classes, logits - total, rejects[:, -1] - total[:, 0], clarity)

    def _reject_logits(self, embeddings: np.ndarray) -> np.ndarray:
        return self.scale * (embeddings @ self.rejects.T) + self.reject_priors

    def _cosines(self, classes: np.ndarray, logits: np.ndarray) -> np.ndarray:
        return (logits[:, 0] - self.log_priors[classes[:, 0]]) / self.scale

    def with_character(self, character: str, embeddings: np.ndarray) -> Self:
        """A copy that knows `character` by the mean of these embeddings [N, D]. Nothing is retrained."""
        prototype = unit(embeddings.mean(0, keepdims=True))
        others = np.array([known != character for known in self.characters])
        # A mean lies closer to its samples than a trained prototype does, and would take its neighbours' glyphs.
        closeness = float((embeddings @ self.prototypes[:].T).max(1).mean())
        return replace(
            self,
            characters=[*(known for known in self.characters if known != character), character],
            prototypes=ByteVectors.of(np.r_[self.prototypes[others], prototype * min(1.0, closeness + 0.2)]),
            log_priors=np.r_[self.log_priors[others], np.median(self.log_priors)].astype(np.float32),
            extents=np.r_[self.extents[others], np.median(self.extents, 0, keepdims=True)],
        )

    def parameters(self) -> dict[str, np.ndarray]:
        return {
            "graph": np.frombuffer(self.graph, np.uint8),
            "prototypes": self.prototypes.codes,
            "prototypes_scale": self.prototypes.scales,
            "rejects": self.rejects,
            "reject_priors": self.reject_priors,
            "scale": np.array(self.scale),
        }

    @classmethod
    def restore(cls, parameters: dict[str, np.ndarray], **fields: Any) -> Self:
        return cls(
            **fields,
            graph=parameters["graph"].tobytes(),
            prototypes=ByteVectors(parameters["prototypes"], parameters["prototypes_scale"]),
            rejects=parameters["rejects"],
            reject_priors=parameters["reject_priors"],
            scale=float(parameters["scale"]),
        )


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
