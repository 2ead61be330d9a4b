"""A trained text classifier. Applying a linear one needs neither scikit-learn nor Prefect, so it starts quickly."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from wenyuan.corpus.terms import Analyzer, TermCounts, telling_words
from wenyuan.corpus.weighting import Weighting, unit_rows, weigh
from wenyuan.modelfile import read_arrays, write_arrays

NEIGHBOURS = 15
_TELLING_WORDS = 8


class Prediction(NamedTuple):
    label: str
    confidence: float
    words: list[str] | None = None


@dataclass
class Vectorizer:
    analyzer: Analyzer
    weighting: Weighting
    vocabulary: pa.Array
    frequencies: np.ndarray
    documents: int
    factors: np.ndarray | None = None  # of each term, once `entropy` has been fitted

    def weights(self, counted: TermCounts) -> csr_array:
        formula = "sublinear" if self.weighting == "entropy" else self.weighting
        return weigh(counted.over(self.vocabulary), formula, self.frequencies, self.documents, counted.totals())

    def vectors(self, texts: Sequence[str]) -> csr_array:
        return unit_rows(self.weights(self.analyzer.count(texts)), self.factors)


@dataclass
class Linear:
    weights: np.ndarray  # [terms, classes]
    biases: np.ndarray

    def scores(self, vectors: csr_array) -> np.ndarray:
        return vectors @ self.weights + self.biases

    def support(self, vector: csr_array, label: int) -> np.ndarray:
        """How much each of one document's terms favours a class."""
        weights = self.weights[vector.indices]
        return vector.data * (weights[:, label] - weights.mean(1))

    def arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights.astype(np.float16), "biases": self.biases}


@dataclass
class Neighbours:
    examples: csr_array
    classes: np.ndarray  # of each example
    class_count: int
    sharpness: float = 1.0

    @cached_property
    def _classifier(self) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        count = min(NEIGHBOURS, len(self.classes))
        voter = KNeighborsClassifier(count, weights=lambda distances: (1.001 - distances) ** 2, metric="cosine")
        return voter.fit(self.examples, self.classes)

    def scores(self, vectors: csr_array) -> np.ndarray:
        votes = np.zeros((vectors.shape[0], self.class_count))
        votes[:, self._classifier.classes_] = self._classifier.predict_proba(vectors)
        return self.sharpness * np.log(votes + 0.02)

    def support(self, vector: csr_array, label: int) -> np.ndarray:
        near = self._classifier.kneighbors(vector, return_distance=False)[0]
        return vector.data * self.examples[near[self.classes[near] == label]].sum(0)[vector.indices]

    def arrays(self) -> dict[str, np.ndarray]:
        sparse = {name: getattr(self.examples, name) for name in ("data", "indices", "indptr")}
        return sparse | {"classes": self.classes, "sharpness": np.array(self.sharpness)}


@dataclass
class TextModel:
    vectorizer: Vectorizer
    labels: list[str]
    scorer: Linear | Neighbours  # its scores are calibrated logits

    def predict(self, texts: Sequence[str], explain: bool = False) -> list[Prediction]:
        """The likeliest label of each text and its probability; with `explain`, also the words that favoured it."""
        if not texts:
            return []
        vectors = self.vectorizer.vectors(texts)
        logits = self.scorer.scores(vectors)
        best, chances = logits.argmax(1).tolist(), 1 / np.exp(logits - logits.max(1, keepdims=True)).sum(1)
        return [
            Prediction(self.labels[label], round(chance, 4), self._words(vectors[[row]], label) if explain else None)
            for row, (label, chance) in enumerate(zip(best, chances.tolist(), strict=True))
        ]

    def _words(self, vector: csr_array, label: int) -> list[str]:
        return telling_words(
            self.vectorizer.vocabulary, vector.indices, self.scorer.support(vector, label), _TELLING_WORDS
        )

    def save(self, path: Path) -> None:
        own = self.vectorizer
        manifest = {
            "labels": self.labels,
            "analyzer": asdict(own.analyzer),
            "weighting": own.weighting,
            "documents": own.documents,
        }
        terms = np.frombuffer("\n".join(own.vocabulary.to_pylist()).encode(), np.uint8)
        arrays = {"terms": terms, "frequencies": own.frequencies, **self.scorer.arrays()}
        write_arrays(path, "texts", manifest, arrays if own.factors is None else arrays | {"factors": own.factors})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        manifest, arrays = read_arrays(Path(path), "texts")
        settings, labels = manifest["analyzer"], manifest["labels"]
        analyzer = Analyzer(**settings | {"user_words": tuple(map(tuple, settings["user_words"]))})
        vocabulary = pa.array(arrays["terms"].tobytes().decode().split("\n"), pa.string())
        vectorizer = Vectorizer(
            analyzer,
            manifest["weighting"],
            vocabulary,
            arrays["frequencies"],
            manifest["documents"],
            arrays.get("factors"),
        )
        if "weights" in arrays:
            return cls(vectorizer, labels, Linear(arrays["weights"].astype(np.float32), arrays["biases"]))
        examples = csr_array(
            (arrays["data"], arrays["indices"], arrays["indptr"]), (len(arrays["classes"]), len(vocabulary))
        )
        return cls(vectorizer, labels, Neighbours(examples, arrays["classes"], len(labels), float(arrays["sharpness"])))
