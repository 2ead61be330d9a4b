"""The neural recognizer: a network embeds direction maps, and each class is one prototype in that space."""

import hashlib
import sys
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from wenyuan.glyphs.features import PLANES
from wenyuan.glyphs.gradients import MAP_CELLS
from wenyuan.glyphs.products import Vectors, nothing_found
from wenyuan.glyphs.recognizer import SHORTLIST, Recognizer, Scores, dequantize, log_sum, quantize
from wenyuan.runtime import session

# Glyphs go through in groups that stay in the processor's cache.
_GROUP = 32
# Classes are tried commonest first, in these ranges. A glyph goes on to the next only if its cosine with the best so
# far is below the range's limit. A quick score gives up sooner, and where a wrong cut leads by far.
_TIERS = (range(3000), np.inf), (range(3000, 12_000), 0.68), (range(12_000, sys.maxsize), 0.6)
_QUICK_TIERS = (range(3000), np.inf), (range(3000, 12_000), 0.5), (range(12_000, sys.maxsize), 0.42)
_HOPELESS = 6.0
# The cosine of an ordinary glyph with its class.
_USUAL = 0.55
# Training asks that a glyph's own class lead by this much cosine.
MARGIN = 0.06


@dataclass
class NeuralRecognizer(Recognizer):
    graph: bytes  # ONNX
    prototypes: np.ndarray  # [C, D], unit vectors
    # The prototypes and log priors of the kinds of non-character. Dirt is the last.
    rejects: np.ndarray
    reject_priors: np.ndarray
    scale: float  # from cosine to logit

    @cached_property
    def _session(self) -> Any:
        return session(self.graph)

    @cached_property
    def _by_frequency(self) -> tuple[np.ndarray, Vectors]:
        """The classes, commonest first, and what gives their logits."""
        order = np.argsort(-self.log_priors, kind="stable").astype(np.int32)
        return order, Vectors(self.scale * self.prototypes[order], self.log_priors[order])

    def embed(self, features: np.ndarray) -> np.ndarray:
        maps = features.reshape(-1, PLANES[self.features], MAP_CELLS, MAP_CELLS)
        points = np.empty((len(maps), self.prototypes.shape[1]), np.float32)
        for start in range(0, len(maps), _GROUP):
            points[start : start + _GROUP] = self._session.run(None, {"maps": maps[start : start + _GROUP]})[0]
        return unit(points)

    def embedding_id(self) -> str:
        return self._graph_digest

    @cached_property
    def _graph_digest(self) -> str:
        return hashlib.sha256(self.graph).hexdigest()[:16]

    def score(self, embeddings: np.ndarray, count: int = SHORTLIST, quick: bool = False) -> Scores:
        (order, vectors), count = self._by_frequency, min(count, len(self.characters))
        rejects = self.scale * embeddings @ self.rejects.T + self.reject_priors
        ranks, logits = nothing_found(len(embeddings), count)
        for among, limit in _QUICK_TIERS if quick else _TIERS:
            is_open = self._cosines(order[ranks], logits) < limit
            if quick and among.start:
                is_open &= rejects.max(1) - logits[:, 0] < _HOPELESS
            ranks[is_open], logits[is_open] = vectors.improved(
                embeddings[is_open], ranks[is_open], logits[is_open], among
            )
        classes, total = order[ranks], log_sum(np.concatenate([logits, rejects], axis=1))
        clarity = np.maximum(self._cosines(classes, logits) / _USUAL, 0.3)
        return Scores(classes, logits - total, rejects[:, -1] - total[:, 0], clarity)

    def logits(self, embeddings: np.ndarray, classes: np.ndarray) -> np.ndarray:
        return self.scale * np.einsum("nd,nkd->nk", embeddings, self.prototypes[classes]) + self.log_priors[classes]

    def _cosines(self, classes: np.ndarray, logits: np.ndarray) -> np.ndarray:
        return (logits[:, 0] - self.log_priors[classes[:, 0]]) / self.scale

    def with_character(self, character: str, embeddings: np.ndarray) -> Self:
        """A copy that knows `character` by the mean of these embeddings [N, D]. Nothing is retrained."""
        prototype = unit(embeddings.mean(0, keepdims=True))
        others = np.array([known != character for known in self.characters])
        # A mean lies closer to its samples than a trained prototype does, and would take its neighbours' glyphs.
        closeness = float((embeddings @ self.prototypes.T).max(1).mean())
        return replace(
            self,
            characters=[*(known for known in self.characters if known != character), character],
            prototypes=np.r_[self.prototypes[others], prototype * min(1.0, closeness + 0.2)],
            log_priors=np.r_[self.log_priors[others], np.median(self.log_priors)].astype(np.float32),
            extents=np.r_[self.extents[others], np.median(self.extents, 0, keepdims=True)],
        )

    def parameters(self) -> dict[str, np.ndarray]:
        return {
            "graph": np.frombuffer(self.graph, np.uint8),
            **quantize("prototypes", self.prototypes, levels=63),
            "rejects": self.rejects,
            "reject_priors": self.reject_priors,
            "scale": np.array(self.scale),
        }

    @classmethod
    def restore(cls, parameters: dict[str, np.ndarray], **fields: Any) -> Self:
        return cls(
            **fields,
            graph=parameters["graph"].tobytes(),
            prototypes=dequantize("prototypes", parameters),
            rejects=parameters["rejects"],
            reject_priors=parameters["reject_priors"],
            scale=float(parameters["scale"]),
        )


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
