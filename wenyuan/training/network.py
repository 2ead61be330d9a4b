"""The network on direction maps, as PyTorch trains it. Reading needs only the ONNX graph that it exports."""

from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxruntime import quantization
from torch import nn
from torch.nn import functional

from wenyuan.glyphs.gradients import DIRECTIONS, MAP_CELLS

EMBEDDING = 160
COSINE_SCALE = 26.0
# (channels, stride) of each 3 x 3 convolution.
_LAYERS = ((32, 1), (64, 2), (64, 1), (128, 2), (128, 1))
_MARGIN = 0.06


class Network(nn.Module):
    """Five convolutions and a linear embedding, compared by cosine with one prototype for each class."""

    def __init__(self, log_priors: np.ndarray) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        channels, cells = DIRECTIONS, MAP_CELLS
        for width, stride in _LAYERS:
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
            logits[torch.arange(len(labels)), labels] -= COSINE_SCALE * _MARGIN
        return functional.cross_entropy(logits, labels)

    def to_onnx(self) -> onnx.ModelProto:
        """A graph from `maps` [N, 8, 16, 16] to `embedding` [N, 160], with batch normalization folded in."""
        self.eval()
        modules = list(self.convolutions)
        nodes, weights, source = [], [], "maps"

        def store(name: str, layer: nn.Module) -> list[str]:
            for part, values in layer.named_parameters():
                weights.append(numpy_helper.from_array(values.detach().contiguous().numpy(), f"{name}.{part}"))
            return [f"{name}.weight", f"{name}.bias"]

        for index, (_, stride) in enumerate(_LAYERS):
            name = f"conv{index}"
            inputs = [source, *store(name, nn.utils.fuse_conv_bn_eval(modules[3 * index], modules[3 * index + 1]))]
            nodes.append(helper.make_node("Conv", inputs, [name], strides=[stride] * 2, pads=[1] * 4))
            source = f"relu{index}"
            nodes.append(helper.make_node("Relu", [name], [source]))
        linear = store("linear", nn.utils.fuse_linear_bn_eval(self.linear, self.standardize))
        nodes.append(helper.make_node("Flatten", [source], ["flat"]))
        nodes.append(helper.make_node("Gemm", ["flat", *linear], ["embedding"], transB=1))
        maps = helper.make_tensor_value_info("maps", onnx.TensorProto.FLOAT, ["N", DIRECTIONS, MAP_CELLS, MAP_CELLS])
        embedding = helper.make_tensor_value_info("embedding", onnx.TensorProto.FLOAT, ["N", EMBEDDING])
        graph = helper.make_graph(nodes, "wenyuan", [maps], [embedding], weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)


def quantized(graph: onnx.ModelProto, features: np.ndarray) -> bytes:
    """The graph in 8-bit integers, scaled to the ranges that these features [N, 2048] produce.

    Weights keep to 7 bits, without which processors that lack VNNI overflow and disagree with those that have it.
    """
    batches = iter(
        {"maps": batch} for batch in np.array_split(features.reshape(-1, DIRECTIONS, MAP_CELLS, MAP_CELLS), 30)
    )
    with TemporaryDirectory() as folder:
        quantization.quantize_static(
            graph,
            Path(folder) / "graph.onnx",
            SimpleNamespace(get_next=lambda: next(batches, None)),
            quantization.QuantFormat.QOperator,
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        return (Path(folder) / "graph.onnx").read_bytes()
