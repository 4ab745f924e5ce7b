"""What the stages ask of a network, whatever runs it."""

from typing import Literal, Protocol

from tendon_wbc.signals import Array

Backend = Literal["onnx", "rknn"]
"""ONNX Runtime on the CPU, or rknn-toolkit-lite2 on an RK3588's NPU."""


class Network(Protocol):
    """A neural network that maps a vector (inputs,) to a vector (outputs,)."""

    @property
    def inputs(self) -> int: ...

    @property
    def outputs(self) -> int: ...

    def __call__(self, values: Array) -> Array:
        """Return the output for a float32 or float64 input. It is not finite after a failure."""
        ...
