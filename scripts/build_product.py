"""Write data/product.onnx, the one-step graph by which ONNX Runtime multiplies matrices of bytes."""

from pathlib import Path

from onnx import TensorProto, helper, save


def main() -> None:
    left, right, product = (
        helper.make_tensor_value_info(name, kind, list(sides))
        for name, kind, sides in (
            ("left", TensorProto.UINT8, "ND"),
            ("right", TensorProto.INT8, "DC"),
            ("product", TensorProto.INT32, "NC"),
        )
    )
    zero = helper.make_tensor("zero", TensorProto.UINT8, [], [128])
    node = helper.make_node("MatMulInteger", ["left", "right", "zero"], ["product"])
    graph = helper.make_graph([node], "product", [left, right], [product], [zero])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    save(model, Path(__file__).parents[1] / "data" / "product.onnx")


if __name__ == "__main__":
    main()
