"""How near the networks come to what the processor can do in 8-bit integers."""

import timeit
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from benchmarks.common import Rows, main
from wenyuan.glyphs.features import MAP_CELLS, PLANES
from wenyuan.layout.detector import shipped_detector
from wenyuan.models.reading import load_model
from wenyuan.runtime.networks import session
from wenyuan.training.extend import network_of

Inputs = dict[str, np.ndarray]
# The side of the matrices whose product stands for the limit. They fit in the processor's cache.
_SIDE = 768


def _seconds(graph: bytes, inputs: Inputs) -> float:
    return min(timeit.repeat(partial(session(graph).run, None, inputs), number=1, repeat=100))


def _operations(graph: bytes, inputs: Inputs) -> int:
    """The multiplications and additions in a graph's 8-bit layers."""
    model = onnx.load_from_string(graph)
    weights = {each.name: each.dims for each in model.graph.initializer}
    layers = [node for node in model.graph.node if node.op_type in ("QLinearConv", "QGemm")]
    names = [layer.output[0] for layer in layers]
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    results = session(model.SerializeToString()).run(names, inputs)
    products_each = [np.prod(weights[layer.input[3]][1:]) for layer in layers]
    return int(2 * np.dot(products_each, [result.size for result in results]))


def _limit() -> float:
    """The operations a second of one large matrix product."""
    weights = numpy_helper.from_array(np.ones((_SIDE, _SIDE), np.int8), "weights")
    node = helper.make_node("MatMulInteger", ["values", "weights"], ["product"])
    values = helper.make_tensor_value_info("values", TensorProto.UINT8, [_SIDE, _SIDE])
    product = helper.make_tensor_value_info("product", TensorProto.INT32, [_SIDE, _SIDE])
    graph = helper.make_graph([node], "product", [values], [product], [weights])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    return 2 * _SIDE**3 / _seconds(model.SerializeToString(), {"values": np.ones((_SIDE, _SIDE), np.uint8)})


def rates(work: Path) -> Rows:
    """8-bit operations on one core, beside those of a matrix product in the same runtime"""
    recognizer = network_of(load_model("classical"))
    rng = np.random.default_rng(0)
    maps = rng.random((32, PLANES[recognizer.features], MAP_CELLS, MAP_CELLS), np.float32)
    page = rng.integers(0, 256, (1, 1, 640, 448), np.uint8)
    networks = {
        "recognizer": (recognizer.graph, {"maps": maps}),
        "detector": (shipped_detector().graph, {"darkness": page}),
    }
    found = {name: _operations(*run) / _seconds(*run) for name, run in networks.items()}
    found["matrix product"] = limit = _limit()
    return [{"what": name, "billions_a_second": rate / 1e9, "share": rate / limit} for name, rate in found.items()]


if __name__ == "__main__":
    main({"rates": rates})
