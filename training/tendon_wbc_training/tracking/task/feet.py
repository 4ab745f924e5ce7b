"""The motion of a batch's feet and of the corners of their soles."""

import mujoco
import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.geometry import collision_box
from tendon_wbc.signals import Array
from tendon_wbc_training.tracking.task.kinematics import BatchKinematics

CORNERS = 4


def feet_kinematics(model: mujoco.MjModel, robot: Robot, device: str) -> BatchKinematics:
    """Return kinematics whose bodies are the feet, and whose points are their soles' corners."""
    data = mujoco.MjData(model)
    data.qpos[:7] = [0.0, 0.0, 0.0, *rotation.IDENTITY]
    data.qpos[[model.joint(name).qposadr[0] for name in robot.joints]] = robot.default_pos
    mujoco.mj_kinematics(model, data)
    feet = [model.body(name).id for name in robot.description.feet]
    corners = [[(foot, pos, 1.0)] for foot in feet for pos in _sole(model, data, foot)]
    return BatchKinematics(model, robot.joints, feet, corners, device)


def _sole(model: mujoco.MjModel, data: mujoco.MjData, foot: int) -> Array:
    """Return the corners (4, 3) in the foot's frame: heel then toe, each inner then outer."""
    box = collision_box(model, data, foot)
    if box is None:
        return np.zeros((CORNERS, 3))
    low, high = box
    sides = sorted([low[1], high[1]], key=abs)
    corners = np.array([[x, y, low[2]] for x in (low[0], high[0]) for y in sides])
    return rotation.unrotate(data.xquat[foot], corners - data.xpos[foot])
