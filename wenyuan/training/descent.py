"""Training the recognizer's network, with checkpoints."""

from collections import deque
from pathlib import Path

import numpy as np
import torch

from wenyuan.glyphs.features import PLANES, FeatureKind, describe
from wenyuan.glyphs.neural import NeuralRecognizer
from wenyuan.training.curriculum import Curriculum
from wenyuan.training.graph import from_graph
from wenyuan.training.network import Network
from wenyuan.training.optimizer import Descent

BATCH = 320
# (channels, stride) of each layer.
_CONVOLUTIONS = (32, 1), (64, 2), (64, 1), (128, 2), (128, 1)
_RATES = (0.012, 0.008)
_RATES_AFTER_START = (0.008, 0.005)
# A step compares its glyphs with their own classes and with about this many others, drawn by their priors.
_RIVALS = 3000
# Drawing a glyph costs as much as learning from it, so each is shown again this many steps later.
_REPEAT_STEPS = 150


def train(
    kind: FeatureKind, curriculum: Curriculum, samples: int, checkpoint: Path, start: NeuralRecognizer | None = None
) -> Network:
    """Train on `samples` glyphs: from the checkpoint if there is one, else from `start`, else from nothing."""
    torch.manual_seed(0)
    network = Network(PLANES[kind], _CONVOLUTIONS, len(curriculum.priors))
    network.convolutions.to(memory_format=torch.channels_last)
    if start is not None:
        typical = describe(curriculum.batch(1000, np.random.default_rng(0)).glyphs, kind)
        prototypes = _prototypes(start, curriculum.scribe.characters)
        network.start_from(from_graph(start.graph), torch.tensor(prototypes), torch.from_numpy(typical))
    matrices = [each for each in network.parameters() if each.ndim > 1 and each is not network.prototypes]
    # Real and drawn glyphs each have their own priors as a fixed bias. The prototypes are left to model shape alone,
    # and looking real is no evidence against a character that has no real sample.
    log_priors = np.log([curriculum.priors, curriculum.real_priors])
    probabilities = np.minimum(1, _RIVALS * np.maximum(curriculum.priors, curriculum.real_priors))
    recent: deque[tuple[np.ndarray, ...]] = deque(maxlen=_REPEAT_STEPS)

    def losses(step: int) -> list[torch.Tensor]:
        rng = np.random.default_rng(step)
        for _ in range(1 if len(recent) == _REPEAT_STEPS else 2):
            drawn = curriculum.batch(BATCH // 2, rng)
            recent.append((describe(drawn.glyphs, kind), drawn.labels, drawn.is_real.astype(int)))
        older = recent[0 if len(recent) == _REPEAT_STEPS else -2]
        features, labels, domains = map(np.concatenate, zip(older, recent[-1], strict=True))
        classes = np.union1d(labels, np.flatnonzero(rng.random(len(probabilities)) < probabilities))
        targets = np.searchsorted(classes, labels)
        # A rival that is seldom drawn stands for those that were not.
        biases = (log_priors[:, classes] - np.log(probabilities[classes])).astype(np.float32)[domains]
        biases[np.arange(BATCH), targets] = log_priors[domains, labels]
        return [network.loss(*map(torch.from_numpy, (features, classes, targets, biases)))]

    steps = max(1, samples // BATCH)
    Descent(network, matrices, _RATES if start is None else _RATES_AFTER_START, checkpoint).run(losses, steps, steps)
    return network


def _prototypes(start: NeuralRecognizer, characters: list[str]) -> np.ndarray:
    """Those of the characters, then of the non-characters. One that `start` lacks points anywhere."""
    known = dict(zip(start.characters, start.prototypes[:], strict=True))
    anywhere = np.random.default_rng(0).standard_normal((len(characters), start.rejects.shape[1]))
    return np.r_[[known.get(*pair) for pair in zip(characters, anywhere, strict=True)], start.rejects].astype(
        np.float32
    )
