"""Table 1, and more terms that a recipe may add."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat

from tendon_wbc.files import Schema
from tendon_wbc.names import Indices
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array
from tendon_wbc_training.tracking.task import vectors as v
from tendon_wbc_training.tracking.task.moment import Moment


class Reward(Schema):
    """`sigma` is the width of a tracking term's kernel. A penalty has none."""

    weight: float
    sigma: PositiveFloat | None = None
    after_samples: NonNegativeInt = 0


@dataclass(frozen=True)
class Outcome:
    """Of one action, a row a robot."""

    moment: Moment
    action: Array
    last_action: Array
    soft_limits: Array
    self_contacts: Array


@v.kernel
def _distances(a: Array, b: Array) -> tuple[Array, Array]:
    """‖a − b‖² and its vertical part, for arrays of (robots, links, 3)."""
    whole, vertical = np.empty(a.shape[:2]), np.empty(a.shape[:2])
    for n, link in np.ndindex(whole.shape):
        x, y, z = v.add(v.vector(a[n, link]), v.vector(b[n, link]), -1.0)
        whole[n, link], vertical[n, link] = x * x + y * y + z * z, z * z
    return whole, vertical


@v.kernel
def _angles(a: Array, b: Array, links: Indices) -> Array:
    """d_R² of some links, for arrays of (robots, links, 4)."""
    squared = np.empty((len(a), len(links)))
    for n, k in np.ndindex(squared.shape):
        p, q = a[n, links[k]], b[n, links[k]]
        cosine = abs(p[0] * q[0] + p[1] * q[1] + p[2] * q[2] + p[3] * q[3])
        squared[n, k] = (2.0 * np.arccos(min(cosine, 1.0))) ** 2
    return squared


class Errors:
    """Squared, as (robots, links). `rel` is from the aligned reference."""

    def __init__(self, robot: Robot, moment: Moment) -> None:
        now, ref = moment.now, moment.ref
        every, both = np.arange(len(robot.links)), np.array([robot.anchor, robot.root])
        self.pos, self.height = _distances(now.link_pos_w, ref.link_pos_w)
        self.anchor_rot, self.base_rot = _angles(now.link_quat_w, ref.link_quat_w, both).T
        self.pos_rel, _ = _distances(now.link_pos_w, moment.aligned_pos_w)
        self.rot_rel = _angles(now.link_quat_w, moment.aligned_quat_w, every)
        self.lin_vel, self.rise = _distances(now.link_lin_vel_w, ref.link_lin_vel_w)
        self.ang_vel, _ = _distances(now.link_ang_vel_w, ref.link_ang_vel_w)
        self.joints = (now.joint_pos - ref.joint_pos) ** 2
        self.balance = moment.balance_error**2 @ np.ones(2)


TRACKING: dict[str, Callable[[Errors, Robot], Array]] = {
    "anchor_position": lambda e, r: e.pos[:, r.anchor],
    "anchor_orientation": lambda e, r: e.anchor_rot,
    "anchor_linear_velocity": lambda e, r: e.lin_vel[:, r.anchor],
    "link_position": lambda e, r: e.pos_rel,
    "link_orientation": lambda e, r: e.rot_rel,
    "link_linear_velocity": lambda e, r: e.lin_vel,
    "link_angular_velocity": lambda e, r: e.ang_vel,
    "feet_position": lambda e, r: e.pos_rel[:, r.feet].sum(axis=1),
    "base_orientation": lambda e, r: e.base_rot,
    "base_linear_velocity": lambda e, r: e.lin_vel[:, r.root],
    "base_angular_velocity": lambda e, r: e.ang_vel[:, r.root],
    # Not in the paper:
    "joint_position": lambda e, r: e.joints,
    "base_horizontal_velocity": lambda e, r: e.lin_vel[:, r.root] - e.rise[:, r.root],
    "feet_height": lambda e, r: e.height[:, r.feet],
    "balance": lambda e, r: e.balance,
}
"""‖e‖² of each term. Its reward is exp(−‖e‖² / σ²), averaged where there are several columns."""


def _beyond_limits(outcome: Outcome, robot: Robot) -> Array:
    joint_pos, (low, high) = outcome.moment.now.joint_pos, outcome.soft_limits
    return ((joint_pos < low) | (joint_pos > high)).sum(axis=1)


def _drag(outcome: Outcome, robot: Robot) -> Array:
    """How far the feet are below the reference's. A step to catch a push costs nothing."""
    now, ref = outcome.moment.now.link_pos_w, outcome.moment.ref.link_pos_w
    return np.maximum(ref[:, robot.feet, 2] - now[:, robot.feet, 2], 0.0).sum(axis=1)


def _lag(outcome: Outcome, robot: Robot) -> Array:
    """How much slower than the reference the base is, along the reference's way."""
    (x, y), (ref_x, ref_y) = (
        frame.link_lin_vel_w[:, robot.root, :2].T
        for frame in (outcome.moment.now, outcome.moment.ref)
    )
    speed = np.maximum(np.hypot(ref_x, ref_y), 1e-6)
    return np.clip(speed - (x * ref_x + y * ref_y) / speed, 0.0, speed)


PENALTIES: dict[str, Callable[[Outcome, Robot], Array]] = {
    "action_smoothness": lambda o, r: ((o.action - o.last_action) ** 2).sum(axis=1),
    "joint_limit": _beyond_limits,
    "self_collision": lambda o, r: o.self_contacts,
    # Not in the paper:
    "foot_drag": _drag,
    "base_lag": _lag,
}


def rewards(terms: dict[str, Reward], robot: Robot, outcome: Outcome, samples: int) -> Array:
    """Weighted, as (terms, robots), for a policy that has learned from so many samples."""
    errors = Errors(robot, outcome.moment)
    values = np.empty((len(terms), len(outcome.action)))
    for row, (name, term) in zip(values, terms.items(), strict=True):
        if samples < term.after_samples:
            row[:] = 0.0
        elif term.sigma is None:
            row[:] = term.weight * PENALTIES[name](outcome, robot)
        else:
            squared = TRACKING[name](errors, robot).reshape(len(row), -1)
            kernel = np.exp(np.multiply(squared, -(term.sigma**-2), dtype=np.float32))
            row[:] = kernel @ np.full(kernel.shape[1], term.weight / kernel.shape[1], np.float32)
    return values
