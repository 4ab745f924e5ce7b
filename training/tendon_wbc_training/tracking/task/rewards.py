"""The rewards of Table 1, and more terms that a recipe may add."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import torch
from pydantic import NonNegativeInt, PositiveFloat
from torch import Tensor

from tendon_wbc.evaluation.termination import HEIGHT_M
from tendon_wbc.files import Schema
from tendon_wbc.math.arrays import join
from tendon_wbc_training.tracking.task.terminations import height_margins
from tendon_wbc_training.tracking.task.tracking_state import TrackingState
from tendon_wbc_training.tracking.tensors import as_tensor, pick

Kernel = Literal["gaussian", "cauchy"]
KERNELS: dict[Kernel, Callable[[Tensor], Tensor]] = {
    "gaussian": lambda ratio: torch.exp(-ratio),
    "cauchy": lambda ratio: 1.0 / (1.0 + ratio),
}
"""Functions of ‖e‖² / σ². The first is the paper's. The second has a slope at large errors."""


class Reward(Schema):
    """One reward term of a recipe.

    `sigma` is the width of a tracking term's kernel; other terms have none. The term is switched on
    once the policy has learned from `after_samples` samples.
    """

    weight: float
    sigma: PositiveFloat | None = None
    after_samples: NonNegativeInt = 0


@dataclass(frozen=True)
class Outcome:
    """What one action led to, with a row for each robot. `soft_limits` is (2, joints)."""

    state: TrackingState
    action: Tensor
    last_action: Tensor
    soft_limits: Tensor
    self_contacts: Tensor


def _squared_distance(a: Tensor, b: Tensor) -> Tensor:
    return (a - b).square().sum(-1)


def _squared_angle(a: Tensor, b: Tensor) -> Tensor:
    """Return d_R² between quaternions. The clamp keeps the gradient finite at 0 and at π."""
    half_sine_squared = (1.0 - (a * b).sum(-1).square()).clamp(1e-10, 1.0 - 1e-6)
    return (2.0 * half_sine_squared.sqrt().asin()).square()


# Each function from here to `TRACKING` returns the squared error of the quantity that it names.


def _position_w(s: TrackingState) -> Tensor:
    return _squared_distance(s.actual.link_pos_w, s.ref.link_pos_w)


def _orientation_w(s: TrackingState, link: int) -> Tensor:
    return _squared_angle(s.actual.link_quat_w[:, link], s.ref.link_quat_w[:, link])


def _aligned_position(s: TrackingState) -> Tensor:
    return _squared_distance(s.actual.link_pos_w, s.aligned_pos_w)


def _height(s: TrackingState) -> Tensor:
    return (s.actual.link_pos_w[..., 2] - s.ref.link_pos_w[..., 2]).square()


def _linear_velocity(s: TrackingState) -> Tensor:
    return _squared_distance(s.actual.link_lin_vel_w, s.ref.link_lin_vel_w)


def _angular_velocity(s: TrackingState) -> Tensor:
    return _squared_distance(s.actual.link_ang_vel_w, s.ref.link_ang_vel_w)


def _base_horizontal_velocity(s: TrackingState) -> Tensor:
    root = s.robot.root
    return _squared_distance(
        s.actual.link_lin_vel_w[:, root, :2], s.ref.link_lin_vel_w[:, root, :2]
    )


TRACKING: dict[str, Callable[[TrackingState], Tensor]] = {
    "anchor_position": lambda s: _position_w(s)[:, s.robot.anchor],
    "anchor_orientation": lambda s: _orientation_w(s, s.robot.anchor),
    "anchor_linear_velocity": lambda s: _linear_velocity(s)[:, s.robot.anchor],
    "link_position": _aligned_position,
    "link_orientation": lambda s: _squared_angle(s.actual.link_quat_w, s.aligned_quat_w),
    "link_linear_velocity": _linear_velocity,
    "link_angular_velocity": _angular_velocity,
    "feet_position": lambda s: pick(_aligned_position(s), s.robot.feet).sum(1),
    "base_orientation": lambda s: _orientation_w(s, s.robot.root),
    "base_linear_velocity": lambda s: _linear_velocity(s)[:, s.robot.root],
    "base_angular_velocity": lambda s: _angular_velocity(s)[:, s.robot.root],
    # Not in the paper:
    "joint_position": lambda s: (s.actual.joint_pos - s.ref.joint_pos).square(),
    "base_horizontal_velocity": _base_horizontal_velocity,
    "anchor_height": lambda s: _height(s)[:, s.robot.anchor],
    "feet_height": lambda s: pick(_height(s), s.robot.feet),
    "feet_velocity": lambda s: pick(_linear_velocity(s), s.robot.feet),
    "balance": lambda s: s.balance_error().square().sum(1),
}
"""‖e‖² of each term, (robots,) or (robots, parts). The kernel's value is averaged over parts."""


def _beyond_limits(outcome: Outcome) -> Tensor:
    """Return how far each joint is beyond its soft limits, in rad; it is negative inside them."""
    joint_pos, limits = outcome.state.actual.joint_pos, outcome.soft_limits
    return torch.maximum(limits[0] - joint_pos, joint_pos - limits[1])


def _foot_drag(outcome: Outcome) -> Tensor:
    """Return how far the feet are below the reference's, summed, in m.

    Lifting a foot higher than the reference is free, so the robot may step to recover from a push.
    """
    s = outcome.state
    return pick(s.ref.link_pos_w[..., 2] - s.actual.link_pos_w[..., 2], s.robot.feet).relu().sum(1)


def _base_lag(outcome: Outcome) -> Tensor:
    """Return how far the base's speed along the reference's direction falls short, in m/s."""
    s = outcome.state
    velocity, wanted = (frame.link_lin_vel_w[:, s.robot.root, :2] for frame in (s.actual, s.ref))
    speed = wanted.norm(dim=1).clamp(min=1e-6)
    return torch.minimum((speed - (velocity * wanted).sum(1) / speed).relu(), speed)


PENALTIES: dict[str, Callable[[Outcome], Tensor]] = {
    "action_smoothness": lambda o: _squared_distance(o.action, o.last_action),
    "joint_limit": lambda o: (_beyond_limits(o) > 0.0).float().sum(1),
    "self_collision": lambda o: o.self_contacts,
    # Not in the paper:
    "action_size": lambda o: o.action.square().sum(1),
    "joint_error": lambda o: (o.state.actual.joint_pos - o.state.ref.joint_pos).abs().mean(1),
    "joint_limit_excess": lambda o: _beyond_limits(o).relu().sum(1),
    "near_failure": lambda o: (0.5 * HEIGHT_M - height_margins(o.state)).relu().sum(1),
    "foot_drag": _foot_drag,
    "base_lag": _base_lag,
    "alive": lambda o: torch.ones_like(o.self_contacts),
}
"""The terms that have no kernel, each (robots,)."""


class Rewards:
    """A recipe's reward terms."""

    def __init__(self, terms: dict[str, Reward], kernel: Kernel, device: str) -> None:
        self.names, self._terms, self._device = list(terms), list(terms.values()), device
        self._kernel = KERNELS[kernel]
        self._inv_sigma_sq = as_tensor([(term.sigma or 1.0) ** -2 for term in self._terms], device)

    def weights(self, samples: int) -> Tensor:
        """Return the terms' weights for a policy that has learned from `samples` samples."""
        weights = [term.weight if samples >= term.after_samples else 0.0 for term in self._terms]
        return as_tensor(weights, self._device)

    def __call__(self, outcome: Outcome) -> Tensor:
        """Return the terms before weighting, (robots, terms)."""
        values = []
        for number, name in enumerate(self.names):
            if name in PENALTIES:
                values.append(PENALTIES[name](outcome))
            else:
                closeness = self._kernel(TRACKING[name](outcome.state) * self._inv_sigma_sq[number])
                values.append(closeness.mean(1) if closeness.ndim == 2 else closeness)
        return join(values)
