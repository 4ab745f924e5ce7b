"""Converts a model, and keeps the result only if the simulator agrees with ONNX Runtime."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.files import replaced, sha256
from tendon_wbc.inference.converted import (
    TOLERANCE_RAD,
    ConversionStamp,
    error_rad,
    join,
    large_inputs,
    split,
)
from tendon_wbc.inference.model import CONVERTED, NETWORK, NPU_CHECK_ROWS
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import Array
from tendon_wbc_training.export.rknn.graph import paired_graph
from tendon_wbc_training.export.rknn.inputs import AnyModel, collect
from tendon_wbc_training.export.rknn.layers import Layer, evaluate, read_layers
from tendon_wbc_training.export.rknn.toolkit import build_and_simulate

LARGE_ROWS = 300
CEILING = 2.0**14
"""A quarter of fp16's largest number."""


@dataclass(frozen=True)
class Checked:
    """One kind of input."""

    rows: int
    largest_input: float
    max_error: float


@dataclass(frozen=True)
class Conversion:
    file: Path
    content: bytes
    reach: int
    inputs: dict[str, Checked]

    @property
    def max_error(self) -> float:
        return max(checked.max_error for checked in self.inputs.values())

    def write(self) -> None:
        with replaced(self.file) as scratch:
            scratch.write_bytes(self.content)


def convert(model: AnyModel, settings: Settings) -> Conversion:
    """`settings` must run this model in simulation. Every row goes through the simulator."""
    source, network = model.folder / NETWORK, model.network
    layers = read_layers(source)
    stamp = ConversionStamp(sha256(source), reach(layers))
    kinds = collect(model, settings)
    large = [large_inputs(n, network.inputs, stamp.reach) for n in (LARGE_ROWS, NPU_CHECK_ROWS)]
    kinds |= {"large": np.vstack(large), "check_vector": model.arrays["check_input"][None]}

    with np.errstate(over="ignore", invalid="ignore"):
        given = split(np.vstack(list(kinds.values())))
        content, parts = build_and_simulate(paired_graph(layers), str(stamp), given, source)
        outputs = join(parts, network.outputs)
    ends = np.cumsum([len(rows) for rows in kinds.values()])
    checked = {
        kind: _check(model, kind, rows, found)
        for (kind, rows), found in zip(kinds.items(), np.split(outputs, ends[:-1]), strict=True)
    }
    return Conversion(model.folder / CONVERTED, content, stamp.reach, checked)


def reach(layers: list[Layer]) -> int:
    """The largest power of two at which large inputs keep every sum under the ceiling."""
    inputs, size = layers[0].weights[0].shape[1], int(CEILING)
    while size > 1:
        sums = evaluate(layers, large_inputs(LARGE_ROWS, inputs, size))
        if max(np.abs(values).max() for values in sums) <= CEILING:
            break
        size //= 2
    return size


def _check(model: AnyModel, kind: str, rows: Array, found: Array) -> Checked:
    if not len(rows):
        raise InputError(f"{model.folder}: the simulated runs gave it no {kind} inputs to check")
    error = error_rad(model.manifest, found, np.array([model.network(row) for row in rows]))
    largest = float(np.abs(rows).max())
    if not error <= TOLERANCE_RAD:
        miss = f"is {error:.3g} rad from ONNX" if np.isfinite(error) else "overflows"
        raise InputError(
            f"{model.folder}: in fp16 it {miss} on {kind} inputs, which go up to {largest:.3g}; "
            f"the limit is {TOLERANCE_RAD} rad, so {CONVERTED} was not written"
        )
    return Checked(len(rows), largest, error)
