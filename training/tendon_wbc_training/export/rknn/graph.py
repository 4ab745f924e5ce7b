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
from tendon_wbc_training.export.rknn.layers import Layer

LIFT = 2.0**8
"""W_lo is stored times this, and x_hi divided by it, or W_lo would be subnormal."""


@dataclass(frozen=True)
class _Value:
    """Names in the graph. What tanh has bounded needs no low part."""

    high: str
    low: str | None = None


_Terms = list[tuple[str, Array]]
"""A sum of products: each a value's name and its weights."""


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, None, **attributes))
        return name

    def constant(self, values: object, dtype: type = np.float32) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def reshape(self, value: str, *shape: int) -> str:
        return self.add("Reshape", value, self.constant(shape, np.int64))

    def total(self, terms: _Terms, bias: Array) -> str:
        """As one 1×1 convolution, which is how the NPU does a linear layer."""
        names, weights = zip(*terms, strict=True)
        joined = self.add("Concat", *names, axis=1) if len(names) > 1 else names[0]
        kernel = np.hstack(weights)[..., None, None]
        return self.add("Conv", joined, self.constant(kernel), self.constant(bias))

    def terms(self, layer: Layer, values: list[_Value]) -> tuple[_Terms, _Terms]:
        """Those of c, and those that r has besides."""
        coarse, fine = [], []
        for source, weights in layer.weights.items():
            value, high = values[source], weights.astype(np.float16).astype(np.float64)
            coarse.append((value.high, high))
            if value.low:
                lowered = self.add("Mul", value.high, self.constant(1 / LIFT))
                fine += [(value.low, high), (lowered, LIFT * (weights - high))]
        return coarse, fine

    def pair(self, layer: Layer, values: list[_Value]) -> tuple[str, str]:
        """c and r."""
        coarse, fine = self.terms(layer, values)
        rounded = self.total(coarse, layer.bias)
        taken = (rounded, -np.eye(len(layer.bias)))
        return rounded, self.total([*coarse, *fine, taken], layer.bias)

    def hidden(self, layer: Layer, values: list[_Value]) -> _Value:
        if layer.activation == "Tanh":
            coarse, fine = self.terms(layer, values)
            return _Value(self.add("Tanh", self.total(coarse + fine, layer.bias)))
        rounded, rest = self.pair(layer, values)
        high = self.add("Add", rounded, rest)
        low = self.add("Sub", rest, self.add("Sub", high, rounded))
        if layer.activation == "Swish":
            active = self.add("Mul", high, self.add("Sigmoid", high))
        else:
            active = self.add(layer.activation, high)
        # The low part counts only far from zero, where each activation has the slope 0 or 1.
        slope = self.add("Clip", high, self.constant(0.0), self.constant(1.0))
        return _Value(active, self.add("Mul", low, slope))


def _pad(values: Array) -> Array:
    return np.pad(values, [(0, padded(size) - size) for size in values.shape])


def paired_graph(layers: list[Layer]) -> onnx.ModelProto:
    layers = [
        Layer({j: _pad(w) for j, w in layer.weights.items()}, _pad(layer.bias), layer.activation)
        for layer in layers
    ]
    inputs, outputs = layers[0].weights[0].shape[1], len(layers[-1].bias)
    graph, given = _Graph(), ["high", "low"]
    values = [_Value(*(graph.reshape(name, 1, inputs, 1, 1) for name in given))]
    for layer in layers[:-1]:
        values.append(graph.hidden(layer, values))
    results = [graph.reshape(name, 1, outputs) for name in graph.pair(layers[-1], values)]
    ports = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, size]) for name in names]
        for names, size in ((given, inputs), (results, outputs))
    ]
    whole = helper.make_graph(graph.nodes, "paired", ports[0], ports[1], graph.constants)
    return helper.make_model(whole, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
