"""The neural recognizer: a network embeds direction maps, and each class is one prototype in that space."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from wenyuan.glyphs.features import PLANES, as_floats
from wenyuan.glyphs.gradients import MAP_CELLS
from wenyuan.glyphs.look_alikes import find_look_alikes, unlisted, walk, without
from wenyuan.glyphs.products import ByteVectors, Ranking
from wenyuan.glyphs.recognizer import SHORTLIST, Recognizer, Scores, log_sum
from wenyuan.records.han import is_han
from wenyuan.runtime.networks import session

# Glyphs go through in groups that stay in the processor's cache.
_GROUP = 32
# A quick score seeks rare classes only if one could win with this cosine, and no wrong cut leads by so many nats.
_WINNING_COSINE = 0.55
_HOPELESS = 6.0
# A walk among the look-alikes sets out from at least so many classes.
_FEWEST_KEPT = 16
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
    # [C, K]: the rare classes that are most like each. Any class that stands in no list is tried for every glyph.
    look_alikes: np.ndarray = field(kw_only=True, default_factory=lambda: np.empty((0, 0), np.uint16))

    @cached_property
    def _session(self) -> Any:
        return session(self.graph)

    @cached_property
    def _always_tried(self) -> np.ndarray:
        return unlisted(self.look_alikes, len(self.characters))

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self.prototypes, self._always_tried, self.scale, self.log_priors)

    @cached_property
    def _rare_prior(self) -> float:
        """That of the likeliest class which only a walk finds."""
        return float(np.delete(self.log_priors, self._always_tried).max(initial=-np.inf))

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
        count = min(count, len(self.characters))
        in_bytes = ByteVectors.of(embeddings, levels=127)
        best = self._ranking.best(in_bytes, min(max(count, _FEWEST_KEPT), len(self.characters)))
        is_open = np.ones(len(embeddings), bool)
        if quick:
            leading = best.values[:, 0]
            is_open &= leading < self.scale * _WINNING_COSINE + self._rare_prior
            is_open &= self._reject_logits(embeddings).max(1) - leading < _HOPELESS
        walk(best, in_bytes, np.flatnonzero(is_open), self.look_alikes, self.prototypes, self.scale, self.log_priors)
        return self._scores(embeddings, best.rows[:, :count], best.values[:, :count])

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
        # A mean lies closer to its samples than a trained prototype does, and would take its neighbours' glyphs.
        closeness = float((embeddings @ self.prototypes[:].T).max(1).mean())
        label = self.characters.index(character) if character in self.characters else len(self.characters)

        def with_row(table: np.ndarray, row: np.ndarray) -> np.ndarray:
            return np.concatenate([table[:label], row.astype(table.dtype), table[label + 1 :]])

        added = ByteVectors.of(prototype * min(1.0, closeness + 0.2))
        return replace(
            self,
            characters=[*self.characters[:label], character, *self.characters[label + 1 :]],
            prototypes=ByteVectors(
                with_row(self.prototypes.codes, added.codes), with_row(self.prototypes.scales, added.scales)
            ),
            log_priors=with_row(self.log_priors, np.median(self.log_priors, keepdims=True)),
            extents=with_row(self.extents, np.median(self.extents, 0, keepdims=True)),
            look_alikes=without(self.look_alikes, label),
        )

    def with_look_alikes(self) -> Self:
        """A copy that finds its rare classes several times as fast. Making it takes some seconds."""
        are_han = np.array(list(map(is_han, self.characters)))
        return replace(self, look_alikes=find_look_alikes(self.prototypes, self.scale, self.log_priors, are_han))

    def parameters(self) -> dict[str, np.ndarray]:
        return {
            "graph": np.frombuffer(self.graph, np.uint8),
            "prototypes": self.prototypes.codes,
            "prototypes_scale": self.prototypes.scales,
            "rejects": self.rejects,
            "reject_priors": self.reject_priors,
            "scale": np.array(self.scale),
            "look_alikes": self.look_alikes,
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
            look_alikes=parameters.get("look_alikes", np.empty((0, 0), np.uint16)),
        )


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
