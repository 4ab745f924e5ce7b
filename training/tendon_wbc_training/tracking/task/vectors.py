"""Vectors and quaternions as tuples, for compiled loops over a batch.

numpy is slow over an axis of three. A kernel's cache does not notice a change to this file: after
one, delete `__pycache__`.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba import njit

Vector = tuple[float, float, float]
Quat = tuple[float, float, float, float]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    return njit(function, cache=True, nogil=True, fastmath=True, error_model="numpy")


def _inline(function: Function) -> Function:
    return njit(function, inline="always")


@_inline
def vector(row: Any, start: int = 0) -> Vector:
    return row[start], row[start + 1], row[start + 2]


@_inline
def quaternion(row: Any, start: int = 0) -> Quat:
    return row[start], row[start + 1], row[start + 2], row[start + 3]


@_inline
def add(a: Vector, b: Vector, scale: float = 1.0) -> Vector:
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@_inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@_inline
def rotate(q: Quat, v: Vector) -> Vector:
    axis = q[1], q[2], q[3]
    return add(v, cross(axis, add(cross(axis, v), v, q[0])), 2.0)


@_inline
def multiply(a: Quat, b: Quat) -> Quat:
    return (
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    )


@_inline
def moved(pos: Vector, vel: Vector, spin: Vector, arm: Vector) -> tuple[Vector, Vector]:
    """The position and velocity of another point of the same body."""
    return add(pos, arm), add(vel, cross(spin, arm))


@_inline
def store(row: Any, start: int, value: Vector) -> None:
    row[start], row[start + 1], row[start + 2] = value


@_inline
def heading(q: Quat) -> float:
    return 2.0 * np.arctan2(q[3], q[0])


@_inline
def about_z(angle: float) -> Quat:
    return np.cos(0.5 * angle), 0.0, 0.0, np.sin(0.5 * angle)


@_inline
def store_quaternion(row: Any, start: int, q: Quat) -> None:
    row[start], row[start + 1], row[start + 2], row[start + 3] = q
