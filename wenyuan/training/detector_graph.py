"""The detector's 8-bit graph, rewritten to give the same maps in less time.

ONNX Runtime convolves with the channels last. It is slow where there are few of them, in enlarging, and in turning the
channels back to the front. Each of those steps is replaced by one that moves whole rows of bytes.
"""

from collections.abc import Sequence

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

# The first convolution takes so many pixels of a row as the channels of one place.
_FOLD = 4
_CHANNELS_LAST = (0, 2, 3, 1)
_CHANNELS_FIRST = (0, 3, 1, 2)


class _Builder:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        self.nodes: list[NodeProto] = []

    def add(self, kind: str, *inputs: str | np.ndarray | Sequence[int], output: str = "", **attributes: object) -> str:
        """Add a node, whose inputs are names or constants. Returns the name of its output."""
        output = output or f"step{len(self.nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))  # type: ignore[arg-type]
        return output

    def _constant(self, value: np.ndarray | Sequence[int]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants[name] = value if isinstance(value, np.ndarray) else np.array(value, np.int64)
        return name


def streamlined(stored: bytes) -> bytes:
    """The graph then takes `darkness` as bytes, and only if its width is a multiple of 4."""
    model = onnx.load_from_string(stored)
    builder = _Builder(model.graph)
    quantize, stem, *body, dequantize, head = (node for node in model.graph.node if node.op_type != "Constant")
    if not np.isclose(builder.constants[quantize.input[1]], 1 / 255):
        raise ValueError("the graph was not calibrated on pages with full ink")
    _add_stem(builder, stem)
    for node in body:
        if node.op_type == "Resize":
            _add_doubling(builder, node)
        else:
            builder.nodes.append(node)
    _add_head(builder, dequantize, head)

    used = {name for node in builder.nodes for name in node.input}
    constants = [numpy_helper.from_array(value, name) for name, value in builder.constants.items() if name in used]
    darkness = helper.make_tensor_value_info("darkness", TensorProto.UINT8, [1, 1, "height", "width"])
    maps = helper.make_tensor_value_info("maps", TensorProto.FLOAT, [1, "channels", "rows", "columns"])
    model.graph.CopyFrom(helper.make_graph(builder.nodes, "detector", [darkness], [maps], constants))
    return model.SerializeToString()


def _add_stem(builder: _Builder, stem: NodeProto) -> None:
    """A 4 x 4 convolution of stride 2. Each place of the new one gives two neighbouring places of the old."""
    _, in_scale, in_zero, weight, scales, zeros, out_scale, out_zero, bias = stem.input
    kernel = builder.constants[weight][:, 0]
    wide = np.zeros((2, len(kernel), 4, 2 * _FOLD), kernel.dtype)
    wide[0, ..., :4] = wide[1, ..., 2:6] = kernel
    folded_kernel = wide.reshape(-1, 4, 2, _FOLD).transpose(_CHANNELS_FIRST)
    scales_twice, zeros_twice, bias_twice = (np.tile(builder.constants[name], 2) for name in (scales, zeros, bias))

    padded = builder.add("Pad", "darkness", [0, 0, 1, 1, 0, 0, 1, _FOLD - 1])
    rows = builder.add("Reshape", builder.add("Squeeze", padded, [1]), [0, 0, -1, _FOLD])
    folded = builder.add("Transpose", rows, perm=_CHANNELS_FIRST)
    inputs = folded, in_scale, in_zero, folded_kernel, scales_twice, zeros_twice, out_scale, out_zero, bias_twice
    pairs = builder.add("Transpose", builder.add("QLinearConv", *inputs, strides=[2, 1]), perm=_CHANNELS_LAST)
    unfolded = builder.add("Reshape", pairs, [0, 0, -1, len(kernel)])
    builder.add("Transpose", unfolded, output=stem.output[0], perm=_CHANNELS_FIRST)


def _add_doubling(builder: _Builder, resize: NodeProto) -> None:
    """Each place is repeated, and then each row."""
    small = builder.add("Transpose", resize.input[0], perm=_CHANNELS_LAST)
    wide = builder.add("Concat", small, small, axis=3)
    both = builder.add("Concat", wide, wide, axis=2)
    large = builder.add("Reshape", both, builder.add("Mul", builder.add("Shape", small), [1, 2, 2, 1]))
    builder.add("Transpose", large, output=resize.output[0], perm=_CHANNELS_FIRST)


def _add_head(builder: _Builder, dequantize: NodeProto, head: NodeProto) -> None:
    """The last 1 x 1 convolution, in floats, as one product of matrices."""
    weight, bias = (builder.constants[name] for name in head.input[1:])
    features = builder.add("Transpose", dequantize.input[0], perm=_CHANNELS_LAST)
    places = builder.add("DequantizeLinear", builder.add("Flatten", features, axis=3), *dequantize.input[1:])
    product = builder.add("Gemm", weight[:, :, 0, 0], places, bias[:, None], transB=1)
    shape = builder.add("Concat", [1, -1], builder.add("Shape", features, start=1, end=3), axis=0)
    builder.add("Reshape", product, shape, output="maps")
