"""The failures of section 4.4, for the referee and for training. Arrays may have batch axes."""

import math

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.components import split, up
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, Frame

# The paper names its terminations without their values; these are BeyondMimic's figures.
HEIGHT_M = 0.25
TILT_RAD = 0.8


def tilted(robot: Robot, ref: Frame, anchor_quat_w: Array) -> NDArray[np.bool_]:
    """Whether the anchor leans away from the reference's, whatever its heading."""
    a, b, c = up(split(ref.link_quat_w[..., robot.anchor, :]))
    x, y, z = up(split(anchor_quat_w))
    return a * x + b * y + c * z <= math.cos(TILT_RAD)


def off_height(robot: Robot, ref: Frame, link_height_w: Array) -> NDArray[np.bool_]:
    """For each link, whether it is the anchor or an end effector, and too high or too low."""
    return robot.height_matters & (abs(link_height_w - ref.link_pos_w[..., 2]) > HEIGHT_M)
