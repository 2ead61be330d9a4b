"""Gradient descent with checkpoints, for every network that is trained here."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from wenyuan.io.files import replacing

_DECAY = 0.04
_WARM_UP_STEPS = 40
_CHECKPOINT_STEPS = 100

logger = logging.getLogger(__name__)


def half_precision() -> torch.autocast:
    """A context that computes in bfloat16, on a processor that has the instructions. It is nearly twice as fast."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


class Descent:
    """Muon for the `matrices` and AdamW for the other weights. It goes on from the checkpoint if there is one."""

    def __init__(
        self, network: nn.Module, matrices: Sequence[torch.Tensor], rates: tuple[float, float], checkpoint: Path
    ) -> None:
        torch.set_flush_denormal(True)
        self.network = network
        self.checkpoint = checkpoint
        self.done = 0
        self._matrices = matrices
        self._matrix_rate, self._other_rate = rates
        self._momenta = [torch.zeros_like(matrix) for matrix in matrices]
        others = [each for each in network.parameters() if not any(each is matrix for matrix in matrices)]
        self._adam = torch.optim.AdamW(others, self._other_rate, (0.9, 0.995), weight_decay=_DECAY, fused=True)
        if checkpoint.exists():
            saved = torch.load(checkpoint, weights_only=True)
            network.load_state_dict(saved["network"])
            self._adam.load_state_dict(saved["adam"])
            self._momenta = saved["momenta"]
            self.done = saved["step"]

    def run(self, losses: Callable[[int], Sequence[torch.Tensor]], until: int, steps: int) -> None:
        """Take the steps up to `until` of a schedule of `steps`. `losses` gives the terms of a step's loss."""
        self.network.train()
        recent = []
        for step in range(self.done + 1, until + 1):
            terms = losses(step)
            self.network.zero_grad()
            torch.stack(list(terms)).sum().backward()
            self._step(min(step / _WARM_UP_STEPS, 1, 0.01 + 1.4 * (1 - step / steps)))
            self.done = step
            recent.append([term.item() for term in terms])
            if step % _CHECKPOINT_STEPS == 0 or step == until:
                logger.info("step %d of %d: loss %s", step, steps, np.mean(recent, axis=0).round(3))
                recent.clear()
                self._save()
        self.network.eval()

    def _step(self, rate: float) -> None:
        self._adam.param_groups[0]["lr"] = self._other_rate * rate
        self._adam.step()
        for matrix, momentum in zip(self._matrices, self._momenta, strict=True):
            _orthogonal_step(matrix, momentum, self._matrix_rate * rate)

    def _save(self) -> None:
        state = {"network": self.network.state_dict(), "adam": self._adam.state_dict()}
        with replacing(self.checkpoint) as partial, partial.open("wb") as stream:
            torch.save(state | {"momenta": self._momenta, "step": self.done}, stream)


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
