"""Tells flight phases from missed contacts, and makes them exactly ballistic."""

from dataclasses import replace

import mujoco
import numpy as np

from tendon_wbc.signals import GRAVITY, PERIOD_S, Array
from tendon_wbc_training.motions.retarget.proportions import RobotProportions
from tendon_wbc_training.motions.retarget.smoothing import (
    Mask,
    smoothed_keeping_end_speed,
    time_derivative,
    true_spans,
)
from tendon_wbc_training.motions.trajectory import RobotTrajectory

ARCH_TOLERANCE_M = 0.002
MIN_ARCH_SHARE = 0.6
"""A flight must arch by this share of a free fall's parabola. Scaling alone leaves about 0.8."""
PUSHING_LOAD = 0.6
"""A body is not in flight if its acceleration implies a floor load above this, in body weights."""
BOUNCING_LOAD = 1.4
"""Above this load, in body weights, a slow foot is in contact if it is level with the lower one."""
LEVEL_M = 0.03
"""Two feet count as level if their heights differ by less than this."""
STRIDE_M_PER_S = 1.0
"""The horizontal speed that separates slow feet from striding ones."""
STRIDE_FRAMES = 10
"""If both feet stride, a gap in contact up to this long is a flight even if it does not arch."""
SPEED_WEIGHT_S = 0.02
"""A foot counts as higher by the distance that it travels in this time."""
CLEARANCE_STEP_M = 0.004
"""In a false flight, contact is added wherever a foot is this close to its lowest height."""


def in_the_air(in_contact: Mask) -> Mask:
    """Return whether neither foot is on the floor, (frames,), given the contacts (frames, 2)."""
    return ~(in_contact[:, 0] | in_contact[:, 1])


def with_missed_contacts(
    in_contact: Mask, com_height: Array, sole_height: Array, foot_pos: Array
) -> Mask:
    """Return `in_contact` (frames, 2), with feet added wherever the body's motion needs the floor.

    `com_height` is (frames,), `sole_height` (frames, 2) and `foot_pos` (frames, 2, 3), in m.
    A stance lasts for as long as the centre of mass is being pushed up.
    A stretch without contact is a flight only if the centre of mass arches as a thrown body would.
    In any other stretch, the foot is put down where it is lowest, and the rest is tested again.
    """
    in_contact = in_contact.copy()
    speed = np.linalg.norm(time_derivative(foot_pos[..., :2]), axis=-1)
    effective_height = sole_height + SPEED_WEIGHT_S * speed
    lower_foot = effective_height.argmin(axis=1)
    clearance = effective_height.min(axis=1)
    climb_rate = time_derivative(smoothed_keeping_end_speed(com_height, 1.0))
    load = 1.0 + time_derivative(climb_rate)[:, None] / GRAVITY
    slow = speed < STRIDE_M_PER_S
    level = sole_height < sole_height.min(axis=1, keepdims=True) + LEVEL_M
    in_contact |= slow & level & (load > BOUNCING_LOAD)
    _prolong_stances(in_contact, slow & (load > PUSHING_LOAD))
    pending = true_spans(in_the_air(in_contact))
    while pending:
        span = pending.pop()
        striding = span.stop - span.start <= STRIDE_FRAMES and speed[span].min() > STRIDE_M_PER_S
        if striding or _is_ballistic(com_height[_with_neighbours(span)]):
            continue
        touching = clearance[span] <= clearance[span].min() + CLEARANCE_STEP_M
        frames = span.start + np.flatnonzero(touching)
        in_contact[frames, lower_foot[frames]] = True
        for gap in true_spans(~touching):
            pending.append(slice(span.start + gap.start, span.start + gap.stop))
    return in_contact


def with_ballistic_flight(
    proportions: RobotProportions, trajectory: RobotTrajectory, in_contact: Mask
) -> RobotTrajectory:
    """Return the trajectory with its root moved so that each flight is a free fall.

    While no foot is in contact, the centre of mass follows the parabola from take-off to landing.
    A sole is never moved into the floor.
    """
    model = proportions.model
    data = mujoco.MjData(model)
    qpos = proportions.qpos_of(trajectory)
    root_pos_w = trajectory.root_pos_w.copy()
    for span in true_spans(in_the_air(in_contact)):
        frames = range(len(in_contact))[_with_neighbours(span)]
        com, foot_pos, foot_quat = [], [], []
        for frame in frames:
            data.qpos = qpos[frame]
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            com.append(data.subtree_com[0].copy())
            foot_pos.append(data.xpos[proportions.foot_ids])
            foot_quat.append(data.xquat[proportions.foot_ids])
        shift = _free_fall_path(com[0], com[-1], len(frames)) - com
        clearance = proportions.sole_height(
            np.array(foot_pos), proportions.foot_quat_from_links(np.array(foot_quat))
        )
        shift[:, 2] = np.maximum(shift[:, 2], -clearance.min(axis=1).clip(min=0.0))
        root_pos_w[frames] += shift
    return replace(trajectory, root_pos_w=root_pos_w)


def _free_fall_path(start: Array, end: Array, frames: int) -> Array:
    """Return the path (frames, 3) of a free fall from `start` to `end`."""
    path = np.linspace(start, end, frames)
    path[:, 2] += _free_fall_arch(frames)
    return path


def _prolong_stances(in_contact: Mask, pushing: Mask) -> None:
    """Extend, in place, the stances around each flight for as long as their feet may be pushing.

    A capture that misses the roll over the toes shows the feet leaving too early.
    """
    for span in true_spans(in_the_air(in_contact)):
        frames = range(len(in_contact))[span]
        # Go forwards from the take-off, and then backwards from the landing.
        for order, step in ((frames, 1), (reversed(frames), -1)):
            for frame in order:
                if 0 <= frame - step < len(in_contact) and not in_contact[frame].any():
                    in_contact[frame] = in_contact[frame - step] & pushing[frame]


def _free_fall_arch(frames: int) -> Array:
    """Return how far a thrown body is above the straight line between its ends, in m."""
    time = PERIOD_S * np.arange(frames)
    return 0.5 * GRAVITY * time * time[::-1]


def _is_ballistic(height: Array) -> bool:
    """Return whether these heights of the centre of mass could be those of a flight."""
    arch = height - np.linspace(height[0], height[-1], len(height))
    return bool((arch >= MIN_ARCH_SHARE * _free_fall_arch(len(height)) - ARCH_TOLERANCE_M).all())


def _with_neighbours(span: slice) -> slice:
    """Return a flight's span with the frames of its take-off and landing."""
    return slice(max(span.start - 1, 0), span.stop + 1)
