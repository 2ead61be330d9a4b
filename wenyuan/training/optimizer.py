"""Gradient descent with checkpoints, for every network that is trained here."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import nn

from wenyuan.io import progress
from wenyuan.io.files import replacing
from wenyuan.training.accelerator import DEVICE, half_precision

_DECAY = 0.04
_WARM_UP_STEPS = 40
_CHECKPOINT_SECONDS = 30
# Five rounds of this odd polynomial bring all but the least singular values near to 1.
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
_ROUNDS = 5

logger = logging.getLogger(__name__)


@contextmanager
def _flushing_denormals() -> Iterator[None]:
    """Tiny gradients slow a processor many times over. The setting is the whole thread's, so it is undone."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


class Descent:
    """Muon for the `matrices` and AdamW for the other weights. It goes on from the checkpoint if there is one.

    The network is on the GPU, if there is one, only while it learns.
    """

    def __init__(
        self, network: nn.Module, matrices: Sequence[torch.Tensor], rates: tuple[float, float], checkpoint: Path
    ) -> None:
        self.network = network.to(DEVICE)
        self.checkpoint = checkpoint
        self.done = 0
        self._matrix_rate, self._other_rate = rates
        # Matrices of one shape are stacked, and take their step together.
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        self._stacks = list(by_shape.values())
        self._momenta = [torch.zeros((len(stack), *shape), device=DEVICE) for shape, stack in by_shape.items()]
        others = [each for each in network.parameters() if not any(each is matrix for matrix in matrices)]
        self._adam = torch.optim.AdamW(others, self._other_rate, (0.9, 0.995), weight_decay=_DECAY, fused=True)
        if checkpoint.exists():
            saved = torch.load(checkpoint, DEVICE, weights_only=True)
            network.load_state_dict(saved["network"])
            self._adam.load_state_dict(saved["adam"])
            self._momenta = saved["momenta"]
            self.done = saved["step"]
        network.cpu().eval()

    @_flushing_denormals()
    def run(self, losses: Callable[[int], Sequence[torch.Tensor]], until: int, steps: int) -> None:
        """Take the steps up to `until` of a schedule of `steps`. `losses` gives the terms of a step's loss."""
        self.network.to(DEVICE).train()
        recent = []
        saved_at = time.monotonic()
        for step in range(self.done + 1, until + 1):
            terms = torch.stack(list(losses(step)))
            self.network.zero_grad()
            terms.sum().backward()
            self._step(min(step / _WARM_UP_STEPS, 1, 0.01 + 1.4 * (1 - step / steps)))
            self.done = step
            progress.report("steps of training", step, steps)
            recent.append(terms.detach())
            if time.monotonic() - saved_at > _CHECKPOINT_SECONDS or step == until:
                logger.info("step %d of %d: loss %s", step, steps, torch.stack(recent).mean(0).cpu().numpy().round(3))
                recent.clear()
                self._save()
                saved_at = time.monotonic()
        self.network.cpu().eval()

    def _step(self, rate: float) -> None:
        self._adam.param_groups[0]["lr"] = self._other_rate * rate
        self._adam.step()
        for stack, momenta in zip(self._stacks, self._momenta, strict=True):
            _orthogonal_step(stack, momenta, self._matrix_rate * rate)

    def _save(self) -> None:
        state = {"network": self.network.state_dict(), "adam": self._adam.state_dict()}
        with replacing(self.checkpoint) as partial, partial.open("wb") as stream:
            torch.save(state | {"momenta": self._momenta, "step": self.done}, stream)


@torch.no_grad()
def _orthogonal_step(matrices: Sequence[torch.Tensor], momenta: torch.Tensor, rate: float) -> None:
    """Muon (Jordan, 2024): step along the momentum with its singular values made equal.

    PyTorch's own takes no convolutions and always computes in bfloat16, which most processors emulate slowly.
    """
    gradients = torch.stack([matrix.grad for matrix in matrices if matrix.grad is not None])
    assert len(gradients) == len(matrices)
    momenta.lerp_(gradients, 0.1)
    updates = _orthogonalized(gradients.lerp(momenta, 0.9).flatten(2))
    for matrix, update in zip(matrices, updates.reshape(momenta.shape), strict=True):
        matrix.mul_(1 - rate * _DECAY).sub_(update, alpha=rate)


def _orthogonalized(matrices: torch.Tensor) -> torch.Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalized(matrices.mT).mT
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    with half_precision():
        for _ in range(_ROUNDS):
            squares = matrices @ matrices.mT
            factors = torch.baddbmm(squares, squares, squares, beta=cubic, alpha=quintic)
            matrices = torch.baddbmm(matrices, factors, matrices, beta=linear)
    return matrices.float()
