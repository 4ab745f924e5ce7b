"""Takes an ONNX graph apart: the network behind one output, or the table behind another."""

import math
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from numpy.typing import NDArray

from tendon_wbc.errors import InputError
from tendon_wbc.files import MAX_ARRAY_BYTES, require_size


def read_onnx(path: Path) -> onnx.ModelProto:
    """With any weights that lie in a second file."""
    require_size(path, path.stat().st_size, MAX_ARRAY_BYTES)
    try:
        proto = onnx.load(path, format="protobuf")
    except (DecodeError, OSError, ValueError, onnx.checker.ValidationError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path}: not a whole ONNX model: {cause}") from None
    if not proto.graph.output:
        raise InputError(f"{path}: not a whole ONNX model: it has no outputs")
    return proto


def behind(proto: onnx.ModelProto, output: str) -> onnx.ModelProto:
    """A model of only what that output is computed from."""
    graph, needed, nodes = proto.graph, {output}, []
    for node in reversed(graph.node):  # ONNX sorts them so that each follows its inputs.
        if needed.intersection(node.output):
            needed.update(node.input)
            nodes.append(node)
    weights = [tensor for tensor in graph.initializer if tensor.name in needed]
    needed -= {tensor.name for tensor in weights}
    part = onnx.helper.make_graph(
        nodes[::-1],
        "part",
        [port for port in graph.input if port.name in needed],
        [port for port in graph.output if port.name == output],
        weights,
    )
    return onnx.helper.make_model(
        part, ir_version=proto.ir_version, opset_imports=proto.opset_import
    )


def table(proto: onnx.ModelProto, output: str) -> NDArray[Any] | None:
    """All the rows that an output picks one of: the largest constant behind it."""
    graph = behind(proto, output).graph
    inline = [a.t for node in graph.node if node.op_type == "Constant" for a in node.attribute]
    try:
        largest = max([*graph.initializer, *inline], key=lambda tensor: math.prod(tensor.dims))
        return onnx.numpy_helper.to_array(largest)
    except (KeyError, TypeError, ValueError):  # There is none, or its bytes do not fit its shape.
        return None


def normalises(proto: onnx.ModelProto) -> bool:
    """Whether anything stands between the input and the first layer."""
    inputs = {port.name for port in proto.graph.input}
    layers = [node for node in proto.graph.node if node.op_type in ("Gemm", "MatMul")]
    return not any(inputs.intersection(node.input) for node in layers)
