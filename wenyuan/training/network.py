"""The network on direction maps, as PyTorch trains it. Reading needs only its weights, as an ONNX graph."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional

from wenyuan.glyphs.gradients import MAP_CELLS
from wenyuan.glyphs.neural import MARGIN
from wenyuan.training.accelerator import half_precision
from wenyuan.training.graph import Layer

EMBEDDING = 160
COSINE_SCALE = 26.0
# Weight decay and Adam's steps balance at about this length.
_TRAINED_PROTOTYPE_LENGTH = 4.0


class Network(nn.Module):
    """3 x 3 convolutions, each given as (channels, stride), and a linear embedding, with a prototype for each class."""

    def __init__(self, planes: int, convolutions: Sequence[tuple[int, int]], classes: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        channels = planes
        cells = MAP_CELLS
        for width, stride in convolutions:
            layers += [nn.Conv2d(channels, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width), nn.ReLU(True)]
            channels = width
            cells = cells // stride
        self.convolutions = nn.Sequential(*layers)
        self.linear = nn.Linear(channels * cells**2, EMBEDDING, bias=False)
        self.standardize = nn.BatchNorm1d(EMBEDDING)
        self.prototypes = nn.Parameter(torch.randn(classes, EMBEDDING) * 0.02)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        maps = features.view(len(features), -1, MAP_CELLS, MAP_CELLS).contiguous(memory_format=torch.channels_last)
        with half_precision():
            embeddings = self.linear(self.convolutions(maps).flatten(1))
        return functional.normalize(self.standardize(embeddings.float()))

    def loss(
        self, features: torch.Tensor, classes: torch.Tensor, is_right: torch.Tensor, biases: torch.Tensor
    ) -> torch.Tensor:
        """Cross-entropy among some classes [K], with log priors `biases` [N, K].

        Of the classes that may be right, the likeliest is taught, so that a glyph is not shared among its forms.
        """
        prototypes = functional.normalize(self.prototypes.index_select(0, classes))
        logits = torch.addmm(biases, self(features) * COSINE_SCALE, prototypes.T)
        taught = logits.detach().masked_fill(~is_right, -torch.inf).argmax(1)
        margins = torch.zeros_like(logits).scatter_(1, taught[:, None], COSINE_SCALE * MARGIN)
        return functional.cross_entropy(logits - margins, taught)

    @torch.no_grad()
    def start_from(self, layers: Sequence[Layer], prototypes: torch.Tensor, features: torch.Tensor) -> None:
        """Take over a stored network, whose batch normalization is found again on these typical features.

        Planes that it did not read begin with no weight.
        """
        self.prototypes.copy_(_TRAINED_PROTOTYPE_LENGTH * functional.normalize(prototypes))
        modules = [*self.convolutions, nn.Flatten(), self.linear, self.standardize]
        values = features.view(len(features), -1, MAP_CELLS, MAP_CELLS)
        stored = iter(layers)
        for module in modules:
            if isinstance(module, nn.Conv2d | nn.Linear):
                weight, bias = map(torch.tensor, next(stored)[:2])
                lengths = weight.flatten(1).norm(dim=1).clamp(min=1e-9)
                module.weight.zero_()[:, : weight.shape[1]] = weight / lengths.view(-1, *[1] * (weight.ndim - 1))
            elif isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
                variances, means = torch.var_mean(values.transpose(0, 1).flatten(1), dim=1)
                module.weight.copy_(lengths * (variances + module.eps).sqrt())
                module.bias.copy_(lengths * means + bias)
                module.running_mean = means
                module.running_var = variances
            values = module(values)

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
