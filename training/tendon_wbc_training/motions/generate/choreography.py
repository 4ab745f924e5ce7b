"""A slow motion, written as footsteps and key poses on one timeline."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from tendon_wbc.signals import Array
from tendon_wbc_training.motions.generate.common import REST_S, RIGHT, SIDES, offset_pose, side_sign
from tendon_wbc_training.motions.retarget.proportions import RobotProportions

DOUBLE_SUPPORT = 0.25
"""The share of a step in which both feet are down."""


class KeyframeCurve:
    """A curve that passes through keyframes without overshoot, and rests before and after them."""

    def __init__(self, initial: Array | float) -> None:
        value = np.asarray(initial, dtype=np.float64)
        self._times = [-1.0, 0.0]
        self._values = [value, value]

    def move(self, start_s: float, end_s: float, value: Array | float) -> None:
        """Reach `value` at `end_s`. The curve rests until `start_s`, unless it is still moving."""
        if start_s > self._times[-1] + 1e-6:
            self._times.append(start_s)
            self._values.append(self._values[-1])
        self._times.append(end_s)
        self._values.append(np.asarray(value, dtype=np.float64))

    def sample(self, times: Array) -> Array:
        after_end = max(self._times[-1], times[-1]) + 1.0
        return PchipInterpolator([*self._times, after_end], [*self._values, self._values[-1]])(
            times
        )


@dataclass(frozen=True)
class FootSwing:
    """One foot's way through the air, from one ground pose to another."""

    side: int
    lift_s: float
    land_s: float
    start_pose: Array
    end_pose: Array
    peak_offset: Array
    """The foot's offset (3,) from the straight path at mid-swing, in the frame of `start_pose`."""


class Choreography:
    """The footsteps and curves of one clip, as they are being written. Lengths are in m.

    Every move begins at `time`, which only `wait`, `step` and `relax` advance.
    """

    def __init__(self, proportions: RobotProportions) -> None:
        self.proportions = proportions
        self.time = REST_S
        self.foot_poses = np.c_[proportions.foot_pos[:, :2], np.zeros(2)]
        """The ground pose of each foot at `time`, (2, 3)."""
        self.swings: list[FootSwing] = []
        self.support = KeyframeCurve(proportions.com[:2])
        """The point (x, y) at which the floor should bear the weight."""
        self.crouch = KeyframeCurve(0.0)
        """How far the hips are below their standing height."""
        self.torso = KeyframeCurve(np.zeros(3))
        """The chest's roll, pitch and twist, in rad."""
        self.hips_twist = KeyframeCurve(0.0)
        self.posture = KeyframeCurve(proportions.robot.default_pos)
        """The angles of the joints that nothing else decides, such as the wrists."""
        self.arms = [KeyframeCurve(directions) for directions in proportions.limb_directions[2:]]
        """The directions (2, 3) of upper arm and forearm, for the left arm and the right."""

    def wait(self, seconds: float) -> None:
        self.time += seconds

    def move(self, curve: KeyframeCurve, seconds: float, value: Array | float) -> None:
        """Bring one of the curves to `value` within the next `seconds`."""
        curve.move(self.time, self.time + seconds, value)

    def move_arm(self, side: int, seconds: float, pose: Array) -> None:
        """Bring an arm to a pose, which is mirrored for the right arm.

        `pose` (2, 3) holds the directions of a left upper arm and forearm, in the chest's frame.
        """
        self.move(self.arms[side], seconds, pose * [1.0, side_sign(side), 1.0])

    def shift_weight(self, left_share: float, seconds: float) -> None:
        """Move the support to where the left foot bears this share of the weight."""
        com_ahead = self.proportions.com[0] - self.proportions.foot_pos[:, 0].mean()
        heading = self.foot_poses[:, 2]
        supports = self.foot_poses[:, :2] + com_ahead * np.c_[np.cos(heading), np.sin(heading)]
        self.move(self.support, seconds, np.array([left_share, 1.0 - left_share]) @ supports)

    def step(self, side: int, base_pose: Array, seconds: float, peak_offset: Array) -> None:
        """Shift the weight off a foot, and put it where it belongs in a stand at `base_pose`."""
        shift_s = DOUBLE_SUPPORT * seconds
        self.shift_weight(1.0 if side == RIGHT else 0.0, shift_s)
        end_pose = offset_pose(base_pose, self.proportions.foot_pos[side])
        swing = FootSwing(
            side=side,
            lift_s=self.time + shift_s,
            land_s=self.time + seconds,
            start_pose=self.foot_poses[side].copy(),
            end_pose=end_pose,
            peak_offset=peak_offset,
        )
        self.swings.append(swing)
        self.foot_poses[side] = end_pose
        self.wait(seconds)

    def relax(self, seconds: float) -> None:
        """Return to the default pose, with the weight on both feet."""
        self.shift_weight(0.5, min(seconds, 0.2) if self.swings else seconds)
        self.move(self.crouch, seconds, 0.0)
        self.move(self.torso, seconds, np.zeros(3))
        self.move(self.hips_twist, seconds, 0.0)
        self.move(self.posture, seconds, self.proportions.robot.default_pos)
        for side in SIDES:
            self.move(self.arms[side], seconds, self.proportions.limb_directions[2 + side])
        self.wait(seconds)
