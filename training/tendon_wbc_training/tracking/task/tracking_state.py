"""All that the rewards, the terminations and the critic may know of one tick."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from tendon_wbc.math import alignment
from tendon_wbc.math.arrays import join, split
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import GRAVITY, Frame
from tendon_wbc_training.tracking.tensors import pick


@dataclass(frozen=True)
class MeasuredBody:
    """The true motion of a batch of robots. The centre of mass is the nominal robot's."""

    frame: Frame
    imu_quat_w: Tensor
    imu_ang_vel_w: Tensor
    com_pos_w: Tensor
    com_vel_w: Tensor


@dataclass(frozen=True)
class TrackingState:
    """A batch of robots beside their references.

    `aligned_pos_w` and `aligned_quat_w` are the reference's links after equations 8 to 11.
    `ref_body` is a function, because few terms need the reference's centre of mass.
    """

    robot: Robot
    body: MeasuredBody
    ref: Any
    aligned_pos_w: Tensor
    aligned_quat_w: Tensor
    ref_body: Callable[[], MeasuredBody]

    @property
    def actual(self) -> Any:
        """The robots' true motion, as a `Frame` of tensors like `ref`."""
        return self.body.frame

    def balance_error(self) -> Tensor:
        """Return the robot's capture point minus the reference's, (robots, 2) in metres."""
        return capture_point(self.robot, self.body) - capture_point(self.robot, self.ref_body())


def capture_point(robot: Robot, body: MeasuredBody) -> Tensor:
    """Return where a step would stop each robot, (robots, 2) in metres.

    The point is measured from midway between the feet: forward, and to the left.
    """
    frame: Any = body.frame
    time_constant = torch.sqrt(body.com_pos_w[:, 2:].clamp(min=1e-6) / GRAVITY)
    between_feet = pick(frame.link_pos_w, robot.feet).mean(1)
    x, y, _ = split(body.com_pos_w + time_constant * body.com_vel_w - between_feet)
    cos, sin = alignment.half_heading(frame.link_quat_w[:, robot.anchor])
    return join(alignment.turned(cos, -sin, x, y))
