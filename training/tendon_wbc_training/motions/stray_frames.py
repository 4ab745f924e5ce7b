"""Finds the jumps in a motion, such as the stray first frame that a retargeter's solver leaves."""

import numpy as np
from scipy.ndimage import median_filter

from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import RATE_HZ
from tendon_wbc_training.motions.trajectory import RobotTrajectory, without_sign_flips

JUMP_M_PER_S, JUMP_RAD_PER_S = 1.2, 8.0
"""A step is a jump if the root's velocity is this far from its neighbours', in m/s or rad/s."""
NEIGHBOURS = 4
"""The number of steps on each side with which a step is compared."""
MAX_STRAY_FRAMES = 3
"""At most this many frames at either end of a motion are taken for stray ones."""


def jumps(trajectory: RobotTrajectory, robot: Robot) -> list[int]:
    """Return each frame that the root or a joint reaches by a jump from the frame before.

    A joint jumps if its velocity differs from its neighbours' by more than its drive's speed.
    """
    # A small change in a quaternion has the length of half the angle that it turns by.
    turn = 2.0 * without_sign_flips(trajectory.root_quat_w)
    poses = np.column_stack([trajectory.root_pos_w, turn, trajectory.joint_pos])
    velocity = np.diff(poses, axis=0) * trajectory.fps
    usual = median_filter(velocity, size=2 * NEIGHBOURS + 1, mode="mirror", axes=0)
    # At a low frame rate, even a smooth motion's velocity changes more from step to step.
    excess = (velocity - usual) * min(trajectory.fps / RATE_HZ, 1.0)
    linear, angular, joints = np.split(excess, [3, 7], axis=1)
    is_jump = np.linalg.norm(linear, axis=1) > JUMP_M_PER_S
    is_jump |= np.linalg.norm(angular, axis=1) > JUMP_RAD_PER_S
    is_jump |= (np.abs(joints) > robot.speed).any(axis=1)
    return (np.flatnonzero(is_jump) + 1).tolist()


def without_stray_ends(jump_frames: list[int], first: int, last: int) -> tuple[int, int]:
    """Return a span's first and last frame, less those that a jump cuts off at its ends.

    If another jump is close behind, the frames between the two are the stray ones. The motion must
    not begin or end with those, so nothing is cut there.
    """

    def jumps_after(frame: int) -> list[int]:
        return [jump for jump in jump_frames if frame < jump <= frame + MAX_STRAY_FRAMES]

    def jumps_before(frame: int) -> list[int]:
        return [jump for jump in jump_frames if frame - MAX_STRAY_FRAMES < jump <= frame]

    early = [jump for jump in jumps_after(first) if not jumps_after(jump)]
    late = [jump - 1 for jump in jumps_before(last) if not jumps_before(jump - 1)]
    kept_first, kept_last = max(early, default=first), min(late, default=last)
    return (kept_first, kept_last) if kept_first < kept_last else (first, last)
