"""Figures that compare the robot's motion with its reference.

`actual` is the robot's true motion and `ref` the reference. Time is the first axis of both.
"""

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.math.alignment import aligned
from tendon_wbc.motion.poses import wrapped
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, Frame, ticks

Figures = dict[str, float | None]
"""A trial's results by name. A figure that does not apply to the trial is None."""
FIGURES = (
    "joint_mae",
    "anchor_position_error",
    "anchor_yaw_error",
    "link_position_error",
    "link_velocity_error",
    "action_rate",
    "distance_m",
    "reference_distance_m",
    "distance_share",
    "lift_share",
)
MIN_TRAVEL_M = 0.5
"""A reference that ends nearer than this to where it began has no `distance_share`."""
MIN_LIFT_M = 0.03
"""A foot of the reference counts as lifted above this height."""
STRIDE_TICKS = ticks(1.0)
"""A path is sampled about once a stride, so that the sway of the pelvis adds little to it."""


def errors(robot: Robot, actual: Frame, ref: Frame, actions: Array) -> Figures:
    """Return the mean tracking errors, in m, rad and m/s, and the mean squared change of action.

    `actions` is (frames, joints).
    """
    anchor = robot.anchor
    yaw, ref_yaw = (rotation.heading(frame.link_quat_w[:, anchor]) for frame in (actual, ref))
    aligned_pos_w, _ = aligned(ref, actual, anchor)
    return {
        "anchor_position_error": _mean_distance(
            actual.link_pos_w[:, anchor], ref.link_pos_w[:, anchor]
        ),
        "anchor_yaw_error": float(np.abs(wrapped(yaw - ref_yaw)).mean()),
        "link_position_error": _mean_distance(actual.link_pos_w, aligned_pos_w),
        "link_velocity_error": _mean_distance(actual.link_lin_vel_w, ref.link_lin_vel_w),
        "action_rate": float((np.diff(actions, axis=0) ** 2).sum() / len(actions)),
    }


def gait(robot: Robot, actual: Frame, ref: Frame) -> Figures:
    """Return how far the robot went and how high it lifted its feet, compared with the reference.

    `distance_share` is the robot's displacement along the reference's, as a fraction of it.
    `lift_share` is the same ratio for the feet's heights, where the reference lifts them.
    No failure test looks at horizontal position, so only these tell a walk from a shuffle.
    """
    path, ref_path = (frame.link_pos_w[:, robot.root, :2] for frame in (actual, ref))
    travel, ref_travel = path[-1] - path[0], ref_path[-1] - ref_path[0]
    distance_share = None
    if np.linalg.norm(ref_travel) > MIN_TRAVEL_M:
        distance_share = float(travel @ ref_travel / (ref_travel @ ref_travel))

    floor = ref.link_pos_w[:, robot.feet, 2].min()
    lift, ref_lift = (frame.link_pos_w[:, robot.feet, 2] - floor for frame in (actual, ref))
    lifted = ref_lift > MIN_LIFT_M
    return {
        "distance_m": path_length(path),
        "reference_distance_m": path_length(ref_path),
        "distance_share": distance_share,
        "lift_share": float(lift[lifted].sum() / ref_lift[lifted].sum()) if lifted.any() else None,
    }


def path_length(path: Array) -> float:
    """Return the length in m of a path (frames, 2), sampled once a stride and at its end."""
    samples = np.concatenate([path[::STRIDE_TICKS], path[-1:]])
    return float(np.linalg.norm(np.diff(samples, axis=0), axis=-1).sum())


def _mean_distance(a: Array, b: Array) -> float:
    return float(np.linalg.norm(a - b, axis=-1).mean())
