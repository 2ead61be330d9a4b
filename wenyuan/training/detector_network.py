"""The detector as PyTorch trains it: a small U-Net that marks glyph centres, as CenterNet (Zhou, 2019) does."""

from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional

from wenyuan.layout import outputs
from wenyuan.training.accelerator import half_precision

# For each level, from the output's stride to the coarsest: its channels, and its convolutions after the first.
_LEVELS = ((32, 1), (64, 1), (96, 1), (96, 2))
_STEM = 16
_HEAT_WEIGHT = 12.0
_RULE_WEIGHT = 3.0
_BOX_WEIGHT = 2.5
_ROLE_WEIGHT = 1.0
_DIRECTION_WEIGHT = 0.3


def _convolution(before: int, after: int, stride: int = 1, side: int = 3) -> nn.Sequential:
    layer = nn.Conv2d(before, after, side, stride, (side - 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(after), nn.ReLU(True))


class Losses(NamedTuple):
    heat: torch.Tensor
    rule: torch.Tensor
    box: torch.Tensor
    role: torch.Tensor
    direction: torch.Tensor


class DetectorNetwork(nn.Module):
    """From darkness [N, 1, H, W] in [0, 1] to the maps [N, CHANNELS, H / 4, W / 4] of `layout.outputs`."""

    def __init__(self) -> None:
        super().__init__()
        widths = [width for width, _ in _LEVELS]
        self.stem = _convolution(1, _STEM, 2, 4)
        self.down = nn.ModuleList(
            nn.Sequential(_convolution(before, width, 2), *(_convolution(width, width) for _ in range(depth)))
            for before, (width, depth) in zip([_STEM, *widths], _LEVELS, strict=False)
        )
        self.narrow = nn.ModuleList(_convolution(a, b, side=1) for a, b in zip(widths[1:], widths, strict=False))
        self.up = nn.ModuleList(_convolution(width, width) for width in widths[:-1])
        self.head = nn.Sequential(_convolution(widths[0], 48, side=1), nn.Conv2d(48, outputs.CHANNELS, 1))
        self.head[-1].bias.data[: outputs.HORIZONTAL] = -3

    def forward(self, darkness: torch.Tensor) -> torch.Tensor:
        maps = self.stem(darkness)
        levels = []
        for level in self.down:
            maps = level(maps)
            levels.append(maps)
        for finer, narrow, up in zip(levels[-2::-1], self.narrow[::-1], self.up[::-1], strict=True):
            maps = up(finer + functional.interpolate(narrow(maps), scale_factor=2.0))
        return self.head(maps)

    def losses(self, batch: list[torch.Tensor]) -> Losses:
        """For views [N, H, W] in bytes, followed by the fields of their `Targets`."""
        darkness, heat, known, weight, box, roles, horizontal, upright, exact = batch
        pixels = darkness[:, None] / 255
        with half_precision():
            maps = self(pixels.contiguous(memory_format=torch.channels_last))
        maps = maps.float().permute(0, 2, 3, 1)
        dense = functional.binary_cross_entropy_with_logits(maps[..., :3], heat, known, reduction="none")
        on_glyph = weight > 0
        cells = maps[on_glyph]
        weight = weight[on_glyph] / (weight.sum() + 1)
        box = box[on_glyph]
        upright = upright[on_glyph]
        # An offset matters in proportion to the glyph's size; the size of a thin stroke is never exact.
        sides = outputs.SIZE_UNIT * box[:, 2:].exp()
        shift = (cells[:, outputs.OFFSET] - box[:, :2]).abs() * outputs.OFFSET_UNIT / sides.amax(1, True).clamp(min=10)
        stretch = (cells[:, outputs.SIZE] - box[:, 2:]).abs() * sides / (sides + 4)
        log_roles = cells[:, outputs.ROLES].log_softmax(1)
        role = -log_roles.masked_fill(~roles[on_glyph], -1e4).logsumexp(1)
        direction = functional.binary_cross_entropy_with_logits(
            cells[:, outputs.HORIZONTAL], horizontal[on_glyph], reduction="none"
        )
        return Losses(
            _HEAT_WEIGHT * dense[..., : outputs.RULE].sum(-1).mean(),
            _RULE_WEIGHT * dense[..., outputs.RULE].mean(),
            _BOX_WEIGHT * weight @ ((2 * shift + stretch).sum(1) * exact[on_glyph]),
            _ROLE_WEIGHT * weight @ (upright * role),
            _DIRECTION_WEIGHT * weight @ (upright * direction),
        )
