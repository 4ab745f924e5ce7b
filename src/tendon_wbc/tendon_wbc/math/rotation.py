"""Rotations for numpy arrays: unit quaternions (..., 4), wxyz, and vectors (..., 3).

The formulas are those of `quaternion`. These functions run several times a tick, where scipy's
`Rotation` costs too much to construct, and one numpy call for each term of a formula costs too much
as well. So the product and the matrix are tabulated at import, and each takes one matrix product.
"""

import numpy as np
from numpy.typing import ArrayLike

from tendon_wbc.math import quaternion
from tendon_wbc.signals import Array

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
DOWN = np.array([0.0, 0.0, -1.0])

_TINY = 1e-37
"""Added to a divisor, it turns 0 / 0 into 0 and changes nothing else."""
# a[_FIRST] * b[_SECOND] are the 16 products of an entry of a with an entry of b.
_FIRST, _SECOND = np.divmod(np.arange(16), 4)


def _tabulate() -> tuple[Array, Array]:
    """Return the tables that map those 16 products to a quaternion product and a rotation matrix.

    The first is (16, 4), and gives a b. The second is (16, 9), and gives a's matrix when b is a.

    The product is bilinear, so its values on pairs of basis quaternions are its coefficients. The
    matrix is quadratic, so its coefficients follow from the polarisation identity.
    """
    a, b = np.eye(4)[:, _FIRST], np.eye(4)[:, _SECOND]
    products = np.array(quaternion.multiply(list(a), list(b)))
    of_sum: Array = np.array(quaternion.matrix(list(a + b)))
    of_difference: Array = np.array(quaternion.matrix(list(a - b)))
    matrices = (of_sum - of_difference).reshape(9, 16) / 4.0
    return products.T.copy(), matrices.T.copy()


_PRODUCT, _MATRIX = _tabulate()
_INVERSE_SIGNS = np.array(quaternion.inverse((1.0, 1.0, 1.0, 1.0)))


def multiply(a: Array, b: Array) -> Array:
    """Return the product a b: the rotation b, followed by a."""
    return (a[..., _FIRST] * b[..., _SECOND]) @ _PRODUCT


def inverse(quat: Array) -> Array:
    return quat * _INVERSE_SIGNS


def matrix(quat: Array) -> Array:
    """Return the rotation matrices (..., 3, 3), which take the frame's vectors to the world."""
    entries = (quat[..., _FIRST] * quat[..., _SECOND]) @ _MATRIX
    return entries.reshape(*quat.shape[:-1], 3, 3)


def rotate(quat: Array, vector_b: Array) -> Array:
    """Rotate vectors (..., 3) from the frame with this orientation into the world's axes."""
    return np.einsum("...ij,...j->...i", matrix(quat), vector_b)


def unrotate(quat: Array, vector_w: Array) -> Array:
    """Rotate world vectors (..., 3) into the frame with this orientation."""
    return np.einsum("...ji,...j->...i", matrix(quat), vector_w)


def gravity(quat: Array) -> Array:
    """Return the projected gravity: the world's `DOWN` as seen from the frame."""
    return -matrix(quat)[..., 2, :]


def tilt(quat: Array) -> Array:
    """Return the angle (...) between the frame's z axis and the vertical, in rad."""
    return np.arccos(np.clip(matrix(quat)[..., 2, 2], -1.0, 1.0))


def heading(quat: Array) -> Array:
    """Return ψ (...), the twist about the vertical in rad.

    Unlike Euler's yaw, it does not flip when the frame bows past 90°.
    """
    return 2.0 * np.arctan2(quat[..., 3], quat[..., 0])


def about_z(angle: ArrayLike) -> Array:
    """Return the rotations about the vertical by angles (...) in rad."""
    half = 0.5 * np.asarray(angle, dtype=np.float64)
    zero = np.zeros_like(half)
    return np.stack([np.cos(half), zero, zero, np.sin(half)], axis=-1)


def from_euler(angles: Array) -> Array:
    """Return the quaternion (4,) of Rz Ry Rx, for a single roll, pitch and yaw (3,) in rad."""
    roll, pitch, yaw = from_vector(np.diag(angles))
    return multiply(yaw, multiply(pitch, roll))


def euler(quat: Array) -> Array:
    """Return the roll, pitch and yaw (3,) of one rotation Rz Ry Rx, in rad."""
    m = matrix(quat)
    return np.array([*quaternion.roll_pitch(_components(quat)), np.arctan2(m[1, 0], m[0, 0])])


def from_vector(vector: Array) -> Array:
    """Return the quaternions (..., 4) of rotation vectors (..., 3): axis times angle in rad."""
    return np.stack(quaternion.from_vector(_components(vector)), axis=-1)


def between(a: Array, b: Array) -> Array:
    """Return the shortest rotation vector that takes a to b, in the world's axes and in rad."""
    turn = multiply(b, inverse(a))
    magnitude = quaternion.magnitude(_components(turn))
    # The vector part lies along the axis, and is sin(magnitude / 2) long. It is reversed if w < 0.
    scale = magnitude / (np.sin(0.5 * magnitude) + _TINY)
    return np.where(turn[..., 0] < 0.0, -scale, scale)[..., None] * turn[..., 1:]


def angle(a: Array, b: Array) -> Array:
    """Return the geodesic distance d_R (...), in rad."""
    return quaternion.angle(_components(a), _components(b))


def _components(values: Array) -> list[Array]:
    """Return views along the last axis. Unlike those of `arrays.split`, they are always arrays."""
    return [values[..., index] for index in range(values.shape[-1])]
