"""Between a network's weights and the 8-bit ONNX graph that a model stores."""

import io
import logging
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime import quantization

from wenyuan.glyphs.gradients import MAP_CELLS


class Layer(NamedTuple):
    """A 3 x 3 convolution [out, in, 3, 3] with its ReLU; or, last, the linear map [out, in] to the embedding."""

    weight: np.ndarray
    bias: np.ndarray
    stride: int = 1


def to_graph(layers: Sequence[Layer], features: np.ndarray) -> bytes:
    """A graph from `maps` [N, planes, 16, 16] to `embedding`, scaled to the ranges that these features produce."""
    maps = features.reshape(len(features), -1, MAP_CELLS, MAP_CELLS)
    return quantized(_float_graph(layers), ({"maps": maps[start : start + 50]} for start in range(0, len(maps), 50)))


def exported(network: Any, example: np.ndarray, names: tuple[str, str], free_axes: dict[int, str]) -> onnx.ModelProto:
    """A PyTorch network as a graph in floats, with these names for its input and its output."""
    import torch

    stream = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            (torch.from_numpy(example),),
            stream,
            input_names=names[:1],
            output_names=names[1:],
            dynamic_axes={names[0]: free_axes},
            opset_version=17,
            dynamo=False,
        )
    return onnx.load_from_string(stream.getvalue())


def quantized(graph: onnx.ModelProto, batches: Iterator[dict[str, np.ndarray]], in_floats: Sequence[str] = ()) -> bytes:
    """A graph in 8-bit integers, but for the nodes named `in_floats`. The batches show the range of each layer.

    Weights keep to 7 bits, without which processors that lack VNNI overflow and disagree with those that have it.
    """
    # The quantizer advises, on the root logger, optimizations that these graphs already have.
    logging.disable(logging.WARNING)
    try:
        with TemporaryDirectory() as folder:
            quantization.quantize_static(
                graph,
                Path(folder) / "graph.onnx",
                SimpleNamespace(get_next=lambda: next(batches, None)),
                quantization.QuantFormat.QOperator,
                per_channel=True,
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                nodes_to_exclude=list(in_floats),
            )
            return (Path(folder) / "graph.onnx").read_bytes()
    finally:
        logging.disable(logging.NOTSET)


def from_graph(graph: bytes) -> list[Layer]:
    """The layers of a stored graph, in floats again."""
    stored = onnx.load_from_string(graph).graph
    layers = []
    values = {each.name: numpy_helper.to_array(each) for each in stored.initializer}
    for node in (each for each in stored.node if each.op_type in ("QLinearConv", "QGemm")):
        input_scale, weight, scales = (values[node.input[index]] for index in (1, 3, 4))
        bias = values[node.input[3].replace("weight", "bias")] * input_scale * scales
        stride = next((each.ints[0] for each in node.attribute if each.name == "strides"), 1)
        layers.append(Layer((weight.T * scales).T, bias.astype(np.float32), stride))
    return layers


def _float_graph(layers: Sequence[Layer]) -> onnx.ModelProto:
    nodes = []
    weights = list[onnx.TensorProto]()
    source = "maps"
    for index, (weight, bias, stride) in enumerate(layers):
        name = f"layer{index}"
        own = [f"{name}.weight", f"{name}.bias"]
        weights += map(numpy_helper.from_array, (weight, bias), own)
        if weight.ndim == 4:
            nodes.append(helper.make_node("Conv", [source, *own], [name], strides=[stride] * 2, pads=[1] * 4))
            source = f"relu{index}"
            nodes.append(helper.make_node("Relu", [name], [source]))
        else:
            nodes.append(helper.make_node("Flatten", [source], ["flat"]))
            nodes.append(helper.make_node("Gemm", ["flat", *own], ["embedding"], transB=1))
    planes = layers[0].weight.shape[1]
    maps = helper.make_tensor_value_info("maps", onnx.TensorProto.FLOAT, ["N", planes, MAP_CELLS, MAP_CELLS])
    embedding = helper.make_tensor_value_info("embedding", onnx.TensorProto.FLOAT, ["N", len(layers[-1].bias)])
    graph = helper.make_graph(nodes, "wenyuan", [maps], [embedding], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
