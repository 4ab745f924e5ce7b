"""The failures of section 4.4, as margins that the robot's own scoring code computes."""

import torch
from torch import Tensor

from tendon_wbc.evaluation import termination
from tendon_wbc.math.arrays import concatenate
from tendon_wbc_training.tracking.task.tracking_state import TrackingState
from tendon_wbc_training.tracking.tensors import pick

SOFTNESS = 0.018
"""The width of the sigmoid that stands in for a threshold, in metres or in units of a cosine."""


def height_margins(state: TrackingState) -> Tensor:
    """Return how much further the anchor and each end effector may stray in height, in metres."""
    margins = termination.height_margin(state.ref, state.actual.link_pos_w[..., 2])
    return pick(margins, [state.robot.anchor, *state.robot.end_effectors])


def margins(state: TrackingState) -> Tensor:
    """Return (robots, margins). A robot has failed if any of its margins is negative."""
    anchor_quat_w = state.actual.link_quat_w[:, state.robot.anchor]
    tilt = termination.tilt_margin(state.robot, state.ref, anchor_quat_w)
    return concatenate([tilt[:, None], height_margins(state)])


def survival(margins: Tensor) -> Tensor:
    """Return a differentiable stand-in for not having failed, (robots,) from 0 to 1."""
    return torch.nn.functional.logsigmoid(margins / SOFTNESS).sum(1).exp()
