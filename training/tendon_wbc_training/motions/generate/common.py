"""What the choreographed and the dynamic kinds of clip share.

A ground pose is a place on the floor and a direction: (x, y, heading), in m and rad.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from tendon_wbc.math import rotation
from tendon_wbc.signals import PERIOD_S, Array, ticks

LEFT, RIGHT = 0, 1
SIDES = (LEFT, RIGHT)
REST_S = 1.0
"""How long a clip stands still at its start and at its end."""


def side_sign(side: int) -> float:
    """Return the sign of y on this side: +1 for the left, and −1 for the right."""
    return 1.0 if side == LEFT else -1.0


def frame_times(seconds: float) -> Array:
    """Return the times of the frames of a clip that lasts this long."""
    return np.arange(ticks(seconds) + 1, dtype=np.float64) * PERIOD_S


def offset_pose(ground_pose: Array, offset_b: Array) -> Array:
    """Return a ground pose moved by the horizontal part of an offset (3,) in its own frame."""
    offset_w = rotation.rotate(rotation.about_z(ground_pose[2]), offset_b)
    return ground_pose + np.r_[offset_w[:2], 0.0]


def orientations(yaw: Array, pitch: Array, roll: Array | float = 0.0) -> Array:
    """Return the quaternions (..., 4) of Rz(yaw) Ry(pitch) Rx(roll). The angles are broadcast."""
    angles = np.stack(np.broadcast_arrays(yaw, pitch, roll), axis=-1)
    quat = Rotation.from_euler("ZYX", angles.reshape(-1, 3)).as_quat(scalar_first=True)
    return quat.reshape(*angles.shape[:-1], 4)
