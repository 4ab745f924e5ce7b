"""The trajectories of equation 21, for a robot that hangs and for one that stands."""

from dataclasses import dataclass

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.motion.tracks import ease
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.clearance import SelfCollisionCheck
from tendon_wbc.signals import PERIOD_S, Array, ticks

SINE_TICKS = ticks(4.0)
RAMP_TICKS = ticks(0.5)

PERIODS_S = (1.3, 0.35, 3.0, 0.7, 0.2, 2.0)
"""One group for each. Long ones show stretch and backlash, short ones inertia and delay."""
MAX_SPEED = 2.5
MAX_ACCELERATION = 40.0
LIMIT_MARGIN_RAD = 0.1
ATTEMPTS = 30
CHECKED_EVERY_RAD = 0.02

LOADED_TRAJECTORIES = 30
LOADED_PERIODS_S = (0.1, 1.0)
LOADED_RAD = 0.05
LOADED_TORQUE_SHARE = 0.08


@dataclass(frozen=True)
class SineTrajectory:
    """p(t) = centre + sine · sin(2πt / period) + cosine · cos(2πt / period), for each motor."""

    name: str
    centre: Array
    sine: Array
    cosine: Array
    period: Array

    def position(self, tick: int) -> Array:
        phase = 2.0 * np.pi * tick * PERIOD_S / self.period
        ramp = ease(min(tick, SINE_TICKS - tick) / RAMP_TICKS)
        return self.centre + ramp * (self.sine * np.sin(phase) + self.cosine * np.cos(phase))


def hanging(calibration: Calibration, seed: int) -> list[SineTrajectory]:
    """One motor of each chain at a time, all chains together.

    One that would bring two links together is drawn again. That covers the way to it from the one
    before, and from the default pose, where a run begins, resumes and ends.
    """
    robot, rng = calibration.robot, np.random.default_rng(seed)
    clearance, home = SelfCollisionCheck(robot), calibration.motor_pos(robot.default_pos)
    trajectories: list[SineTrajectory] = []
    for group in range(len(PERIODS_S)):
        for place in range(max(map(len, robot.chains))):
            for _attempt in range(ATTEMPTS):
                drawn = _draw(calibration, group, place, rng)
                before = trajectories[-1].centre if trajectories else home
                poses = calibration.joint_pos(_passes_through(drawn, [home, before]))
                if not (cause := clearance.broken(poses)):
                    break
            else:
                raise InputError(
                    f"{robot.name} cannot be excited safely: {cause}; "
                    "in its YAML, move or narrow the `sweep` of the joints between them"
                )
            trajectories.append(drawn)
    return trajectories


def loaded(calibration: Calibration, kp: Array, seed: int) -> list[SineTrajectory]:
    """Small ones about zero, on all motors at once, to add to a balancing policy's commands."""
    robot, rng = calibration.robot, np.random.default_rng([seed, 4])
    largest = np.minimum(LOADED_RAD, LOADED_TORQUE_SHARE * robot.torque / kp)
    largest *= np.abs(np.diag(calibration.matrix))
    trajectories = []
    for number in range(1, LOADED_TRAJECTORIES + 1):
        size, turn, pace = rng.uniform(size=(3, len(kp)))
        amplitude, phase = largest * (0.4 + 0.6 * size), 2.0 * np.pi * turn
        period = LOADED_PERIODS_S[0] ** pace * LOADED_PERIODS_S[1] ** (1.0 - pace)
        waves = amplitude * np.cos(phase), amplitude * np.sin(phase)
        trajectories.append(SineTrajectory(f"loaded group {number}", 0.0 * size, *waves, period))
    return trajectories


def _draw(
    calibration: Calibration, group: int, place: int, rng: np.random.Generator
) -> SineTrajectory:
    """Sized so that every joint that a motor pulls on is asked to stay inside its sweep."""
    robot = calibration.robot
    count = len(robot.joints)
    margin = np.minimum(LIMIT_MARGIN_RAD, (robot.sweep[1] - robot.sweep[0]) / 4)
    low, high = np.clip(robot.sweep, robot.limits[0] + margin, robot.limits[1] - margin)
    middle, half = (low + high) / 2, (high - low) / 2
    pose = middle + half * rng.uniform(-0.6, 0.6, count)
    room = half - np.abs(pose - middle)
    period = PERIODS_S[(group + place) % len(PERIODS_S)] * rng.uniform(0.85, 1.15, count)
    joint_per_motor = np.abs(np.linalg.inv(calibration.matrix))
    amplitude = np.zeros(count)
    for chain in robot.chains:
        motor = chain[place % len(chain)]
        rate = 2.0 * np.pi / period[motor]
        allowed = np.minimum(room, min(MAX_SPEED / rate, MAX_ACCELERATION / rate**2))
        amplitude[motor] = 1.0 / (joint_per_motor[:, motor] / allowed).max()
    amplitude *= rng.uniform(0.6, 1.0, count)
    phase = rng.uniform(0.0, 2.0 * np.pi, count)
    return SineTrajectory(
        name=f"group {group + 1}, motor {place + 1} of each chain",
        centre=calibration.motor_pos(pose),
        sine=amplitude * np.cos(phase),
        cosine=amplitude * np.sin(phase),
        period=period,
    )


def _passes_through(trajectory: SineTrajectory, starts: list[Array]) -> Array:
    """Motor positions on the straight ways to its centre, and at each of its ticks."""
    centre = trajectory.centre
    ways = [
        np.linspace(start, centre, 2 + int(np.abs(centre - start).max() / CHECKED_EVERY_RAD))
        for start in starts
    ]
    return np.vstack([*ways, [trajectory.position(tick) for tick in range(SINE_TICKS)]])
