"""Training the line reader on set strips, and storing it as an 8-bit ONNX graph."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from wenyuan.layout.typeset import outputs
from wenyuan.layout.typeset.outputs import EM, FRAME, HEIGHT
from wenyuan.training.accelerator import half_precision
from wenyuan.training.graph import exported, quantized
from wenyuan.training.optimizer import Descent
from wenyuan.training.supply import batches
from wenyuan.training.typesetting.strips import LabelledStrip, StripSetter

_BATCH_STRIPS = 24
_RATES = 0.012, 0.005
_WIDTH = 144
_DILATIONS = (1, 2, 4, 8)
# A frame's claim to be a sign's middle falls off over this share of the sign's length, and at least so many pixels.
_SPREAD = 0.17
_LEAST_SPREAD = 1.7
# Frames with this claim also learn the sign's box and class. Han glyphs are many and easy, and count for less.
_CORE = 0.15
_HAN_WEIGHT = 0.5
_MIDDLE_WEIGHT = 8.0
_BOX_WEIGHT = 3.0


class Targets(NamedTuple):
    middle: np.ndarray  # [F]
    weight: np.ndarray  # [F]
    box: np.ndarray  # [F, 4]
    label: np.ndarray  # [F]


def _convolution(before: int, after: int, kernel: tuple[int, int], **options: tuple[int, int]) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(before, after, kernel, bias=False, **options), nn.BatchNorm2d(after), nn.ReLU(True))


class LineNetwork(nn.Module):
    """From strips [N, 2, HEIGHT, W] to frames [N, channels, 1, W / FRAME]. The second plane is 1 for a column."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            _convolution(2, 16, (4, 4), stride=(2, 2), padding=(1, 1)),
            _convolution(16, 40, (3, 4), stride=(2, 2), padding=(1, 1)),
            _convolution(40, 64, (3, 3), stride=(2, 1), padding=(1, 1)),
            _convolution(64, _WIDTH, (HEIGHT // 8, 1)),
        )
        self.context = nn.ModuleList(
            _convolution(_WIDTH, _WIDTH, (1, 3), dilation=(1, step), padding=(0, step)) for step in _DILATIONS
        )
        self.head = nn.Sequential(_convolution(_WIDTH, _WIDTH, (1, 1)), nn.Conv2d(_WIDTH, outputs.LOGITS.stop, 1))
        self.head[-1].weight.data *= 0.2

    def forward(self, strips: torch.Tensor) -> torch.Tensor:
        frames = self.stem(strips)
        for layer in self.context:
            frames = frames + layer(frames)
        return self.head(frames)

    def losses(self, batch: list[torch.Tensor]) -> list[torch.Tensor]:
        """For strips in bytes, followed by the fields of their `Targets`."""
        strips, middle, weight, box, label = batch
        with half_precision():
            frames = self((strips / 255).contiguous(memory_format=torch.channels_last))
        frames = frames.float()[:, :, 0].permute(0, 2, 1)
        on_sign = weight > 0
        own = frames[on_sign]
        box = box[on_sign]
        weight = weight[on_sign] / weight.sum()
        return [
            _MIDDLE_WEIGHT * functional.binary_cross_entropy_with_logits(frames[..., outputs.MIDDLE], middle),
            _BOX_WEIGHT * weight @ (own[:, outputs.BOX] - box).abs().sum(1),
            weight @ functional.cross_entropy(own[:, outputs.LOGITS], label[on_sign], reduction="none"),
        ]


def targets_of(strip: LabelledStrip) -> Targets:
    along = FRAME * (np.arange(strip.darkness.shape[1] // FRAME) + 0.5)
    boxes = np.vstack([strip.boxes, [-1000, 0, -999, 1]])
    labels = np.append(strip.classes, 0)
    middles = (boxes[:, 0] + boxes[:, 2]) / 2
    spreads = np.maximum(_LEAST_SPREAD, _SPREAD * (boxes[:, 2] - boxes[:, 0]))
    # Distances are counted beyond that of the nearest frame, so that every sign's peak is 1.
    nearest = middles % FRAME - FRAME / 2
    claims = np.exp((nearest**2 - (along[:, None] - middles) ** 2) / (2 * spreads**2))
    owner = claims.argmax(1)
    claim = claims.max(1)
    weight = claim * (claim > _CORE) / spreads[owner] ** 0.7 * np.where(labels[owner] == 0, _HAN_WEIGHT, 1)
    box = (boxes[owner] - np.c_[along, np.full_like(along, HEIGHT / 2)][:, [0, 1, 0, 1]]) / EM
    return Targets(claim.astype(np.float32), weight.astype(np.float32), box.astype(np.float32), labels[owner])


def train(setter: StripSetter, steps: int, checkpoint: Path) -> bytes:
    """Train from the checkpoint, if there is one. Returns the graph, from `strips` to `frames`."""
    torch.manual_seed(0)
    network = LineNetwork().to(memory_format=torch.channels_last)
    ends = network.stem[0][0].weight, network.head[-1].weight
    matrices = [each for each in network.parameters() if each.ndim > 1 and all(each is not end for end in ends)]

    def draw(rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        strips = [setter.strip(rng) for _ in range(_BATCH_STRIPS)]
        return _planes(strips), *map(np.stack, zip(*map(targets_of, strips), strict=True))

    descent = Descent(network, matrices, _RATES, checkpoint)
    supply = batches(draw, descent.done)
    descent.run(lambda _: network.losses(next(supply)), steps, steps)
    typical = [draw(np.random.default_rng(seed))[0] / np.float32(255) for seed in range(8)]
    graph = exported(network, typical[0], ("strips", "frames"), {0: "count", 3: "length"})
    # Logits and boxes share the last layer, and no one step of 8 bits suits both.
    return quantized(graph, ({"strips": each} for each in typical), in_floats=[graph.graph.node[-1].name])


def _planes(strips: list[LabelledStrip]) -> np.ndarray:
    return np.array([(each.darkness, np.full_like(each.darkness, 255 * each.is_vertical)) for each in strips], np.uint8)
