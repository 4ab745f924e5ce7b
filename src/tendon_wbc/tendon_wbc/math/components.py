"""Rotations written out by component, each a float for one robot or an array for a batch.

For one robot this is several times faster than numpy, whose every call costs a microsecond, and
more in a process that has just woken. Quaternions are wxyz, and matrices are three rows.

A batch may be of numpy arrays or of torch tensors, so training differentiates the code that the
robot runs.
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Parts = Sequence[Any]
HUGE = 1e9
"""No angle, speed, current or gain is this large, and arithmetic on such a value may overflow."""


def namespace(values: Any) -> Any:
    """Return the module, numpy or torch, whose functions take these values."""
    return np if isinstance(values, (np.ndarray, float, np.generic)) else sys.modules["torch"]


def split(values: Any) -> Parts:
    """Return the components along the last axis."""
    if values.ndim == 1:
        return values.tolist()
    xp = namespace(values)
    by_component = xp.moveaxis(values, -1, 0)
    return list(by_component) if xp is np else by_component.unbind()


def join(parts: Parts) -> Any:
    """Stack components along a new last axis. Each stays contiguous in memory."""
    xp = namespace(parts[0])
    values = np.array(parts) if xp is np else xp.stack(list(parts))
    return values if values.ndim == 1 else xp.moveaxis(values, 0, -1)


def concatenate(arrays: Sequence[Any]) -> Any:
    """Concatenate along the last axis. In a batch, each component stays contiguous in memory."""
    if arrays[0].ndim == 1:
        return np.concatenate(arrays)
    xp = namespace(arrays[0])
    return xp.moveaxis(xp.concatenate([xp.moveaxis(array, -1, 0) for array in arrays]), 0, -1)


def largest(values: NDArray[Any]) -> float:
    """NaN if there is one, as with `max`, which takes four times as long."""
    return values.item(values.argmax())


def usable(values: NDArray[Any]) -> bool:
    """Return whether all the values are finite, and smaller than `HUGE`."""
    return largest(abs(values)) < HUGE


def multiply(a: Parts, b: Parts) -> Parts:
    """The rotation b, then a."""
    (s, t, u, v), (w, x, y, z) = a, b
    return (
        s * w - t * x - u * y - v * z,
        s * x + t * w + u * z - v * y,
        s * y - t * z + u * w + v * x,
        s * z + t * y - u * x + v * w,
    )


def inverse(quat: Parts) -> Parts:
    w, x, y, z = quat
    return w, -x, -y, -z


def up(quat: Parts) -> Parts:
    """The world's z as seen from the frame: the last row of its matrix."""
    w, x, y, z = quat
    return 2.0 * (x * z - w * y), 2.0 * (y * z + w * x), w * w - x * x - y * y + z * z


def matrix(quat: Parts) -> tuple[Parts, Parts, Parts]:
    w, x, y, z = quat
    return (
        (w * w + x * x - y * y - z * z, 2.0 * (x * y - w * z), 2.0 * (x * z + w * y)),
        (2.0 * (x * y + w * z), w * w - x * x + y * y - z * z, 2.0 * (y * z - w * x)),
        up(quat),
    )


def from_vector(vector: Parts) -> Parts:
    """Return the rotation about this axis by its length in rad. It is differentiable at zero."""
    x, y, z = vector
    xp = namespace(x)
    angle = xp.sqrt(x * x + y * y + z * z + 1e-12)
    scale = xp.sin(0.5 * angle) / angle
    return xp.cos(0.5 * angle), scale * x, scale * y, scale * z


def cross(a: Parts, b: Parts) -> Parts:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def rotate(quat: Parts, vector: Parts) -> Parts:
    return unrotate(inverse(quat), vector)


def unrotate(quat: Parts, vector_w: Parts) -> Parts:
    (a, b, c), (d, e, f), (g, h, i) = matrix(quat)
    x, y, z = vector_w
    return a * x + d * y + g * z, b * x + e * y + h * z, c * x + f * y + i * z
