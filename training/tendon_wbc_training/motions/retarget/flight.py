"""Flight phases: telling them from missed contacts, and making them exactly ballistic."""

from dataclasses import replace

import mujoco
import numpy as np

from tendon_wbc.signals import GRAVITY, PERIOD_S, Array
from tendon_wbc_training.motions.retarget.curves import Mask, smoothed_in_motion
from tendon_wbc_training.motions.retarget.figure import Figure
from tendon_wbc_training.motions.retarget.stance import spans
from tendon_wbc_training.motions.trajectory import Trajectory

LEAST_ARCH, ARCH_TOLERANCE_M = 0.6, 0.002
"""A flight must arch by this share of a free fall's parabola. Scaling alone leaves about 0.8."""
PUSHING_LOAD = 0.6
"""A body whose acceleration takes this share of its weight from the floor is not flying."""
BOUNCING_LOAD, LEVEL_M = 1.4, 0.03
"""Under this many body weights, a slow foot is down unless it is this far above the other."""
STRIDE_FRAMES, STRIDE_M_PER_S = 10, 1.0
"""A stretch this short, in which both feet move this fast, is a runner's flight however flat."""
SPEED_WEIGHT_S, CLEARANCE_STEP_M = 0.02, 0.004
"""A foot counts as higher by the distance it travels in that time. Contacts grow by that height."""


def in_the_air(down: Mask) -> Mask:
    """Return (frames,): whether neither foot is `down`, which is (frames, 2)."""
    return ~(down[:, 0] | down[:, 1])


def with_missed_contacts(
    down: Mask, com_height: Array, sole_height: Array, foot_pos: Array
) -> Mask:
    """Return `down` (frames, 2), with feet added wherever the body's motion needs the floor.

    `com_height` is (frames,), `sole_height` (frames, 2) and `foot_pos` (frames, 2, 3), in m.
    A stance lasts for as long as the centre of mass is being pushed up.
    A stretch without contact is a flight only if the centre of mass arches as a thrown body would.
    Any other loses the frames in which a foot is lowest, until what remains of it does.
    """
    down = down.copy()
    speed = np.linalg.norm(np.gradient(foot_pos[..., :2], PERIOD_S, axis=0), axis=-1)
    distance = sole_height + SPEED_WEIGHT_S * speed
    lower, clearance = distance.argmin(axis=1), distance.min(axis=1)
    climb = np.gradient(smoothed_in_motion(com_height, 1.0), PERIOD_S)
    load, slow = 1.0 + np.gradient(climb, PERIOD_S)[:, None] / GRAVITY, speed < STRIDE_M_PER_S
    level = sole_height < sole_height.min(axis=1, keepdims=True) + LEVEL_M
    down |= slow & level & (load > BOUNCING_LOAD)
    _prolong_stances(down, slow & (load > PUSHING_LOAD))
    pending = spans(in_the_air(down))
    while pending:
        span = pending.pop()
        striding = span.stop - span.start <= STRIDE_FRAMES and speed[span].min() > STRIDE_M_PER_S
        if striding or _arches(com_height[_with_neighbours(span)]):
            continue
        touching = clearance[span] <= clearance[span].min() + CLEARANCE_STEP_M
        frames = span.start + np.flatnonzero(touching)
        down[frames, lower[frames]] = True
        pending += [slice(span.start + s.start, span.start + s.stop) for s in spans(~touching)]
    return down


def with_ballistic_flight(figure: Figure, motion: Trajectory, down: Mask) -> Trajectory:
    """Return the motion with its root moved so that, while no foot is `down`, the centre of mass
    follows the parabola from take-off to landing. A sole is never moved into the floor.
    """
    model, data = figure.model, mujoco.MjData(figure.model)
    root_pos_w = motion.root_pos_w.copy()
    for span in spans(in_the_air(down)):
        frames = range(len(down))[_with_neighbours(span)]
        com, feet, foot_quat = [], [], []
        for frame in frames:
            data.qpos[:7] = np.r_[motion.root_pos_w[frame], motion.root_quat_w[frame]]
            data.qpos[figure.joints] = motion.joint_pos[frame]
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            com.append(data.subtree_com[0].copy())
            feet.append(data.xpos[figure.feet])
            foot_quat.append(data.xquat[figure.feet])
        shift = parabola(com[0], com[-1], len(frames)) - com
        clearance = figure.sole_height(np.array(feet), figure.from_rest(np.array(foot_quat)))
        shift[:, 2] = np.maximum(shift[:, 2], -clearance.min(axis=1).clip(min=0.0))
        root_pos_w[frames] += shift
    return replace(motion, root_pos_w=root_pos_w)


def parabola(start: Array, end: Array, frames: int) -> Array:
    """Return the path (frames, 3) of a free fall from `start` to `end`."""
    path = np.linspace(start, end, frames)
    path[:, 2] += _free_fall_arch(frames)
    return path


def _prolong_stances(down: Mask, pushing: Mask) -> None:
    """Extend, in place, the stances around each flight for as long as their feet may be pushing.

    A capture that misses the roll over the toes shows the feet leaving too early.
    """
    for span in spans(in_the_air(down)):
        frames = range(len(down))[span]
        for order, step in ((frames, 1), (reversed(frames), -1)):
            for frame in order:
                if 0 <= frame - step < len(down) and not down[frame].any():
                    down[frame] = down[frame - step] & pushing[frame]


def _free_fall_arch(frames: int) -> Array:
    """Return how far a thrown body is above the straight line between its ends, in m."""
    time = PERIOD_S * np.arange(frames)
    return 0.5 * GRAVITY * time * time[::-1]


def _arches(height: Array) -> bool:
    """Return whether these heights of the centre of mass could be those of a flight."""
    arch = height - np.linspace(height[0], height[-1], len(height))
    return bool((arch >= LEAST_ARCH * _free_fall_arch(len(height)) - ARCH_TOLERANCE_M).all())


def _with_neighbours(span: slice) -> slice:
    return slice(max(span.start - 1, 0), span.stop + 1)
