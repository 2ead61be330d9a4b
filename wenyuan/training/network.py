"""The network on direction maps, as PyTorch trains it. Reading needs only its weights, as an ONNX graph."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from wenyuan.glyphs.gradients import DIRECTIONS, MAP_CELLS
from wenyuan.glyphs.neural import MARGIN
from wenyuan.training.graph import Layer

EMBEDDING = 160
COSINE_SCALE = 26.0


class Network(nn.Module):
    """3 x 3 convolutions, each given as (channels, stride), and a linear embedding, with a prototype for each class."""

    def __init__(self, convolutions: Sequence[tuple[int, int]], log_priors: np.ndarray) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        channels, cells = DIRECTIONS, MAP_CELLS
        for width, stride in convolutions:
            layers += [nn.Conv2d(channels, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width), nn.ReLU(True)]
            channels, cells = width, cells // stride
        self.convolutions = nn.Sequential(*layers)
        self.linear = nn.Linear(channels * cells**2, EMBEDDING, bias=False)
        self.standardize = nn.BatchNorm1d(EMBEDDING)
        self.prototypes = nn.Parameter(torch.randn(len(log_priors), EMBEDDING) * 0.02)
        # With the priors as a fixed bias, the prototypes are left to model shape alone.
        self.log_priors = torch.tensor(log_priors, dtype=torch.float32)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        maps = features.view(-1, DIRECTIONS, MAP_CELLS, MAP_CELLS).contiguous(memory_format=torch.channels_last)
        return functional.normalize(self.standardize(self.linear(self.convolutions(maps).flatten(1))))

    def loss(self, features: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        logits = torch.addmm(self.log_priors, self(features) * COSINE_SCALE, functional.normalize(self.prototypes).T)
        with torch.no_grad():
            logits[torch.arange(len(labels)), labels] -= COSINE_SCALE * MARGIN
        return functional.cross_entropy(logits, labels)

    def layers(self) -> list[Layer]:
        """The weights, with batch normalization folded in."""
        self.eval()
        modules = list(self.convolutions)
        fused = [nn.utils.fuse_conv_bn_eval(*modules[at : at + 2]) for at in range(0, len(modules), 3)]
        fused.append(nn.utils.fuse_linear_bn_eval(self.linear, self.standardize))
        return [
            Layer(
                each.weight.detach().contiguous().numpy(), each.bias.detach().numpy(), *getattr(each, "stride", ())[:1]
            )
            for each in fused
        ]
