"""The statistical recognizer: LDA, a shortlist by nearest mean, then MQDF."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from wenyuan.glyphs.features import as_floats
from wenyuan.glyphs.quadratic import ClassModels, class_distances, nearest_classes
from wenyuan.glyphs.recognizer import SHORTLIST, Recognizer, Scores, dequantize, log_sum, quantize

# A worn glyph may lie far from its class's mean, along one of its axes. So this many more are compared in full.
_WIDE_SHORTLIST = 100


@dataclass
class StatisticalRecognizer(Recognizer):
    centre: np.ndarray  # [F]
    projection: np.ndarray  # [F, D]
    models: ClassModels
    # Distances become log-probabilities when divided by this. Gaussians alone are far too sure.
    temperature: float
    # A glyph this far from every class is as likely to be no character.
    rejection: float

    def embed(self, features: np.ndarray) -> np.ndarray:
        return (as_floats(features, self.features) - self.centre) @ self.projection

    def embedding_id(self) -> str:
        return self._projection_digest

    @cached_property
    def _projection_digest(self) -> str:
        return hashlib.sha256(self.projection.tobytes()).hexdigest()[:16]

    def score(self, embeddings: np.ndarray, count: int = SHORTLIST, quick: bool = False) -> Scores:
        shortlist = 2 * SHORTLIST if quick else count + _WIDE_SHORTLIST
        classes, distances = nearest_classes(embeddings, self.models, shortlist, -self.temperature * self.log_priors)
        return self._scores(embeddings, classes[:, :count], -distances[:, :count] / self.temperature)

    def _scores(self, embeddings: np.ndarray, classes: np.ndarray, logits: np.ndarray) -> Scores:
        total = np.logaddexp(log_sum(logits), -self.rejection / self.temperature)
        ones = np.ones(len(logits), np.float32)
        return Scores(classes, logits - total, -np.inf * ones, ones)

    def logits(self, embeddings: np.ndarray, classes: np.ndarray) -> np.ndarray:
        distances = class_distances(embeddings, classes.astype(np.int32), *self.models)
        return self.log_priors[classes] - distances / self.temperature

    def parameters(self) -> dict[str, np.ndarray]:
        return {
            "centre": self.centre,
            "projection": self.projection,
            **quantize("means", self.models.means),
            **quantize("axes", self.models.axes, levels=7),
            "variances": self.models.variances,
            "constants": np.array([self.models.minor_variance, self.temperature, self.rejection]),
        }

    @classmethod
    def restore(cls, parameters: dict[str, np.ndarray], **fields: Any) -> Self:
        minor, temperature, rejection = parameters["constants"].tolist()
        axes = dequantize("axes", parameters)
        axes /= np.maximum(np.linalg.norm(axes, axis=-1, keepdims=True), 1e-9)
        return cls(
            **fields,
            centre=parameters["centre"],
            projection=parameters["projection"],
            models=ClassModels(dequantize("means", parameters), axes, parameters["variances"], minor),
            temperature=temperature,
            rejection=rejection,
        )
