"""Any of our networks as a list of layers: y_k = activation(Σ_j W_kj y_j + b_k), y_0 the input.

Between its activations a graph is affine, whatever slices, transposes and normalisers it is made
of. So it is cut at each activation, and the pieces are read off by running them on unit vectors.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
import onnx
import onnxruntime
from onnx import helper

from tendon_wbc.errors import InputError
from tendon_wbc.inference.onnx import OnnxNetwork
from tendon_wbc.signals import Array

Activation = Literal["Elu", "Relu", "Swish", "Tanh", "Identity"]
PROBE = 2.0**40
"""The length of the unit vectors: so long that a bias costs no digit of a weight."""
TOLERANCE = 1e-4


@dataclass(frozen=True)
class Layer:
    weights: dict[int, Array]
    """W_kj by j, each (outputs, inputs)."""
    bias: Array
    activation: Activation


@dataclass(frozen=True)
class _Cut:
    before: str
    after: str
    activation: Activation


def evaluate(layers: list[Layer], rows: Array) -> list[Array]:
    """Each layer's values before its activation, (rows, width). The last are the outputs."""
    values, sums = [rows], []
    for layer in layers:
        total = np.tile(layer.bias, (len(rows), 1))
        for source, weights in layer.weights.items():
            total += values[source] @ weights.T
        sums.append(total)
        values.append(_activate(layer.activation, total))
    return sums


def read_layers(path: Path) -> list[Layer]:
    original, network = onnx.load(path), OnnxNetwork(path)
    operators = sorted({node.op_type for node in original.graph.node})
    cuts = _remove_activations(cut := onnx.load(path))
    with np.errstate(all="ignore"):
        layers = _probe(cut, cuts, _shapes(original, cuts, network.inputs))
        rows = np.random.default_rng(0).normal(size=(3, network.inputs)) * [[0.1], [1.0], [30.0]]
        wanted = np.array([network(row) for row in rows])
        error = np.abs(evaluate(layers, rows)[-1] - wanted).max(axis=1)
    if not (error <= TOLERANCE * (1.0 + np.abs(wanted).max(axis=1))).all():
        raise InputError(
            f"{path}: only linear layers with ELU, ReLU, SiLU or tanh between them can be "
            f"converted; this has {', '.join(operators)}"
        )
    return layers


def _activate(activation: Activation, values: Array) -> Array:
    match activation:
        case "Elu":
            return np.maximum(values, 0.0) + np.expm1(np.minimum(values, 0.0))
        case "Relu":
            return np.maximum(values, 0.0)
        case "Swish":
            return values * (1.0 + np.tanh(values / 2)) / 2
        case "Tanh":
            return np.tanh(values)
        case "Identity":
            return values


def _remove_activations(model: onnx.ModelProto) -> list[_Cut]:
    nodes = model.graph.node
    sigmoids = {node.output[0]: node.input[0] for node in nodes if node.op_type == "Sigmoid"}
    cuts = []
    for node in list(nodes):
        gated = [sigmoids[name] for name in node.input if sigmoids.get(name) in node.input]
        if node.op_type == "Mul" and gated:
            cuts.append(_Cut(gated[0], node.output[0], "Swish"))
        elif node.op_type in ("Elu", "Relu", "Tanh"):
            cuts.append(_Cut(node.input[0], node.output[0], cast(Activation, node.op_type)))
        else:
            continue
        nodes.remove(node)
    return cuts


def _shapes(model: onnx.ModelProto, cuts: list[_Cut], inputs: int) -> dict[str, tuple[int, ...]]:
    """Of y_0, y_1, … by their names in the graph."""
    session = _session(model, [cut.after for cut in cuts])
    name = session.get_inputs()[0].name
    _, *found = session.run(None, {name: np.zeros((1, inputs), np.float32)})
    return {name: (1, inputs)} | {cut.after: y.shape for cut, y in zip(cuts, found, strict=True)}


def _probe(
    model: onnx.ModelProto, cuts: list[_Cut], shapes: dict[str, tuple[int, ...]]
) -> list[Layer]:
    model.graph.input.extend(
        helper.make_tensor_value_info(cut.after, onnx.TensorProto.FLOAT, shapes[cut.after])
        for cut in cuts
    )
    session = _session(model, [cut.before for cut in cuts])
    feed = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}

    def sums() -> list[Array]:
        last, *hidden = session.run(None, feed)
        return [values.ravel().astype(np.float64) for values in (*hidden, last)]

    activations: list[Activation] = [*(cut.activation for cut in cuts), "Identity"]
    layers = [Layer({}, *own) for own in zip(sums(), activations, strict=True)]
    for source, given in enumerate(feed.values()):
        columns = []
        for index in range(given.size):
            given.flat[index] = PROBE
            columns.append(sums()[source:])
            given.flat[index] = 0.0
        for layer, own in zip(layers[source:], zip(*columns, strict=True), strict=True):
            weights = (np.array(own) - layer.bias).T / PROBE
            if weights.any() or (layer is layers[source] and not layer.weights):
                layer.weights[source] = weights
    return layers


def _session(model: onnx.ModelProto, also: list[str]) -> Any:
    """Its outputs are the model's own, and then `also`."""
    for index, name in enumerate(also):
        model.graph.node.append(helper.make_node("Identity", [name], [f"probe {index}"]))
        model.graph.output.append(helper.make_empty_tensor_value_info(f"probe {index}"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )
