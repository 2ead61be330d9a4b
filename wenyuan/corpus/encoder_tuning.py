"""Tuning an encoder to a corpus's labels, by low-rank adapters (LoRA: Hu and others, 2021)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from wenyuan.corpus.encoder import Encoder, Network
from wenyuan.corpus.model import Linear
from wenyuan.io import progress

_RANK = 16
_STEP_TEXTS = 24
_ADAPTER_RATE = 8e-4
_HEAD_RATE = 2e-3
# The rates rise during this share of the steps, and then fall to nothing.
_WARM_UP = 0.08
# Real labels hold mistakes, which a network would otherwise learn by heart.
_LABEL_SMOOTHING = 0.05


class Tuned(NamedTuple):
    encoder: Encoder
    head: Linear
    scores: np.ndarray  # [N, classes]: of each text, just before it was last learned from


def tune(encoder: Encoder, texts: Sequence[str], classes: np.ndarray, count: int, is_held: np.ndarray) -> Tuned:
    """The held texts come last, and once. So they are learned from too, and yet their scores are of unseen texts."""
    network = Network.load(encoder.name)
    import torch

    adapters = _new_adapters(network)
    head = torch.nn.Linear(network.width, count)
    torch.nn.init.zeros_(head.weight)
    torch.nn.init.zeros_(head.bias)
    groups = [{"params": adapters.values(), "lr": _ADAPTER_RATE}, {"params": head.parameters(), "lr": _HEAD_RATE}]
    optimizer = torch.optim.AdamW(groups)
    steps = _steps(is_held, encoder.passes)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda done: _rate((done + 0.5) / len(steps)))
    targets = torch.tensor(classes)
    balance = torch.tensor(compute_sample_weight("balanced", classes)).float()
    scores = np.zeros((len(texts), count), np.float32)
    with network.adapted(adapters):
        for number, step in enumerate(steps, 1):
            for places, states in network.states([texts[row] for row in step]):
                rows = step[places]
                logits = head(states)
                scores[rows] = logits.detach().numpy()
                losses = torch.nn.functional.cross_entropy(
                    logits, targets[rows], reduction="none", label_smoothing=_LABEL_SMOOTHING
                )
                (losses @ balance[rows] / len(step)).backward()
            torch.nn.utils.clip_grad_norm_([*adapters.values(), *head.parameters()], 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            progress.report("steps of tuning", number, len(steps))
    learned = {name: matrix.detach().half().numpy() for name, matrix in adapters.items()}
    linear = Linear(head.weight.detach().numpy().T, head.bias.detach().numpy())
    return Tuned(replace(encoder, adapters=learned), linear, scores)


def _new_adapters(network: Network) -> dict[str, Any]:
    """They change nothing yet."""
    import torch

    generator = torch.Generator().manual_seed(0)
    adapters = {}
    for name, layer in network.linear_layers().items():
        down = torch.randn(layer.in_features, _RANK, generator=generator) / layer.in_features**0.5
        adapters[f"{name}.down"] = down.requires_grad_()
        adapters[f"{name}.up"] = torch.zeros(_RANK, layer.out_features, requires_grad=True)
    return adapters


def _steps(is_held: np.ndarray, passes: int) -> list[np.ndarray]:
    """The rows that each step learns from."""
    rng = np.random.default_rng(0)
    parts = [np.flatnonzero(~is_held)] * passes + [np.flatnonzero(is_held)]
    order = np.concatenate([rng.permutation(part) for part in parts])
    return [order[start : start + _STEP_TEXTS] for start in range(0, len(order), _STEP_TEXTS)]


def _rate(done: float) -> float:
    return max(0, min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP)))
