"""Fits a fixed-base mechanism of any size into the pictures, which are framed for a humanoid."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import Array
from tendon_wbc.view.shapes import Shape

RADIUS_M = 0.9
"""The workspace is drawn as large as fits into a ball of this radius, just above the floor."""
SAMPLED_POSES = 200


class Framing(NamedTuple):
    """A point p of the model is drawn at `scale` p + `shift`."""

    scale: float
    shift: Array


def frame_workspace(kinematics: Kinematics, shapes: Sequence[Shape]) -> Framing:
    """Return the framing of all that the shapes reach within the joint limits."""
    if not shapes:
        return Framing(1.0, np.zeros(3))
    robot = kinematics.robot
    low, high = robot.limits
    poses = np.random.default_rng(0).uniform(low, high, (SAMPLED_POSES, len(robot.joints)))
    reached = []
    for joint_pos in [robot.default_pos, *poses]:
        positions, rotations = kinematics.geoms(np.zeros(3), rotation.IDENTITY, joint_pos)
        reached += [positions[s.geom] + s.points @ rotations[s.geom].T for s in shapes]
    points = np.concatenate(reached)
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    thickness = max(shape.radius for shape in shapes)
    scale = RADIUS_M / float(np.linalg.norm(points - centre, axis=1).max() + thickness)
    bottom = np.array([*centre[:2], points[:, 2].min() - thickness])
    return Framing(scale, -scale * bottom)
