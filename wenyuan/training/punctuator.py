"""Training the punctuator: gated, dilated convolutions over the embeddings of characters and of their pairs."""

import io
import logging
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import nn
from torch.nn import functional

from wenyuan.edition.punctuator import MARKS, UNKNOWN, Punctuator, TitlePart
from wenyuan.training.accelerator import half_precision, on_device
from wenyuan.training.optimizer import Descent
from wenyuan.training.punctuation_texts import UNSTATED, PunctuatedText

_WIDTH = 128
_GATES = 160
_PAIR_WIDTH = 24
_DILATIONS = 1, 1, 2, 4, 1, 3, 8, 2, 5, 1, 4, 6, 1
_LENGTH = 256
_BATCH = 32
_RATES = 0.012, 0.02
# So many of the characters and pairs are hidden, as a misreading or a rare word hides them.
_HIDDEN_CHARACTERS = 0.01
_HIDDEN_PAIRS = 0.3


class _Layer(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(_WIDTH, elementwise_affine=False)
        self.gates = nn.Linear(3 * _WIDTH, 2 * _GATES)
        self.out = nn.Linear(_GATES, _WIDTH, bias=False)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        own = self.norm(states)
        step = self.dilation
        padded = functional.pad(own, (0, 0, step, step))
        window = torch.cat([padded[:, : -2 * step], own, padded[:, 2 * step :]], 2)
        values, gates = self.gates(window).split(_GATES, 2)
        return states + self.out(values * functional.relu(gates))


class _Network(nn.Module):
    def __init__(self, characters: int, pairs: int) -> None:
        super().__init__()
        self.characters = nn.Embedding(characters, _WIDTH)
        self.pairs = nn.Embedding(pairs, _PAIR_WIDTH)
        self.widen = nn.Linear(_PAIR_WIDTH, _WIDTH, bias=False)
        self.layers = nn.Sequential(*map(_Layer, _DILATIONS))
        self.head = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 1 + len(MARKS) + len(TitlePart)))
        self.characters.weight.data *= 0.3
        self.pairs.weight.data *= 0.02

    def forward(self, tokens: torch.Tensor, pairs: torch.Tensor) -> torch.Tensor:
        states = self.widen(self.pairs(pairs))
        return self.head(self.layers(states + self.characters(tokens).to(states.dtype)).float())


def train(text: PunctuatedText, passes: float, checkpoint: Path) -> Punctuator:
    """Go through the text so many times, on from the checkpoint if there is one."""
    torch.manual_seed(0)
    network = _Network(int(text.vocabulary.tokens.max()) + 1, len(text.vocabulary.pairs) + 1)
    windows = max(1, len(text.tokens) // _LENGTH)

    def losses(step: int) -> list[torch.Tensor]:
        rounds, first = divmod(step * _BATCH, windows)
        order = np.random.default_rng(rounds)
        starts = order.permutation(windows).take(first + np.arange(_BATCH), mode="wrap") * _LENGTH
        places = (starts[:, None] + order.integers(_LENGTH) + np.arange(_LENGTH)) % len(text.tokens)
        rng = np.random.default_rng(step)
        hidden = rng.random(places.shape) < _HIDDEN_CHARACTERS
        pairs = text.pairs[places] * ~(hidden | np.roll(hidden, -1) | (rng.random(places.shape) < _HIDDEN_PAIRS))
        with half_precision():
            logits = network(on_device(np.where(hidden, UNKNOWN, text.tokens[places])), on_device(pairs))
        heads = logits.float().flatten(0, 1).split([1 + len(MARKS), len(TitlePart)], 1)
        truths = (on_device(each[places]).long().flatten() for each in (text.marks, text.titles))
        return [
            functional.cross_entropy(head, truth, ignore_index=UNSTATED, reduction="sum") / places.size
            for head, truth in zip(heads, truths, strict=True)
        ]

    steps = max(1, round(passes * windows / _BATCH))
    matrices = [each for each in network.layers.parameters() if each.ndim > 1]
    Descent(network, matrices, _RATES, checkpoint).run(losses, steps, steps)
    return Punctuator(text.vocabulary, _graph(network))


def _graph(network: _Network) -> bytes:
    """With its embeddings and weights in 8 bits."""
    stream = io.BytesIO()
    example = torch.zeros((1, 40), dtype=torch.int32)
    names = ["tokens", "pairs"]
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), TemporaryDirectory() as folder:
            axes = {name: {1: "length"} for name in names}
            torch.onnx.export(
                network.eval(),
                (example, example),
                stream,
                input_names=names,
                dynamic_axes=axes,
                opset_version=17,
                dynamo=False,
            )
            path = Path(folder) / "graph.onnx"
            quantization.quantize_dynamic(
                onnx.load_from_string(stream.getvalue()), path, per_channel=True, reduce_range=True
            )
            return path.read_bytes()
    finally:
        logging.disable(logging.NOTSET)
