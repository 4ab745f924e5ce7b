"""Reads an ONNX model, and extracts the subgraph or the lookup table behind an output."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from numpy.typing import NDArray

from tendon_wbc.errors import InputError
from tendon_wbc.files import MAX_ARRAY_BYTES, require_size
from tendon_wbc.names import Indices


def read_onnx(path: Path) -> onnx.ModelProto:
    """Load a model, with any weights that lie in a second file."""
    require_size(path, path.stat().st_size, MAX_ARRAY_BYTES)
    try:
        proto = onnx.load(path, format="protobuf")
    except (DecodeError, OSError, ValueError, onnx.checker.ValidationError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path}: not a whole ONNX model: {cause}") from None
    if not proto.graph.output:
        raise InputError(f"{path}: not a whole ONNX model: it has no outputs")
    return proto


def subgraph(proto: onnx.ModelProto, output: str) -> onnx.ModelProto:
    """Return a model with only this output, and the nodes and weights that it depends on."""
    graph = proto.graph
    needed, nodes = {output}, []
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


def port_widths(proto: onnx.ModelProto) -> tuple[list[int], list[int]]:
    """Return the size of the last axis of each input, and of each output. 0 stands for unknown."""

    def widths(ports: Iterable[onnx.ValueInfoProto]) -> list[int]:
        shapes = [port.type.tensor_type.shape.dim for port in ports]
        return [shape[-1].dim_value if shape else 0 for shape in shapes]

    return widths(proto.graph.input), widths(proto.graph.output)


def with_selected_inputs(proto: onnx.ModelProto, columns: Indices, size: int) -> onnx.ModelProto:
    """Return a model that takes a row of `size` values, and feeds these columns to `proto`."""
    graph, row, indices = proto.graph, "tendon_observation", "tendon_columns"
    selection = onnx.helper.make_node("Gather", [row, indices], [graph.input[0].name], axis=1)
    whole = onnx.helper.make_graph(
        [selection, *graph.node],
        graph.name,
        [onnx.helper.make_tensor_value_info(row, onnx.TensorProto.FLOAT, [1, size])],
        graph.output,
        [onnx.numpy_helper.from_array(columns.astype(np.int64), indices), *graph.initializer],
    )
    return onnx.helper.make_model(
        whole, ir_version=proto.ir_version, opset_imports=proto.opset_import
    )


def lookup_table(proto: onnx.ModelProto, output: str) -> NDArray[Any] | None:
    """Return the table from which an output selects a row: its subgraph's largest constant."""
    graph = subgraph(proto, output).graph
    constant_nodes = [node for node in graph.node if node.op_type == "Constant"]
    inline = [attribute.t for node in constant_nodes for attribute in node.attribute]
    try:
        largest = max([*graph.initializer, *inline], key=lambda tensor: math.prod(tensor.dims))
        return onnx.numpy_helper.to_array(largest)
    except (KeyError, TypeError, ValueError):  # There is none, or its bytes do not fit its shape.
        return None


def has_normaliser(proto: onnx.ModelProto) -> bool:
    """Return whether the model seems to normalise: its input does not feed a layer directly."""
    inputs = {port.name for port in proto.graph.input}
    layers = [node for node in proto.graph.node if node.op_type in ("Gemm", "MatMul")]
    return not any(inputs.intersection(node.input) for node in layers)
