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
PROBE_LENGTH = 2.0**40
"""The scale of the unit vectors. It is so large that subtracting a bias loses no precision."""
TOLERANCE = 1e-4


@dataclass(frozen=True)
class NetworkLayer:
    """Layer k of a network. It may read the input and any earlier layer."""

    weights: dict[int, Array]
    """W_kj by j, each (outputs, inputs)."""
    bias: Array
    activation: Activation


@dataclass(frozen=True)
class _Cut:
    """An activation that was removed, with the names of its input and its output."""

    before: str
    after: str
    activation: Activation


def preactivations(layers: list[NetworkLayer], rows: Array) -> list[Array]:
    """Return each layer's values before its activation, (rows, width). The last is the output."""
    values, sums = [rows], []
    for layer in layers:
        total = np.tile(layer.bias, (len(rows), 1))
        for source, weights in layer.weights.items():
            total += values[source] @ weights.T
        sums.append(total)
        values.append(_activate(layer.activation, total))
    return sums


def read_layers(path: Path) -> list[NetworkLayer]:
    """Return the layers of an ONNX network. A network that they do not reproduce is refused."""
    original = onnx.load(path)
    network = OnnxNetwork(path)
    operators = sorted({node.op_type for node in original.graph.node})
    affine_pieces = onnx.load(path)
    cuts = _remove_activations(affine_pieces)
    with np.errstate(all="ignore"):
        layers = _probe(affine_pieces, cuts, _shapes(original, cuts, network.inputs))
        rows = np.random.default_rng(0).normal(size=(3, network.inputs)) * [[0.1], [1.0], [30.0]]
        expected = np.array([network(row) for row in rows])
        error = np.abs(preactivations(layers, rows)[-1] - expected).max(axis=1)
    if not (error <= TOLERANCE * (1.0 + np.abs(expected).max(axis=1))).all():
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
    """Delete the activations from the model, and return them in order. x × sigmoid(x) is one."""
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
    """Return the shapes of y_0, y_1, … by their names in the graph."""
    session = _session(model, [cut.after for cut in cuts])
    name = session.get_inputs()[0].name
    _, *hidden = session.run(None, {name: np.zeros((1, inputs), np.float32)})
    return {name: (1, inputs)} | {cut.after: y.shape for cut, y in zip(cuts, hidden, strict=True)}


def _probe(
    model: onnx.ModelProto, cuts: list[_Cut], shapes: dict[str, tuple[int, ...]]
) -> list[NetworkLayer]:
    """Read off the biases with every y_j at zero, and then each column of W_kj in turn."""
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
    layers = [
        NetworkLayer({}, bias, activation)
        for bias, activation in zip(sums(), activations, strict=True)
    ]
    for source, values in enumerate(feed.values()):
        responses = []
        for index in range(values.size):
            values.flat[index] = PROBE_LENGTH
            responses.append(sums()[source:])
            values.flat[index] = 0.0
        for k, layer in enumerate(layers[source:]):
            columns = np.array([response[k] for response in responses]) - layer.bias
            weights = columns.T / PROBE_LENGTH
            would_have_no_input = k == 0 and not layer.weights
            if weights.any() or would_have_no_input:
                layer.weights[source] = weights
    return layers


def _session(model: onnx.ModelProto, extra_outputs: list[str]) -> Any:
    """Return a session of the model, after adding the named values to the model's outputs."""
    for index, name in enumerate(extra_outputs):
        model.graph.node.append(helper.make_node("Identity", [name], [f"probe {index}"]))
        model.graph.output.append(helper.make_empty_tensor_value_info(f"probe {index}"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )
