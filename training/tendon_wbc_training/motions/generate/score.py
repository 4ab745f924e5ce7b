"""A motion as a choreographer writes it: footsteps and key poses on one timeline."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from tendon_wbc.math import rotation
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.retarget.figure import Figure

LEFT, RIGHT = 0, 1
REST_S = 1.0
DOUBLE_SUPPORT = 0.25
"""The share of a step in which both feet are down."""


class Curve:
    """Through its keys without overshoot, and at rest before the first and after the last."""

    def __init__(self, start: Array | float) -> None:
        self._times, self._values = [-1.0, 0.0], [np.asarray(start, dtype=np.float64)] * 2

    def move(self, begin: float, end: float, value: Array | float) -> None:
        """Rests until `begin`, unless it is still on its way to the last key."""
        if begin > self._times[-1] + 1e-6:
            self._times.append(begin)
            self._values.append(self._values[-1])
        self._times.append(end)
        self._values.append(np.asarray(value, dtype=np.float64))

    def sample(self, times: Array) -> Array:
        keys = [*self._times, max(self._times[-1], times[-1]) + 1.0]
        return PchipInterpolator(keys, [*self._values, self._values[-1]])(times)


@dataclass(frozen=True)
class Swing:
    """A foot in the air. Places are (x, y, heading), and `peak` is its offset at mid-swing."""

    side: int
    begin: float
    end: float
    start: Array
    goal: Array
    peak: Array


class Score:
    """Moves are written at `time`, which only `wait` and `step` advance. Lengths are in metres."""

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self.time = REST_S
        self.feet = np.c_[figure.foot_pos[:, :2], np.zeros(2)]
        self.swings: list[Swing] = []
        self.support = Curve(figure.com[:2])
        """Where the floor should bear the weight."""
        self.crouch = Curve(0.0)
        self.torso = Curve(np.zeros(3))
        """Roll, pitch and twist."""
        self.hips_twist = Curve(0.0)
        self.posture = Curve(figure.robot.default_pos)
        """For the joints that nothing else decides, such as the wrists."""
        self.arms = [Curve(directions) for directions in figure.directions[2:]]

    def wait(self, seconds: float) -> None:
        self.time += seconds

    def move(self, curve: Curve, seconds: float, value: Array | float) -> None:
        curve.move(self.time, self.time + seconds, value)

    def arm(self, side: int, seconds: float, pose: Array | None) -> None:
        """`pose` is the left upper arm's and forearm's direction from the chest; None is rest."""
        mirrored = None if pose is None else pose * [1.0, -1.0 if side == RIGHT else 1.0, 1.0]
        rest = self.figure.directions[2 + side]
        self.move(self.arms[side], seconds, rest if mirrored is None else mirrored)

    def lean_on(self, left_share: float, seconds: float) -> None:
        behind_foot = self.figure.com[0] - self.figure.foot_pos[:, 0].mean()
        heading = self.feet[:, 2]
        under = self.feet[:, :2] + behind_foot * np.c_[np.cos(heading), np.sin(heading)]
        self.move(self.support, seconds, np.array([left_share, 1.0 - left_share]) @ under)

    def place_in(self, side: int, body: Array) -> Array:
        """Where a foot belongs if the robot is to stand at (x, y, heading)."""
        offset = rotation.rotate(rotation.about_z(body[2]), self.figure.foot_pos[side])
        return body + np.r_[offset[:2], 0.0]

    def step(self, side: int, body: Array, seconds: float, peak: Array) -> None:
        """Shifts the weight to the other foot, and brings this one to its place in `body`."""
        shift = DOUBLE_SUPPORT * seconds
        self.lean_on(float(side == RIGHT), shift)
        goal = self.place_in(side, body)
        swing = Swing(
            side, self.time + shift, self.time + seconds, self.feet[side].copy(), goal, peak
        )
        self.swings.append(swing)
        self.feet[side] = goal
        self.wait(seconds)

    def relax(self, seconds: float) -> None:
        """Back to the default pose."""
        self.lean_on(0.5, min(seconds, 0.2) if self.swings else seconds)
        self.move(self.crouch, seconds, 0.0)
        self.move(self.torso, seconds, np.zeros(3))
        self.move(self.hips_twist, seconds, 0.0)
        self.move(self.posture, seconds, self.figure.robot.default_pos)
        for side in (LEFT, RIGHT):
            self.arm(side, seconds, None)
        self.wait(seconds)
