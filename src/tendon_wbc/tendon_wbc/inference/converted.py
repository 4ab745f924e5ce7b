"""What the converter and the board agree on about a `model.rknn`.

It takes each input as two fp16 numbers and gives each output as two, which together hold about as
many digits as float32. A stamp inside it says what it was made from.
"""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.inference.manifest import MapperManifest, PolicyManifest
from tendon_wbc.signals import Array

TOLERANCE_RAD = 0.005
LANES = 32
"""Rows are padded to a multiple of this. The NPU joins other lengths by a matrix product."""


@dataclass(frozen=True)
class ConversionStamp:
    onnx_sha256: str
    reach: int
    """The largest input that it was checked for. Far beyond, its sums would overflow fp16."""

    def __str__(self) -> str:
        return f"tendon-wbc format=1 onnx={self.onnx_sha256} reach={self.reach};"

    @classmethod
    def find(cls, content: bytes) -> "ConversionStamp | None":
        found = re.search(rb"tendon-wbc format=1 onnx=([0-9a-f]{64}) reach=(\d{1,5});", content)
        return cls(found[1].decode(), int(found[2])) if found else None


def padded(size: int) -> int:
    return size + -size % LANES


def split(values: Array) -> NDArray[np.float32]:
    """(..., n) → (2, ..., padded n): the nearest fp16 numbers, and what those leave."""
    size = values.shape[-1]
    parts = np.zeros((2, *values.shape[:-1], padded(size)), np.float32)
    given = values.astype(np.float32)
    parts[0, ..., :size] = high = given.astype(np.float16)
    parts[1, ..., :size] = (given - high).astype(np.float16)
    return parts


def join(parts: object, size: int) -> Array:
    """(2, ..., padded n) → (..., n)."""
    high, low = np.asarray(parts, dtype=np.float64)
    return (high + low)[..., :size]


def large_inputs(rows: int, inputs: int, reach: float) -> Array:
    """Noise with spikes, from a few to everywhere, of sizes up to exactly `reach`."""
    random = np.random.default_rng(0)
    spiked = random.random((rows, inputs)) < np.geomspace(0.01, 1.0, rows)[:, None]
    sizes = np.where(np.arange(rows) % 2, reach, reach ** random.random(rows))[:, None]
    spikes = sizes * np.clip(random.normal(size=spiked.shape), -1.0, 1.0)
    return np.clip(np.where(spiked, spikes, random.normal(0.0, 0.3, spiked.shape)), -reach, reach)


def error_rad(manifest: PolicyManifest | MapperManifest, found: Array, wanted: Array) -> float:
    """The most by which two sets of outputs move a joint target or a motor command apart.

    Joint and motor limits are left out, since they can only hide a difference.
    """
    if not np.isfinite(found).all():
        return np.inf
    if isinstance(manifest, MapperManifest):
        return float(np.abs(found - wanted).max())
    bound = manifest.action.clip or np.inf
    scale = np.array([joint.scale for joint in manifest.joints.values()])
    return float(np.abs(scale * (found.clip(-bound, bound) - wanted.clip(-bound, bound))).max())
