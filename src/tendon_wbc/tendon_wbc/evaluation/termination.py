"""The early-termination tests of section 4.4, for scoring runs and for training.

Arrays may have batch axes. The margins also take torch tensors, and are differentiable.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.math.arrays import split
from tendon_wbc.math.quaternion import up
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, Frame

# The paper names its terminations without their values; these are BeyondMimic's figures.
HEIGHT_M = 0.25
TILT_RAD = 0.8


def tilt_cosine(robot: Robot, ref: Frame, anchor_quat_w: Any) -> Any:
    """Return the cosine of the anchor's tilt from the reference's, whatever its heading."""
    ref_x, ref_y, ref_z = up(split(ref.link_quat_w[..., robot.anchor, :]))
    x, y, z = up(split(anchor_quat_w))
    return ref_x * x + ref_y * y + ref_z * z


def tilt_margin(robot: Robot, ref: Frame, anchor_quat_w: Any) -> Any:
    """Return `tilt_cosine` less the cosine of `TILT_RAD`, which is positive until a failure."""
    return tilt_cosine(robot, ref, anchor_quat_w) - math.cos(TILT_RAD)


def height_margin(ref: Frame, link_height_w: Any) -> Any:
    """Return how many metres further each link may stray from the reference's height."""
    return HEIGHT_M - abs(link_height_w - ref.link_pos_w[..., 2])


def is_tilted(robot: Robot, ref: Frame, anchor_quat_w: Array) -> NDArray[np.bool_]:
    """Return whether the anchor leans away from the reference's, whatever its heading."""
    return tilt_margin(robot, ref, anchor_quat_w) <= 0.0


def is_off_height(robot: Robot, ref: Frame, link_height_w: Array) -> NDArray[np.bool_]:
    """Return for each link whether it is the anchor or an end effector, and too high or too low."""
    return robot.is_height_checked & (height_margin(ref, link_height_w) < 0.0)
