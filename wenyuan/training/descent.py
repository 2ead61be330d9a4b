"""Training the recognizer's network, with checkpoints."""

import math
from pathlib import Path

import numpy as np
import torch

from wenyuan.glyphs.features import PLANES, STEPS, FeatureKind, describe, extract_each
from wenyuan.glyphs.neural import NeuralRecognizer
from wenyuan.training.accelerator import DEVICE, on_device
from wenyuan.training.curriculum import Curriculum
from wenyuan.training.graph import from_graph
from wenyuan.training.network import Network
from wenyuan.training.optimizer import Descent
from wenyuan.training.supply import batches

FEATURES: FeatureKind = "maps+pixels"
# (channels, stride) of each layer.
_CONVOLUTIONS = (32, 1), (64, 2), (64, 1), (128, 2), (128, 1)
_RATES = (0.012, 0.008)
_RATES_AFTER_START = (0.008, 0.005)
# A step draws so many times the square root of all the glyphs, as a longer training gains from steadier steps.
_DRAW_FACTOR = 0.2
# A step compares its glyphs with their own classes and with about this many others, drawn by their priors.
_RIVALS = 3000


def train(curriculum: Curriculum, samples: int, checkpoint: Path, start: NeuralRecognizer | None = None) -> Network:
    """Show it `samples` glyphs: from the checkpoint if there is one, else from `start`, else from nothing."""
    torch.manual_seed(0)
    network = Network(PLANES[FEATURES], _CONVOLUTIONS, len(curriculum.priors))
    network.convolutions.to(memory_format=torch.channels_last)
    if start is not None:
        typical = describe(curriculum.batch(1000, np.random.default_rng(0)).glyphs, FEATURES)
        prototypes = _prototypes(start, curriculum.scribe.characters)
        network.start_from(from_graph(start.graph), torch.tensor(prototypes), torch.from_numpy(typical))
    matrices = [each for each in network.parameters() if each.ndim > 1 and each is not network.prototypes]
    # Real and drawn glyphs each have their own priors as a fixed bias. The prototypes are left to model shape alone,
    # and looking real is no evidence against a character that has no real sample.
    log_priors = torch.tensor(np.log([curriculum.priors, curriculum.real_priors]), dtype=torch.float32, device=DEVICE)
    rival_probabilities = (_RIVALS * log_priors.amax(0).exp()).clamp(max=1)
    names = on_device(curriculum.names)
    # Batch normalization needs two glyphs.
    batch_size = max(2, math.ceil(_DRAW_FACTOR * samples**0.5))
    steps = max(1, samples // batch_size)

    def draw(rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        drawn = curriculum.batch(batch_size, rng)
        return extract_each(drawn.glyphs, FEATURES, "nonlinear"), drawn.labels, drawn.is_real.astype(int)

    def losses(_step: int) -> list[torch.Tensor]:
        features, labels, domains = next(supply)
        is_named = torch.zeros_like(names, dtype=torch.bool).index_fill(0, names[labels], True)[names]
        is_compared = is_named | (torch.rand_like(rival_probabilities) < rival_probabilities)
        classes = is_compared.nonzero()[:, 0]
        is_form = names[labels, None] == names[classes]
        is_right = (labels[:, None] == classes) | (is_form & domains[:, None].bool())
        # A rival that is seldom drawn stands for those that were not.
        biases = log_priors[:, classes][domains] - rival_probabilities[classes].log() * ~is_form
        return [network.loss(features * STEPS[FEATURES], classes, is_right, biases)]

    descent = Descent(network, matrices, _RATES if start is None else _RATES_AFTER_START, checkpoint)
    supply = batches(draw, descent.done)
    descent.run(losses, steps, steps)
    return network


def _prototypes(start: NeuralRecognizer, characters: list[str]) -> np.ndarray:
    """Those of the characters, then of the non-characters. One that `start` lacks points anywhere."""
    known = dict(zip(start.characters, start.prototypes[:], strict=True))
    anywhere = np.random.default_rng(0).standard_normal((len(characters), start.rejects.shape[1]))
    return np.r_[[known.get(*pair) for pair in zip(characters, anywhere, strict=True)], start.rejects].astype(
        np.float32
    )
