"""A trained text classifier. Applying a linear one needs neither scikit-learn nor Prefect, so it starts quickly."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from wenyuan.corpus.counting import Lexicon, TermCounts
from wenyuan.corpus.encoder import Encoder
from wenyuan.corpus.passages import voting_passages
from wenyuan.corpus.telling_words import telling_words
from wenyuan.corpus.terms import Analyzer, fold_width
from wenyuan.corpus.weighting import Weighting, unit_rows, weigh
from wenyuan.runtime.modelfile import read_arrays, write_arrays

NEIGHBOURS = 15
_TELLING_WORDS = 8
_ADAPTER = "adapter."


class Verdict(NamedTuple):
    """A text's likeliest label and its probability, and what else is known of it."""

    label: str
    confidence: float
    runner_up: str
    runner_up_confidence: float
    is_unlike: bool  # whether the text is unlike those that the model learned from
    weights: dict[str, float] | None  # of the terms that favoured the label

    @property
    def words(self) -> list[str] | None:
        return None if self.weights is None else list(self.weights)


class Familiar(NamedTuple):
    """Few training texts were shorter than this, or had a smaller share of their terms in the vocabulary."""

    length: float = 0
    known_share: float = 0


@dataclass
class Vectorizer:
    analyzer: Analyzer
    weighting: Weighting
    vocabulary: pa.Array
    frequencies: np.ndarray
    documents: int
    factors: np.ndarray | None = None  # of each term, once `entropy` has been fitted

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.vocabulary)

    def weights(self, counted: TermCounts) -> csr_array:
        return self.weighed(counted.over(self.vocabulary), counted.totals())

    def weighed(self, counts: csr_array, totals: np.ndarray) -> csr_array:
        formula = "sublinear" if self.weighting == "entropy" else self.weighting
        return weigh(counts, formula, self.frequencies, self.documents, totals)


@dataclass
class Linear:
    weights: np.ndarray  # [terms, classes]
    biases: np.ndarray

    def scores(self, vectors: csr_array | np.ndarray) -> np.ndarray:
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
    scorer: Linear | Neighbours  # its scores, with the encoder's, are calibrated logits
    familiar: Familiar | None = None  # A model of format 1 has none, and takes every text whole.
    encoder: tuple[Encoder, Linear] | None = None
    learned: np.ndarray | None = None  # the digests of the documents that it learned from

    def predict(self, texts: Sequence[str], explain: bool = False) -> list[Verdict]:
        """With `explain`, each has the terms that favoured its label. A long text's passages vote, by their logits."""
        if not texts:
            return []
        parts = [voting_passages(text) if self.familiar else [text] for text in texts]
        passages = [passage for own in parts for passage in own]
        counts = np.array([len(own) for own in parts])
        means = csr_array((np.repeat(1 / counts, counts), np.arange(len(passages)), np.r_[0, counts.cumsum()]))
        known, totals = self.vectorizer.lexicon.count(passages, self.vectorizer.analyzer)
        vectors = unit_rows(self.vectorizer.weighed(known, totals), self.vectorizer.factors)
        logits = self.scorer.scores(vectors)
        if self.encoder:
            encoder, head = self.encoder
            logits = logits + head.scores(encoder.encode(passages))
        logits = means @ logits
        probabilities = np.exp(logits - logits.max(1, keepdims=True))
        ranked = np.argsort(-probabilities, kind="stable")[:, :2]
        best = (np.take_along_axis(probabilities, ranked, 1) / probabilities.sum(1, keepdims=True)).round(4)
        familiar = self.familiar or Familiar()
        shares = means @ (known.sum(1) / np.maximum(1, totals))
        is_unlike = (shares < familiar.known_share) | (np.array([len(text) for text in texts]) < familiar.length / 2)
        weights = [
            self._weights(means[[row]] @ vectors, label, "".join(parts[row])) if explain else None
            for row, label in enumerate(ranked[:, 0].tolist())
        ]
        labels, runners_up = np.array(self.labels, object)[ranked.T]
        confidences, second_confidences = best.T.tolist()
        return list(map(Verdict, labels, confidences, runners_up, second_confidences, is_unlike.tolist(), weights))

    def _weights(self, vector: csr_array, label: int, text: str) -> dict[str, float]:
        """Each term is given in the forms that the text has."""
        support = self.scorer.support(vector, label)
        folded = self.vectorizer.analyzer.folded(text)
        terms = telling_words(self.vectorizer.vocabulary, vector.indices, support, _TELLING_WORDS)
        places = {term: folded.find(term) for term in terms}
        spelled = {term: fold_width(text[at : at + len(term)]) if at >= 0 else term for term, at in places.items()}
        return {spelled[term]: round(weight, 4) for term, weight in terms.items()}

    def save(self, path: Path) -> None:
        own = self.vectorizer
        manifest = {
            "labels": self.labels,
            "analyzer": asdict(own.analyzer),
            "weighting": own.weighting,
            "documents": own.documents,
            "familiar": self.familiar,
        }
        terms = np.frombuffer("\n".join(own.vocabulary.to_pylist()).encode(), np.uint8)
        arrays = {"terms": terms, "frequencies": own.frequencies, **self.scorer.arrays()}
        if self.encoder:
            encoder, head = self.encoder
            manifest |= {"encoder": encoder.name, "encoder_passes": encoder.passes}
            arrays |= {"encoder_weights": head.weights, "encoder_biases": head.biases}
            arrays |= {_ADAPTER + name: matrix for name, matrix in encoder.adapters.items()}
        optional = {"factors": own.factors, "learned": self.learned}
        write_arrays(
            path, "texts", manifest, arrays | {name: each for name, each in optional.items() if each is not None}
        )

    @classmethod
    def load(cls, path: str | Path) -> Self:
        manifest, arrays = read_arrays(Path(path), "texts")
        settings = manifest["analyzer"]
        labels = manifest["labels"]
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
        scorer: Linear | Neighbours
        if "weights" in arrays:
            scorer = Linear(arrays["weights"].astype(np.float32), arrays["biases"])
        else:
            shape = len(arrays["classes"]), len(vocabulary)
            examples = csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape)
            scorer = Neighbours(examples, arrays["classes"], len(labels), float(arrays["sharpness"]))
        model = cls(vectorizer, labels, scorer, Familiar(*manifest["familiar"]) if manifest.get("familiar") else None)
        model.learned = arrays.get("learned")
        if manifest.get("encoder"):
            adapters = {name.removeprefix(_ADAPTER): each for name, each in arrays.items() if name.startswith(_ADAPTER)}
            encoder = Encoder(manifest["encoder"], manifest.get("encoder_passes", 0), adapters)
            model.encoder = encoder, Linear(arrays["encoder_weights"], arrays["encoder_biases"])
        return model
