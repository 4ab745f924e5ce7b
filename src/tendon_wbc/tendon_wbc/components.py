"""Rotations written out by component, each a float for one robot or an array for a batch.

For one robot this is several times faster than numpy, whose every call costs a microsecond, and
more in a process that has just woken. Quaternions are wxyz, and matrices are three rows.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.signals import Array

Parts = Sequence[Any]


def split(values: Array) -> Parts:
    """Along the last axis."""
    return values.tolist() if values.ndim == 1 else list(np.moveaxis(values, -1, 0))


def join(parts: Parts) -> Array:
    values = np.array(parts)
    return values if values.ndim == 1 else np.moveaxis(values, 0, -1)


def largest(values: NDArray[Any]) -> float:
    """NaN if there is one, as with `max`, which takes four times as long."""
    return values.item(values.argmax())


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


def unrotate(quat: Parts, vector_w: Parts) -> Parts:
    (a, b, c), (d, e, f), (g, h, i) = matrix(quat)
    x, y, z = vector_w
    return a * x + d * y + g * z, b * x + e * y + h * z, c * x + f * y + i * z
