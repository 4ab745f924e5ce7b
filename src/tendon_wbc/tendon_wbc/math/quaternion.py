"""Quaternion algebra by component, which is the one place where these formulas are written.

A quaternion is (w, x, y, z) and of unit length, a vector is (x, y, z), and a matrix is three rows.
Each component is a float, a numpy array or a torch tensor: see `arrays`. `rotation` has the same
operations for whole numpy arrays.
"""

import math
from typing import Any

from tendon_wbc.math.arrays import Components, namespace, transposed_times


def multiply(a: Components, b: Components) -> Components:
    """Return the product a b: the rotation b, followed by a."""
    aw, ax, ay, az = a
    bw, bx, by, bz = b
    return (
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )


def inverse(quat: Components) -> Components:
    w, x, y, z = quat
    return w, -x, -y, -z


def matrix(quat: Components) -> tuple[Components, Components, Components]:
    """Return the rows of the rotation matrix, which takes the frame's vectors to the world."""
    w, x, y, z = quat
    return (
        (w * w + x * x - y * y - z * z, 2.0 * (x * y - w * z), 2.0 * (x * z + w * y)),
        (2.0 * (x * y + w * z), w * w - x * x + y * y - z * z, 2.0 * (y * z - w * x)),
        up(quat),
    )


def up(quat: Components) -> Components:
    """Return the world's z axis as seen from the frame: the last row of its matrix."""
    w, x, y, z = quat
    return 2.0 * (x * z - w * y), 2.0 * (y * z + w * x), w * w - x * x - y * y + z * z


def roll_pitch(quat: Components) -> Components:
    """Return the roll and the pitch of a rotation Rz Ry Rx, in rad."""
    x, y, z = up(quat)
    atan2 = namespace(x).arctan2
    return atan2(y, z), atan2(-x, (y * y + z * z) ** 0.5)


def rotate(quat: Components, vector_b: Components) -> Components:
    """Rotate a vector from the frame with this orientation into the world's axes."""
    return unrotate(inverse(quat), vector_b)


def unrotate(quat: Components, vector_w: Components) -> Components:
    """Rotate a world vector into the frame with this orientation."""
    return transposed_times(matrix(quat), vector_w)


def from_vector(vector: Components) -> Components:
    """Return the quaternion of a rotation vector (axis times angle in rad): the exponential map."""
    x, y, z = vector
    xp = namespace(x)
    # The small term keeps the quotient and its gradient finite at zero. It is lost in rounding.
    length = xp.sqrt(x * x + y * y + z * z + 1e-24)
    scale = xp.sin(0.5 * length) / length
    return xp.cos(0.5 * length), scale * x, scale * y, scale * z


def magnitude(quat: Components) -> Any:
    """Return the angle through which a rotation turns, from 0 to π rad."""
    w, x, y, z = quat
    atan2 = math.atan2 if type(w) is float else namespace(w).arctan2  # The first is far faster.
    return 2.0 * atan2((x * x + y * y + z * z) ** 0.5, abs(w))


def angle(a: Components, b: Components) -> Any:
    """Return the geodesic distance d_R between two orientations, in rad."""
    return magnitude(multiply(inverse(a), b))
