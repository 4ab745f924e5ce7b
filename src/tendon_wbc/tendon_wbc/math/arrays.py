"""Array helpers that take numpy arrays or torch tensors, and vectors held by component.

A vector by component is a sequence, such as (x, y, z), of floats for one robot or of arrays for a
batch. For one robot, arithmetic on floats is several times faster than numpy, whose every call
costs a microsecond, and more in a process that has just woken. For a batch of tensors, it lets
training differentiate the code that the robot runs.
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Components = Sequence[Any]
HUGE = 1e9
"""No angle, speed, current or gain is this large, and arithmetic on such a value may overflow."""

_NUMPY_TYPES = (np.ndarray, float, np.generic)


def namespace(values: Any) -> Any:
    """Return the module, numpy or torch, whose functions take these values."""
    return np if isinstance(values, _NUMPY_TYPES) else sys.modules["torch"]


def split(values: Any) -> Components:
    """Return the components along the last axis. Those of a single vector are floats."""
    if values.ndim == 1:
        return values.tolist()
    xp = namespace(values)
    by_component = xp.moveaxis(values, -1, 0)
    return list(by_component) if xp is np else by_component.unbind()


def join(components: Components) -> Any:
    """Stack components along a new last axis. Each stays contiguous in memory."""
    xp = namespace(components[0])
    values = np.array(components) if xp is np else xp.stack(list(components))
    return values if values.ndim == 1 else xp.moveaxis(values, 0, -1)


def concatenate(arrays: Sequence[Any]) -> Any:
    """Concatenate along the last axis. In a batch, each component stays contiguous in memory."""
    if arrays[0].ndim == 1:
        return np.concatenate(arrays)
    xp = namespace(arrays[0])
    return xp.moveaxis(xp.concatenate([xp.moveaxis(array, -1, 0) for array in arrays]), 0, -1)


def cross(a: Components, b: Components) -> Components:
    """Return the cross product a × b."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def transposed_times(rows: Sequence[Components], vector: Components) -> Components:
    """Return Mᵀ v for a 3 × 3 matrix M, given as its rows."""
    (a, b, c), (d, e, f), (g, h, i) = rows
    x, y, z = vector
    return a * x + d * y + g * z, b * x + e * y + h * z, c * x + f * y + i * z


def largest(values: NDArray[Any]) -> float:
    """Return the largest value, or NaN if there is one. `max` takes four times as long."""
    return values.item(values.argmax())


def is_usable(values: NDArray[Any]) -> bool:
    """Return whether all the values are finite, and smaller than `HUGE`."""
    return largest(abs(values)) < HUGE
