"""The format of a `model.rknn`, as the converter writes it and the RK3588 board runs it.

Each input and each output is a pair of fp16 numbers, which together hold about as many digits as a
float32. A stamp inside the file identifies the ONNX network that it was converted from.
"""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.inference.manifest import MapperManifest, PolicyManifest
from tendon_wbc.signals import Array

TOLERANCE_RAD = 0.005
"""The largest `error_rad` allowed between a converted network and its original."""
LANES = 32
"""Vectors are padded to a multiple of this length.

To concatenate vectors of other lengths, the NPU would use a matrix product.
"""


@dataclass(frozen=True)
class ConversionStamp:
    """The text inside a `model.rknn` that says which `model.onnx` it was converted from."""

    onnx_sha256: str
    reach: int
    """The largest input that the conversion was checked for. Far beyond it, sums overflow fp16."""

    def __str__(self) -> str:
        return f"tendon-wbc format=1 onnx={self.onnx_sha256} reach={self.reach};"

    @classmethod
    def find(cls, content: bytes) -> "ConversionStamp | None":
        """Return the stamp in a file's bytes, or None if it has none of this format."""
        match = re.search(rb"tendon-wbc format=1 onnx=([0-9a-f]{64}) reach=(\d{1,5});", content)
        return cls(match[1].decode(), int(match[2])) if match else None


def padded(size: int) -> int:
    """Return the size rounded up to a multiple of `LANES`."""
    return size + -size % LANES


def split_fp16(values: Array) -> NDArray[np.float32]:
    """Return values (..., n) as (2, ..., padded n): the nearest fp16 and the remainder."""
    size = values.shape[-1]
    parts = np.zeros((2, *values.shape[:-1], padded(size)), np.float32)
    as_float32 = values.astype(np.float32)
    parts[0, ..., :size] = high = as_float32.astype(np.float16)
    parts[1, ..., :size] = (as_float32 - high).astype(np.float16)
    return parts


def join_fp16(parts: object, size: int) -> Array:
    """Return the values (..., size) whose two parts are (2, ..., padded size)."""
    high, low = np.asarray(parts, dtype=np.float64)
    return (high + low)[..., :size]


def large_inputs(rows: int, inputs: int, reach: float) -> Array:
    """Return test inputs (rows, inputs): noise with spikes of sizes up to exactly `reach`.

    The first row has few spikes, and the last has nothing else.
    """
    rng = np.random.default_rng(0)
    spiked = rng.random((rows, inputs)) < np.geomspace(0.01, 1.0, rows)[:, None]
    sizes = np.where(np.arange(rows) % 2, reach, reach ** rng.random(rows))[:, None]
    spikes = sizes * np.clip(rng.normal(size=spiked.shape), -1.0, 1.0)
    return np.clip(np.where(spiked, spikes, rng.normal(0.0, 0.3, spiked.shape)), -reach, reach)


def error_rad(manifest: PolicyManifest | MapperManifest, outputs: Array, expected: Array) -> float:
    """Return the largest difference in rad between the targets or commands of two sets of outputs.

    Joint and motor limits are left out, since they can only hide a difference.
    """
    if not np.isfinite(outputs).all():
        return np.inf
    if isinstance(manifest, MapperManifest):
        return float(np.abs(outputs - expected).max())
    bound = manifest.action.clip or np.inf
    scale = np.array([joint.scale for joint in manifest.joints.values()])
    return float(np.abs(scale * (outputs.clip(-bound, bound) - expected.clip(-bound, bound))).max())
