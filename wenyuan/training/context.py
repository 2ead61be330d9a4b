"""Training the network that predicts a character from both its sides."""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from wenyuan.glyphs.recognizer import quantize
from wenyuan.language.context import FAR, LAYERS, NEAR, OFFSETS, ContextModel
from wenyuan.language.ngrams import UNKNOWN, LanguageModel
from wenyuan.training.accelerator import half_precision, on_device
from wenyuan.training.optimizer import Descent

# The commonest tokens of the trigram model are its own. All others are unknown to it.
_TOKENS = 9000
_EMBEDDING = 96
_WIDTH = 256
_TARGET_WIDTH = 128
_BATCH = 4096
_RATES = 0.012, 0.03
# This share of the context is hidden, as a misreading hides it.
_HIDDEN = 0.03


class _Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.characters = nn.Embedding(_TOKENS, _EMBEDDING)
        self.targets = nn.Embedding(_TOKENS, _TARGET_WIDTH)
        shapes = {"stem": ((2 * NEAR + 1) * _EMBEDDING, _WIDTH), "head": (_WIDTH, _TARGET_WIDTH)}
        for layer in range(LAYERS):
            shapes |= {f"gates{layer}": (_WIDTH, 2 * _WIDTH), f"out{layer}": (_WIDTH, _WIDTH)}
        self.layers = nn.ModuleDict({name: nn.Linear(*shape, bias=False) for name, shape in shapes.items()})
        self.characters.weight.data *= 0.3
        self.targets.weight.data *= 0.02

    def forward(self, windows: torch.Tensor, candidates: torch.Tensor) -> torch.Tensor:
        """The logits [N, K] of the same candidates [K] in each of some windows [N, len(OFFSETS)]."""
        near = self.characters(windows[:, : 2 * NEAR]).flatten(1)
        bag = functional.embedding_bag(windows[:, 2 * NEAR :], self.characters.weight)
        states = self.layers["stem"](torch.cat([near, bag], 1))
        for layer in range(LAYERS):
            values, gates = self.layers[f"gates{layer}"](_standardized(states)).chunk(2, 1)
            states = states + self.layers[f"out{layer}"](values * functional.relu(gates))
        return self.layers["head"](_standardized(states)) @ self.targets(candidates).T


def _standardized(states: torch.Tensor) -> torch.Tensor:
    return functional.rms_norm(states, (_WIDTH,), eps=1e-5)


def train(texts: list[str], language: LanguageModel, passes: float, checkpoint: Path) -> ContextModel:
    """Go through the texts so many times, on from the checkpoint if there is one."""
    is_known = language.form_tokens < _TOKENS
    model = ContextModel(language.forms[is_known], language.form_tokens[is_known], {})
    # A page does not show where a paragraph or a sentence ends.
    tokens = np.concatenate([model.encode("".join(text.split())).astype(np.int16) for text in texts])
    padded = np.pad(tokens, FAR, constant_values=UNKNOWN)
    order = np.random.default_rng(0).permutation(len(tokens)).astype(np.int32)
    torch.manual_seed(0)
    network = _Network()

    def losses(step: int) -> list[torch.Tensor]:
        places = order.take(step * _BATCH + np.arange(_BATCH), mode="wrap")
        windows = padded[places[:, None] + FAR + OFFSETS].astype(np.int64)
        windows[np.random.default_rng(step).random(windows.shape) < _HIDDEN] = UNKNOWN
        # The batch's own characters are the rivals. With their counts as a prior, the logits are left the gains.
        candidates, targets, counts = np.unique(tokens[places], return_inverse=True, return_counts=True)
        with half_precision():
            logits = network(on_device(windows), on_device(candidates).long())
        return [functional.cross_entropy(logits.float() + on_device(counts).log(), on_device(targets))]

    steps = max(1, round(passes * len(tokens) / _BATCH))
    Descent(network, list(network.layers.parameters()), _RATES, checkpoint).run(losses, steps, steps)
    weights: dict[str, np.ndarray] = {}
    for name, module in {"characters": network.characters, "targets": network.targets, **network.layers}.items():
        weights |= quantize(name, module.weight.detach().numpy(), 127 if name in network.layers else 31)
    return ContextModel(model.forms, model.form_tokens, weights)
