"""All that rewards and the critic may know of one tick, a row a robot."""

from dataclasses import dataclass

import numpy as np

from tendon_wbc.names import Indices
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import GRAVITY, Array, Frame
from tendon_wbc_training.tracking.task import vectors as v
from tendon_wbc_training.tracking.task.alignment import aligned
from tendon_wbc_training.tracking.task.bodies import Truth


@dataclass(frozen=True)
class Goal:
    ref: Frame
    capture_point: Array


@dataclass(frozen=True)
class Moment:
    """`balance_error` is the robot's capture point less the reference's."""

    truth: Truth
    ref: Frame
    aligned_pos_w: Array
    aligned_quat_w: Array
    balance_error: Array

    @property
    def now(self) -> Frame:
        return self.truth.frame

    @classmethod
    def of(cls, robot: Robot, truth: Truth, goal: Goal) -> "Moment":
        balance_error = capture_point(robot, truth) - goal.capture_point
        return cls(truth, goal.ref, *aligned(goal.ref, truth.frame, robot.anchor), balance_error)


def capture_point(robot: Robot, truth: Truth) -> Array:
    """Where a step would stop the robot: from between its feet, forward and to the left."""
    frame, feet = truth.frame, np.array(robot.feet)
    anchor_quat_w = frame.link_quat_w[:, robot.anchor]
    return _capture_point(truth.com_pos_w, truth.com_vel_w, frame.link_pos_w, feet, anchor_quat_w)


@v.kernel
def _capture_point(com: Array, com_vel: Array, links: Array, feet: Indices, facing: Array) -> Array:
    points = np.empty((len(com), 2))
    for n in range(len(com)):
        time_constant = np.sqrt(max(com[n, 2], 0.0) / GRAVITY)
        point = v.add(v.vector(com[n]), v.vector(com_vel[n]), time_constant)
        for foot in feet:
            point = v.add(point, v.vector(links[n, foot]), -1.0 / len(feet))
        back = v.about_z(-v.heading(v.quaternion(facing[n])))
        points[n, 0], points[n, 1], _ = v.rotate(back, point)
    return points
