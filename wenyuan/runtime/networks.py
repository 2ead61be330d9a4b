"""How networks are run."""

from typing import Any


def session(graph: bytes) -> Any:
    """An ONNX Runtime session with one thread: pages are read in parallel by processes."""
    import onnxruntime

    # Windows has an event log of its own, which no variable of the environment turns off.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    # Pages come in every size, and a plan of memory for each would only pile up.
    options.enable_mem_pattern = False
    # An arena keeps the most that its network ever needed, which the other stages then cannot use.
    options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
