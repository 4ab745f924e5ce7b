"""The layers as an ONNX graph that loses little in fp16.

fp16 keeps 11 bits, too few once values are large. But the NPU sums a layer's products in fp32. So
each unbounded value and each weight is carried as a pair, x = x_hi + x_lo, and a layer is

    c = W_hi x_hi + b                                  rounded to fp16
    r = W_hi x_hi + W_hi x_lo + W_lo x_hi + b − c      one sum, so that only the rest is rounded

The graph takes the input's pair and gives the last (c, r), which the host adds.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tendon_wbc.inference.converted import padded
from tendon_wbc.signals import Array
from tendon_wbc_training.export.rknn.layers import NetworkLayer

LOW_WEIGHT_SCALE = 2.0**8
"""W_lo is stored times this, and x_hi divided by it, since W_lo would otherwise be subnormal."""


@dataclass(frozen=True)
class _Pair:
    """The names of x_hi and x_lo in the graph. A value that tanh has bounded needs no low part."""

    high: str
    low: str | None = None


_Products = list[tuple[str, Array]]
"""The terms of a sum: each is the name of a value, and the weights that multiply it."""


class _GraphBuilder:
    """Collects nodes and constants. A method that adds one returns the name of its result."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, None, **attributes))
        return name

    def constant(self, values: object, dtype: type = np.float32) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def reshape(self, value: str, *shape: int) -> str:
        return self.node("Reshape", value, self.constant(shape, np.int64))

    def linear(self, products: _Products, bias: Array) -> str:
        """Add the sum as one 1×1 convolution, which is how the NPU does a linear layer."""
        names, weights = zip(*products, strict=True)
        joined = self.node("Concat", *names, axis=1) if len(names) > 1 else names[0]
        kernel = np.hstack(weights)[..., None, None]
        return self.node("Conv", joined, self.constant(kernel), self.constant(bias))

    def products(self, layer: NetworkLayer, values: list[_Pair]) -> tuple[_Products, _Products]:
        """Return the coarse products, W_hi x_hi, and the fine ones, W_hi x_lo and W_lo x_hi."""
        coarse, fine = [], []
        for source, weights in layer.weights.items():
            value = values[source]
            high_weights = weights.astype(np.float16).astype(np.float64)
            coarse.append((value.high, high_weights))
            if value.low:
                scaled_down = self.node("Mul", value.high, self.constant(1 / LOW_WEIGHT_SCALE))
                fine.append((value.low, high_weights))
                fine.append((scaled_down, LOW_WEIGHT_SCALE * (weights - high_weights)))
        return coarse, fine

    def paired_linear(self, layer: NetworkLayer, values: list[_Pair]) -> tuple[str, str]:
        """Add a layer without its activation, and return its rounded sum c and the remainder r."""
        coarse, fine = self.products(layer, values)
        rounded = self.linear(coarse, layer.bias)
        minus_rounded = (rounded, -np.eye(len(layer.bias)))
        return rounded, self.linear([*coarse, *fine, minus_rounded], layer.bias)

    def hidden_layer(self, layer: NetworkLayer, values: list[_Pair]) -> _Pair:
        """Add a layer with its activation. `values` are the input and the earlier layers'."""
        if layer.activation == "Tanh":
            coarse, fine = self.products(layer, values)
            return _Pair(self.node("Tanh", self.linear(coarse + fine, layer.bias)))
        rounded, remainder = self.paired_linear(layer, values)
        high = self.node("Add", rounded, remainder)
        low = self.node("Sub", remainder, self.node("Sub", high, rounded))
        if layer.activation == "Swish":
            activated = self.node("Mul", high, self.node("Sigmoid", high))
        else:
            activated = self.node(layer.activation, high)
        # The low part counts only far from zero, where each activation has the slope 0 or 1.
        slope = self.node("Clip", high, self.constant(0.0), self.constant(1.0))
        return _Pair(activated, self.node("Mul", low, slope))


def paired_graph(layers: list[NetworkLayer]) -> onnx.ModelProto:
    """Return the model from the input's (high, low) to the output's (c, r), each (1, padded)."""
    layers = [_padded_layer(layer) for layer in layers]
    inputs, outputs = layers[0].weights[0].shape[1], len(layers[-1].bias)
    builder = _GraphBuilder()
    input_names = ["high", "low"]
    values = [_Pair(*(builder.reshape(name, 1, inputs, 1, 1) for name in input_names))]
    for layer in layers[:-1]:
        values.append(builder.hidden_layer(layer, values))
    last_pair = builder.paired_linear(layers[-1], values)
    output_names = [builder.reshape(name, 1, outputs) for name in last_pair]
    graph = helper.make_graph(
        builder.nodes,
        "paired",
        _ports(input_names, inputs),
        _ports(output_names, outputs),
        builder.constants,
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def _padded_layer(layer: NetworkLayer) -> NetworkLayer:
    def pad(values: Array) -> Array:
        return np.pad(values, [(0, padded(size) - size) for size in values.shape])

    weights = {source: pad(matrix) for source, matrix in layer.weights.items()}
    return NetworkLayer(weights, pad(layer.bias), layer.activation)


def _ports(names: list[str], size: int) -> list[onnx.ValueInfoProto]:
    return [
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, size]) for name in names
    ]
