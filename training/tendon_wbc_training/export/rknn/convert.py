"""Converts a model, and keeps the result only if the simulator agrees with ONNX Runtime."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_replace, sha256
from tendon_wbc.inference.converted import (
    TOLERANCE_RAD,
    ConversionStamp,
    error_rad,
    join_fp16,
    large_inputs,
    split_fp16,
)
from tendon_wbc.inference.model import CONVERTED, NETWORK, NPU_CHECK_ROWS
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import Array
from tendon_wbc_training.export.rknn.graph import paired_graph
from tendon_wbc_training.export.rknn.inputs import AnyModel, collect_inputs
from tendon_wbc_training.export.rknn.layers import NetworkLayer, preactivations, read_layers
from tendon_wbc_training.export.rknn.toolkit import build_and_simulate

LARGE_ROWS = 300
"""The number of large inputs on which overflow is tested."""
MAX_PREACTIVATION = 2.0**14
"""The largest value allowed before an activation: a quarter of fp16's largest number."""


@dataclass(frozen=True)
class ConversionCheck:
    """How the converted network did on one kind of input. `max_error` is in rad."""

    rows: int
    largest_input: float
    max_error: float


@dataclass(frozen=True)
class RknnConversion:
    """A converted network that has passed its checks, and is yet to be written to `path`."""

    path: Path
    content: bytes
    reach: int
    """The largest input that the NPU is given. For a larger one, the CPU runs the network."""
    checks: dict[str, ConversionCheck]
    """The checks by kind of input."""

    @property
    def max_error(self) -> float:
        return max(check.max_error for check in self.checks.values())

    def write(self) -> None:
        with atomic_replace(self.path) as scratch:
            scratch.write_bytes(self.content)


def convert(model: AnyModel, settings: Settings) -> RknnConversion:
    """Convert the model's network, and check it in the toolkit's simulator on every input row.

    The rows come from runs with `settings`, which must run this model in simulation.
    """
    source, network = model.folder / NETWORK, model.network
    layers = read_layers(source)
    stamp = ConversionStamp(sha256(source), reach(layers))
    inputs = collect_inputs(model, settings)
    inputs["large"] = np.vstack(
        [large_inputs(count, network.inputs, stamp.reach) for count in (LARGE_ROWS, NPU_CHECK_ROWS)]
    )
    inputs["check_vector"] = model.arrays["check_input"][None]

    with np.errstate(over="ignore", invalid="ignore"):
        input_pairs = split_fp16(np.vstack(list(inputs.values())))
        graph = paired_graph(layers)
        content, output_pairs = build_and_simulate(graph, str(stamp), input_pairs, source)
        all_outputs = join_fp16(output_pairs, network.outputs)
    ends = np.cumsum([len(rows) for rows in inputs.values()])
    outputs = dict(zip(inputs, np.split(all_outputs, ends[:-1]), strict=True))
    checks = {kind: _check(model, kind, inputs[kind], outputs[kind]) for kind in inputs}
    return RknnConversion(model.folder / CONVERTED, content, stamp.reach, checks)


def reach(layers: list[NetworkLayer]) -> int:
    """Return the largest input size, a power of two, at which no layer comes near overflowing."""
    inputs, size = layers[0].weights[0].shape[1], int(MAX_PREACTIVATION)
    while size > 1:
        sums = preactivations(layers, large_inputs(LARGE_ROWS, inputs, size))
        if max(np.abs(values).max() for values in sums) <= MAX_PREACTIVATION:
            break
        size //= 2
    return size


def _check(model: AnyModel, kind: str, inputs: Array, outputs: Array) -> ConversionCheck:
    """Compare the simulator's outputs with ONNX Runtime's, and refuse too large an error."""
    if not len(inputs):
        raise InputError(f"{model.folder}: the simulated runs gave it no {kind} inputs to check")
    error = error_rad(model.manifest, outputs, np.array([model.network(row) for row in inputs]))
    largest = float(np.abs(inputs).max())
    if not error <= TOLERANCE_RAD:
        failure = f"is {error:.3g} rad from ONNX" if np.isfinite(error) else "overflows"
        raise InputError(
            f"{model.folder}: in fp16 it {failure} on {kind} inputs, which go up to {largest:.3g}; "
            f"the limit is {TOLERANCE_RAD} rad, so {CONVERTED} was not written"
        )
    return ConversionCheck(len(inputs), largest, error)
