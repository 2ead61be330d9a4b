"""Classifying single glyphs, with no page and no context."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from wenyuan.glyphs.recognizer import Recognizer, log_sum
from wenyuan.records.errors import InputError
from wenyuan.training.sets import Sample, in_batches

# Loose glyphs are not running text, so most of the favour shown to common characters is taken back.
_PRIOR_REMOVED = 0.5


class Classified(NamedTuple):
    sample: Sample
    label: str | None
    confidence: float
    error: str | None = None


def classify(samples: Iterable[Sample], recognizer: Recognizer) -> Iterator[Classified]:
    """A result for each sample, in order. One that cannot be decoded has its error and no label."""
    for batch in in_batches(samples, 512):
        glyphs = []
        errors = {}
        for index, sample in enumerate(batch):
            try:
                glyphs.append(sample.glyph())
            except InputError as error:
                glyphs.append(np.zeros((1, 1), np.uint8))
                errors[index] = str(error)
        classes, log_probs, *_ = recognizer.score(recognizer.embed_glyphs(glyphs))
        log_probs = log_probs - _PRIOR_REMOVED * recognizer.log_priors[classes]
        probabilities = np.exp(log_probs - log_sum(log_probs))
        for index, (sample, glyph, best) in enumerate(zip(batch, glyphs, probabilities.argmax(1), strict=True)):
            if index in errors:
                yield Classified(sample, None, 0.0, errors[index])
            else:
                confidence = round(float(probabilities[index, best]), 4) if glyph.any() else 0.0
                yield Classified(sample, recognizer.characters[classes[index, best]], confidence)
