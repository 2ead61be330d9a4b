"""Fitting LDA and MQDF to more glyphs than memory holds. Features wait on disk, a shard to a file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wenyuan.glyphs.features import FeatureKind, describe
from wenyuan.glyphs.lda import LDA
from wenyuan.glyphs.mqdf import MQDF
from wenyuan.glyphs.normalization import Normalization
from wenyuan.glyphs.recognizer import log_sum
from wenyuan.glyphs.statistical import StatisticalRecognizer
from wenyuan.records.errors import InputError
from wenyuan.training.sets import Sample

_MOST_HELD_OUT = 4000


def spool(
    path: Path, glyphs: Sequence[np.ndarray], labels: Sequence[str], kind: FeatureKind, normalization: Normalization
) -> Path:
    np.savez(path, features=describe(glyphs, kind, normalization).astype(np.float16), labels=np.array(labels))
    return path


def spool_samples(path: Path, samples: Sequence[Sample], kind: FeatureKind, normalization: Normalization) -> Path:
    """Decode a shard of labelled glyphs and store their features."""
    return spool(
        path, [sample.glyph() for sample in samples], [str(sample.char) for sample in samples], kind, normalization
    )


def fit_recognizer(
    shards: Sequence[Path], kind: FeatureKind, normalization: Normalization, components: int = 128, axes: int = 32
) -> StatisticalRecognizer:
    """Fit in two passes over the shards. Only the projected samples are held: 256 bytes each."""
    lda = LDA(components)
    label_shards = []
    for path in shards:
        with np.load(path) as shard:
            label_shards.append(shard["labels"])
            lda.partial_fit(shard["features"], label_shards[-1])
    labels = np.concatenate(label_shards)
    if len(lda.sums_) < 2:
        raise InputError("training needs glyphs of at least two characters")
    embeddings = np.empty((len(labels), components), np.float16)
    filled = 0
    for path in shards:
        with np.load(path) as shard:
            projected = lda.transform(shard["features"])
        embeddings[filled : filled + len(projected)] = projected
        filled = filled + len(projected)
    mqdf = MQDF(min(axes, max(1, len(labels) // len(lda.sums_) // 3)))
    temperature, rejection = _calibrate(mqdf, embeddings, labels)
    mqdf.fit(embeddings, labels)
    priors = np.zeros(len(mqdf.classes_), np.float32)
    return StatisticalRecognizer(
        mqdf.classes_.tolist(), kind, normalization, priors, *lda.projection(), mqdf.models_, temperature, rejection
    )


def _calibrate(mqdf: MQDF, embeddings: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """The temperature that best predicts held-out glyphs, and a distance that hardly any of them reaches."""
    held = np.zeros(len(labels), bool)
    held[np.random.default_rng(0).permutation(len(labels))[: min(_MOST_HELD_OUT, len(labels) // 8 + 1)]] = True
    classes, distances = mqdf.fit(embeddings[~held], labels[~held]).rank(embeddings[held])
    right = mqdf.classes_[classes] == labels[held, None]

    def surprise(temperature: float) -> float:
        logits = -distances / temperature
        return float(-(logits - log_sum(logits))[right].sum())

    # Where nothing held out is confused, any temperature fits; the floor keeps confidence from being absolute.
    temperature = min(np.geomspace(2, 60, 30), key=surprise)
    return float(temperature), float(np.quantile(distances[:, 0], 0.99) + 2 * temperature)
