"""Training the network on freshly drawn glyphs, with checkpoints. No glyph is seen twice."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from wenyuan.files import replacing
from wenyuan.glyphs.features import describe
from wenyuan.synthesis.scribe import Scribe
from wenyuan.training.network import Network

BATCH = 384
# The share of samples given to each kind of non-character: part, half, stacked, abreast, dirt.
NON_CHARACTER_SHARES = (0.035, 0.015, 0.045, 0.02, 0.015)
_MATRIX_RATE, _PROTOTYPE_RATE, _DECAY = 0.012, 0.006, 0.04
_WARM_UP_STEPS, _CHECKPOINT_STEPS = 40, 100

logger = logging.getLogger(__name__)


def class_priors(counts: np.ndarray) -> np.ndarray:
    """How often to draw each character, then each non-character: common ones more, but none never."""
    weights = (counts / counts.sum() + 3e-7) ** 0.42
    return np.r_[weights / weights.sum() * (1 - sum(NON_CHARACTER_SHARES)), NON_CHARACTER_SHARES]


def draw_batch(scribe: Scribe, priors: np.ndarray, size: int, rng: np.random.Generator) -> tuple[list, np.ndarray]:
    """Glyphs and their labels. Labels past the last character are kinds of non-character."""
    known = len(scribe.characters)
    labels = np.sort(rng.choice(len(priors), size, p=priors))
    # Wrong cuts come from running text, where common characters are commoner still.
    running = priors[:known] ** 1.5
    pairs = rng.choice(known, (size, 2), p=running / running.sum())
    glyphs = scribe.glyphs(labels[labels < known], rng)
    glyphs += [
        scribe.non_character(labels[row] - known, pairs[row, 0], pairs[row, 1], rng) for row in range(len(glyphs), size)
    ]
    return glyphs, labels


def train(
    convolutions: Sequence[tuple[int, int]], scribe: Scribe, priors: np.ndarray, samples: int, checkpoint: Path
) -> Network:
    """Train on `samples` glyphs, going on from the checkpoint if there is one."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network = Network(convolutions, np.log(priors))
    network.convolutions.to(memory_format=torch.channels_last)
    matrices = [each for name, each in network.named_parameters() if each.ndim > 1 and name != "prototypes"]
    others = [each for name, each in network.named_parameters() if each.ndim == 1 or name == "prototypes"]
    momenta = [torch.zeros_like(matrix) for matrix in matrices]
    adam = torch.optim.AdamW(others, _PROTOTYPE_RATE, (0.9, 0.995), weight_decay=_DECAY, fused=True)
    done, steps, loss_sum = 0, max(1, samples // BATCH), 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        network.load_state_dict(saved["network"])
        adam.load_state_dict(saved["adam"])
        momenta, done = saved["momenta"], saved["step"]
    for step in range(done + 1, steps + 1):
        rate = min(step / _WARM_UP_STEPS, 1, 0.01 + 1.4 * (1 - step / steps))
        glyphs, labels = draw_batch(scribe, priors, BATCH, np.random.default_rng(step))
        loss = network.loss(torch.from_numpy(describe(glyphs, "maps")), torch.from_numpy(labels))
        network.zero_grad()
        loss.backward()
        adam.param_groups[0]["lr"] = _PROTOTYPE_RATE * rate
        adam.step()
        for matrix, momentum in zip(matrices, momenta, strict=True):
            _orthogonal_step(matrix, momentum, _MATRIX_RATE * rate)
        loss_sum += loss.item()
        if step % _CHECKPOINT_STEPS == 0 or step == steps:
            logger.info("step %d of %d: loss %.3f", step, steps, loss_sum / ((step - 1) % _CHECKPOINT_STEPS + 1))
            loss_sum = 0.0
            state = {"network": network.state_dict(), "adam": adam.state_dict(), "momenta": momenta, "step": step}
            with replacing(checkpoint) as partial, partial.open("wb") as stream:
                torch.save(state, stream)
    return network.eval()


@torch.no_grad()
def _orthogonal_step(matrix: torch.Tensor, momentum: torch.Tensor, rate: float) -> None:
    """Muon (Jordan, 2024): step along the momentum with its singular values made equal.

    PyTorch's own takes no convolutions and computes in bfloat16, which most processors emulate slowly.
    """
    assert matrix.grad is not None
    momentum.lerp_(matrix.grad, 0.1)
    update = matrix.grad.lerp(momentum, 0.9).flatten(1)
    spectrum, basis = torch.linalg.eigh(update @ update.T)
    whitening = (basis * (spectrum.clamp(min=0) + spectrum[-1] * 1e-5 + 1e-20).rsqrt()) @ basis.T
    matrix.mul_(1 - rate * _DECAY).sub_((whitening @ update).view(matrix.shape), alpha=rate)
