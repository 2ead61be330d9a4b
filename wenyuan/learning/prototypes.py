"""Fitting a recognizer's prototypes to one hand. The network stays as it is, so stored features stay valid."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wenyuan.glyphs.neural import NeuralRecognizer
from wenyuan.glyphs.recognizer import log_sum

_EPOCHS, _BATCH, _RIVALS = 3, 256, 6
# Larger steps let the characters that were seen take the glyphs of those that were not.
_OWN_RATE, _SHARED_RATE = 0.001, 0.0002
# Below this many glyphs, the hand as a whole is learned only in proportion.
_ENOUGH = 3000


def fit_hand(recognizer: NeuralRecognizer, points: np.ndarray, labels: Sequence[str]) -> NeuralRecognizer:
    """Learn from embeddings [N, D] and their characters, by gradient descent on the softmax loss.

    Each character seen moves its own prototype. One linear map, shared by all, carries the hand over to the rest.
    """
    names = np.array(labels)
    for character in sorted(set(labels) - set(recognizer.characters)):
        recognizer = recognizer.with_character(character, points[names == character])
    number = {character: index for index, character in enumerate(recognizer.characters)}
    classes = np.array([number[label] for label in labels])
    active = np.union1d(classes, recognizer.score(points).classes[:, :_RIVALS])
    targets, seen = np.searchsorted(active, classes), np.isin(active, classes)[:, None]
    base, priors = recognizer.prototypes[active], recognizer.log_priors[active]
    own, shared = _Descent(base.shape), _Descent((points.shape[1],) * 2)
    rng, steps = np.random.default_rng(0), max(40, _EPOCHS * len(points) // _BATCH)
    for step in range(steps):
        rows = rng.choice(len(points), min(_BATCH, len(points)), replace=False)
        batch, truth, prototypes = points[rows], (np.arange(len(rows)), targets[rows]), base + own.value
        mapped = batch + batch @ shared.value
        logits = recognizer.scale * mapped @ prototypes.T + priors
        errors = np.exp(logits - log_sum(logits))
        errors[truth] -= 1
        own.step(errors.T @ mapped * seen, _OWN_RATE * (1 - step / steps))
        shared.step(batch.T @ (errors @ prototypes), _SHARED_RATE * (1 - step / steps) * min(1, len(points) / _ENOUGH))
    prototypes = recognizer.prototypes.copy()
    prototypes[active] += own.value
    mapping = (np.eye(len(shared.value)) + shared.value).T.astype(np.float32)
    return replace(recognizer, prototypes=prototypes @ mapping, rejects=recognizer.rejects @ mapping)


class _Descent:
    """Adam, with one second moment for each row, on a value that starts at zero."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.value, self._momentum = np.zeros((2, *shape), np.float32)
        self._power, self._steps = np.zeros((shape[0], 1), np.float32), 0

    def step(self, gradient: np.ndarray, rate: float) -> None:
        self._steps += 1
        self._momentum += 0.1 * (gradient - self._momentum)
        self._power += 0.01 * ((gradient**2).mean(1, keepdims=True) - self._power)
        self.value -= rate * self._momentum / (np.sqrt(self._power / (1 - 0.99**self._steps)) + 0.01)
