"""Tuning the network to one hand. The prototypes stay as they are."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np

from wenyuan.glyphs.features import describe
from wenyuan.glyphs.ink import crop
from wenyuan.glyphs.neural import MARGIN, NeuralRecognizer
from wenyuan.glyphs.recognizer import log_sum
from wenyuan.io import progress
from wenyuan.runtime.threads import cores
from wenyuan.training.graph import from_graph, to_graph
from wenyuan.training.learning import backprop
from wenyuan.training.synthesis import surroundings

_EPOCHS = 8
_FEWEST_STEPS = 30
_MOST_STEPS = 600
_WARM_UP_STEPS = 10
# A batch is shared among threads in parts that fit the processor's cache.
_PARTS = 4
_PART = 32
# Adam's step, as a share of the size of the weights that it moves.
_RATE = 0.018
# The weights are then taken this far back toward where they began, for the sake of the characters not seen.
_RETURN = 0.5
_TORN = 0.2
_JITTER = 0.07
# A glyph is told from this many of its likeliest rivals, and from those of all the other glyphs.
_RIVALS = 8


def fit_hand(
    recognizer: NeuralRecognizer, glyphs: Sequence[np.ndarray], labels: Sequence[str], weights: np.ndarray
) -> NeuralRecognizer:
    """Learn from glyphs and their characters by gradient descent, drawing each in proportion to its weight."""
    names = np.array(labels)
    own_embeddings = recognizer.embed_glyphs(glyphs)
    for character in sorted(set(labels) - set(recognizer.characters)):
        recognizer = recognizer.with_character(character, own_embeddings[names == character])
    number = {character: index for index, character in enumerate(recognizer.characters)}
    classes = np.array([number[label] for label in labels])
    active = np.union1d(classes, recognizer.score(own_embeddings, _RIVALS).classes)
    targets = np.searchsorted(active, classes)
    prototypes = recognizer.scale * np.r_[recognizer.prototypes[active], recognizer.rejects]
    priors = np.r_[recognizer.log_priors[active], recognizer.reject_priors]
    shares = weights / np.sqrt(np.bincount(targets))[targets]
    shares /= shares.sum()
    layers = from_graph(recognizer.graph)
    adam = _Adam(backprop.to_matrices(layers))
    strides = [layer.stride for layer in layers]

    def gradients(seed: int) -> list[np.ndarray]:
        rng = np.random.default_rng(seed)
        rows = rng.choice(len(names), _PART, p=shares)
        drawn = [_varied(glyphs[row], rng) for row in rows]
        embeddings, backward = backprop.forward(adam.matrices, strides, describe(drawn, recognizer.features))
        return backward(_errors(embeddings, prototypes, priors, targets[rows], recognizer.scale * MARGIN))

    steps = int(np.clip(_EPOCHS * len(names) / (_PARTS * _PART), _FEWEST_STEPS, _MOST_STEPS))
    with ThreadPoolExecutor(min(_PARTS, cores())) as threads:
        for step in range(steps):
            parts = threads.map(gradients, range(step * _PARTS, (step + 1) * _PARTS))
            rate = _RATE * min((step + 1) / _WARM_UP_STEPS, 1 - step / steps)
            adam.step([sum(each[1:], each[0]) for each in zip(*parts, strict=True)], rate)
            progress.report("learning", step + 1, steps)
    typical = describe(glyphs[:: len(glyphs) // 1000 + 1], recognizer.features)
    matrices = [
        new + _RETURN * (old - new) for old, new in zip(backprop.to_matrices(layers), adam.matrices, strict=True)
    ]
    return replace(recognizer, graph=to_graph(backprop.to_layers(matrices, layers), typical))


def _varied(glyph: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The glyph as another day and another scan might give it: slanted, stretched, heavier or lighter, or torn."""
    glyph = np.pad(glyph, max(glyph.shape) // 4 + 1)
    turn = np.eye(2) + rng.normal(0, _JITTER, (2, 2))
    centre = np.array(glyph.shape[::-1]) / 2
    glyph = cv2.warpAffine(glyph, np.c_[turn, centre - turn @ centre], glyph.shape[::-1])
    glyph = crop(cv2.addWeighted(glyph, rng.uniform(1, 2), glyph, 0, -rng.uniform(0, 100)))
    return surroundings.torn(glyph, rng) if rng.random() < _TORN else glyph


def _errors(
    embeddings: np.ndarray, prototypes: np.ndarray, priors: np.ndarray, targets: np.ndarray, margin: float
) -> np.ndarray:
    """The gradient, at the embeddings, of the softmax loss on their cosines with the prototypes."""
    lengths = np.linalg.norm(embeddings, axis=1, keepdims=True)
    truth = (np.arange(len(targets)), targets)
    directions = embeddings / lengths
    logits = directions @ prototypes.T + priors
    logits[truth] -= margin
    errors = np.exp(logits - log_sum(logits))
    errors[truth] -= 1
    errors = errors @ prototypes
    return (errors - directions * (errors * directions).sum(1, keepdims=True)) / lengths


class _Adam:
    def __init__(self, matrices: list[np.ndarray]) -> None:
        self.matrices = matrices
        self._steps = 0
        self._sizes = [np.sqrt((matrix[:-1] ** 2).mean(0)) for matrix in matrices]
        self._moments = [np.zeros((2, *matrix.shape), np.float32) for matrix in matrices]

    def step(self, gradients: list[np.ndarray], rate: float) -> None:
        self._steps += 1
        rate *= (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for matrix, size, moments, gradient in zip(self.matrices, self._sizes, self._moments, gradients, strict=True):
            moments[0] += 0.1 * (gradient - moments[0])
            moments[1] += 0.001 * (gradient**2 - moments[1])
            matrix -= rate * size * moments[0] / (np.sqrt(moments[1]) + 1e-6)
