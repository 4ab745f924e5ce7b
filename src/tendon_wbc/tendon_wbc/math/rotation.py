"""Unit quaternions, scalar first (wxyz), over any leading axes.

These run several times a tick, where scipy's `Rotation` costs too much to construct.
"""

import numpy as np
from numpy.typing import ArrayLike

from tendon_wbc.signals import Array

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
DOWN = np.array([0.0, 0.0, -1.0])

_CONJUGATE = np.array([1.0, -1.0, -1.0, -1.0])
# a[..., _LEFT] * _LEFT_SIGN is the matrix that multiplies by a from the left.
_LEFT = np.array([[0, 1, 2, 3], [1, 0, 3, 2], [2, 3, 0, 1], [3, 2, 1, 0]])
_LEFT_SIGN = np.array([[1.0, -1, -1, -1], [1, 1, -1, 1], [1, 1, 1, -1], [1, -1, 1, 1]])
_RIGHT_CONJUGATE_SIGN = np.array([[1.0, 1, 1, 1], [-1, 1, -1, 1], [-1, 1, 1, -1], [-1, -1, 1, 1]])
# Products and rotation matrices are linear in the 16 products of two quaternions' entries.
_ENTRIES = np.eye(4)[:, _LEFT]
_PRODUCT = (_ENTRIES * _LEFT_SIGN).swapaxes(1, 2).reshape(16, 4)
_MATRIX = ((_ENTRIES * _LEFT_SIGN)[:, None] @ (_ENTRIES * _RIGHT_CONJUGATE_SIGN))[..., 1:, 1:]
_MATRIX = _MATRIX.reshape(16, 9)
_FIRST, _SECOND = np.divmod(np.arange(16), 4)


def multiply(a: Array, b: Array) -> Array:
    """The rotation b, then a."""
    return (a[..., _FIRST] * b[..., _SECOND]) @ _PRODUCT


def inverse(quat: Array) -> Array:
    return quat * _CONJUGATE


def matrix(quat: Array) -> Array:
    entries = (quat[..., _FIRST] * quat[..., _SECOND]) @ _MATRIX
    return entries.reshape(*quat.shape[:-1], 3, 3)


def rotate(quat: Array, vector: Array) -> Array:
    return np.einsum("...ij,...j->...i", matrix(quat), vector)


def unrotate(quat: Array, vector_w: Array) -> Array:
    """A world vector as seen from the frame that has this orientation."""
    return np.einsum("...ji,...j->...i", matrix(quat), vector_w)


def gravity(quat: Array) -> Array:
    """The world's DOWN as seen from the frame: projected gravity."""
    return -matrix(quat)[..., 2, :]


def tilt(quat: Array) -> Array:
    """From upright, in rad."""
    return np.arccos(np.clip(matrix(quat)[..., 2, 2], -1.0, 1.0))


def from_euler(angles: Array) -> Array:
    """Roll, pitch and yaw of Rz Ry Rx."""
    roll, pitch, yaw = from_vector(np.diag(angles))
    return multiply(yaw, multiply(pitch, roll))


def euler(quat: Array) -> Array:
    m = matrix(quat)
    pitch = -np.arcsin(np.clip(m[2, 0], -1.0, 1.0))
    return np.array([np.arctan2(m[2, 1], m[2, 2]), pitch, np.arctan2(m[1, 0], m[0, 0])])


def heading(quat: Array) -> Array:
    """The twist about the vertical, ψ. Unlike Euler yaw it survives a bow past 90°."""
    return 2.0 * np.arctan2(quat[..., 3], quat[..., 0])


def about_z(angle: ArrayLike) -> Array:
    half = 0.5 * np.asarray(angle, dtype=np.float64)
    zero = np.zeros_like(half)
    return np.stack([np.cos(half), zero, zero, np.sin(half)], axis=-1)


def from_vector(vector: Array) -> Array:
    """The rotation about this axis, by its length."""
    half = 0.5 * np.linalg.norm(vector, axis=-1, keepdims=True)
    return np.concatenate([np.cos(half), 0.5 * np.sinc(half / np.pi) * vector], axis=-1)


def between(a: Array, b: Array) -> Array:
    """The shortest world-frame rotation vector that takes a to b."""
    turn = multiply(b, inverse(a))
    turn = np.where(turn[..., :1] < 0.0, -turn, turn)
    half = np.arctan2(np.linalg.norm(turn[..., 1:], axis=-1, keepdims=True), turn[..., :1])
    return 2.0 * turn[..., 1:] / np.sinc(half / np.pi)


def angle(a: Array, b: Array) -> Array:
    """The geodesic distance d_R, in rad."""
    return np.linalg.norm(between(a, b), axis=-1)
