"""Finds and replaces a T-pose or a stray pose at the start of a motion."""

import numpy as np

from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array
from tendon_wbc_training.motions import stray_frames
from tendon_wbc_training.motions.trajectory import RobotTrajectory, normalised, without_sign_flips

LEAD_IN_SPEED = 4.0
"""A frame is lead-in if its speed is over this, in leg lengths/s, plus twice the later peak."""
BLEND_DECAY = 1.2
"""A blend out of a T-pose lasts while each frame is this many times as fast as the next."""


def count_lead_in(points: Array, fps: float, max_frames: int) -> int:
    """Return how many of a performer's first frames are a T-pose, a blend out of one, or stray.

    `points` is (frames, n, dimensions), in leg lengths.
    """
    speed = np.linalg.norm(np.diff(points, axis=0), axis=-1).max(axis=1) * fps
    later_speed = speed[max_frames : 3 * max_frames]
    if len(later_speed) < max_frames:
        return 0
    leaps = np.flatnonzero(speed[:max_frames] > LEAD_IN_SPEED + 2.0 * later_speed.max())
    if len(leaps) == 0:
        return 0
    frame = int(leaps[-1]) + 1
    while frame < max_frames and speed[frame] > BLEND_DECAY * speed[frame + 1]:
        frame += 1
    return frame


def with_start_replaced(values: Array, count: int) -> Array:
    """Return `values` with its first frames extrapolated backwards from the rest.

    They are not cut, so that times in the clip stay those of the file.
    """
    return np.concatenate([2.0 * values[count] - values[2 * count : count : -1], values[count:]])


def lead_in_warnings(count: int) -> list[str]:
    """Return what to tell the user when so many frames were replaced."""
    if count == 0:
        return []
    frames = "its first frame is" if count == 1 else f"its first {count} frames are"
    return [f"{frames} a stray pose or a T-pose, which the motion that follows has replaced"]


def without_stray_start(
    trajectory: RobotTrajectory, robot: Robot
) -> tuple[RobotTrajectory, list[str]]:
    """Return a robot's motion with any stray first frames replaced, and a warning if they were."""
    last = len(trajectory.joint_pos) - 1
    if last < 2 * stray_frames.MAX_STRAY_FRAMES:  # Too few would be left to extrapolate from.
        return trajectory, []
    count, _ = stray_frames.without_stray_ends(stray_frames.jumps(trajectory, robot), 0, last)
    if count == 0:
        return trajectory, []
    mended = RobotTrajectory(
        trajectory.fps,
        with_start_replaced(trajectory.root_pos_w, count),
        normalised(with_start_replaced(without_sign_flips(trajectory.root_quat_w), count)),
        with_start_replaced(trajectory.joint_pos, count),
    )
    return mended, lead_in_warnings(count)
