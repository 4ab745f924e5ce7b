"""Poses as six numbers that can be interpolated one by one: x, y, z, heading and tilt.

The orientation is a tilt about a horizontal axis, given as the x and y of its rotation vector,
followed by a turn about the vertical by the heading. Units are metres and radians.
"""

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.signals import Array

# Indices into a pose.
XY = slice(0, 2)
XYZ = slice(0, 3)
Z = 2
HEADING = 3
TILT = slice(4, 6)
PITCH = 5


def from_quaternions(pos_w: Array, quat_w: Array) -> Array:
    """Return the poses (..., 6) of positions (..., 3) and orientations (..., 4)."""
    heading = rotation.heading(quat_w)
    tilt = rotation.between(rotation.about_z(heading), quat_w)[..., :2]
    return np.concatenate([pos_w, heading[..., None], turned(tilt, -heading)], axis=-1)


def quaternions(pose: Array) -> Array:
    """Return the orientations (..., 4) of poses (..., 6)."""
    tilt = np.zeros((*pose.shape[:-1], 3))
    tilt[..., :2] = pose[..., TILT]
    return rotation.multiply(rotation.about_z(pose[..., HEADING]), rotation.from_vector(tilt))


def turned(vector: Array, angle: float | Array) -> Array:
    """Return horizontal vectors (..., 2) turned anticlockwise by angles (...)."""
    # As complex numbers x + iy, which takes the fewest calls to numpy.
    turned_vector = (vector[..., 0] + 1j * vector[..., 1]) * np.exp(1j * angle)
    return np.asarray(turned_vector)[..., None].view(np.float64)


def wrapped(angle: Array) -> Array:
    """Return the same angles between -π and π."""
    return (angle + np.pi) % (2.0 * np.pi) - np.pi
