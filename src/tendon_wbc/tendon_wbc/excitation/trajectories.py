"""The trajectories of equation 21, for a robot that hangs and for one that stands."""

from dataclasses import dataclass

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.math.random_streams import RandomStream
from tendon_wbc.motion.tracks import ease
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.self_collision import SelfCollisionCheck
from tendon_wbc.signals import PERIOD_S, Array, ticks

SINE_TICKS = ticks(4.0)
RAMP_TICKS = ticks(0.5)

PERIODS_S = (1.3, 0.35, 3.0, 0.7, 0.2, 2.0)
"""The sines' periods. Long ones show stretch and backlash, and short ones inertia and delay.

A hanging excitation has as many groups as periods. Each group moves every motor in turn, and over
all the groups each motor meets every period.
"""
MAX_SPEED = 2.5
"""The highest speed that a hanging sine asks of any joint, in rad/s, if its drive allows."""
MAX_ACCELERATION = 40.0
"""The highest acceleration that a hanging sine asks of any joint, in rad/s²."""
LIMIT_MARGIN_RAD = 0.1
MAX_DRAWS = 30
"""How often a trajectory is drawn before the search for a collision-free one gives up."""
COLLISION_STEP_RAD = 0.02
"""The spacing of the poses that are checked for collisions on the way to a trajectory."""

LOADED_TRAJECTORIES = 30
LOADED_PERIODS_S = (0.1, 1.0)
LOADED_RAD = 0.05
LOADED_TORQUE_SHARE = 0.08
"""A loaded sine asks of a joint at most `LOADED_RAD`, and at most this share of its torque."""


@dataclass(frozen=True)
class SineTrajectory:
    """One sine for each motor: p(t) = centre + sine · sin(2πt / T) + cosine · cos(2πt / T).

    Each array is (motors,). The `period` T is in s, and the others are in rad.
    """

    name: str
    centre: Array
    sine: Array
    cosine: Array
    period: Array

    def position(self, tick: int) -> Array:
        """Return the motor angles at a tick from 0 to `SINE_TICKS`. The sines fade in and out."""
        phase = 2.0 * np.pi * tick * PERIOD_S / self.period
        ramp = ease(min(tick, SINE_TICKS - tick) / RAMP_TICKS)
        return self.centre + ramp * (self.sine * np.sin(phase) + self.cosine * np.cos(phase))


def hanging_trajectories(calibration: Calibration, seed: int) -> list[SineTrajectory]:
    """Return the trajectories for a hanging robot: one motor of each chain at a time.

    A trajectory that would bring two links together is drawn again. The check covers the way to it
    from the trajectory before, and from the default pose, where a run begins, resumes and ends.
    """
    robot = calibration.robot
    rng = np.random.default_rng(seed)
    collisions = SelfCollisionCheck(robot)
    home = calibration.motor_pos(robot.default_pos)
    trajectories: list[SineTrajectory] = []
    for group in range(len(PERIODS_S)):
        for index_in_chain in range(max(map(len, robot.chains))):
            previous = trajectories[-1].centre if trajectories else home
            for _ in range(MAX_DRAWS):
                trajectory = _draw(calibration, group, index_in_chain, rng)
                motor_pos = _visited_positions(trajectory, [home, previous], calibration.gearing)
                collision = collisions.first_collision(calibration.joint_pos(motor_pos))
                if collision is None:
                    break
            if collision is not None:
                raise InputError(
                    f"{robot.name} cannot be excited safely: {collision}; "
                    "in its YAML, move or narrow the `sweep` of the joints between them"
                )
            trajectories.append(trajectory)
    return trajectories


def loaded_trajectories(calibration: Calibration, kp: Array, seed: int) -> list[SineTrajectory]:
    """Return small sines about zero on all motors, to add to a balancing policy's commands."""
    rng = RandomStream.LOADED_EXCITATION.generator(seed)
    max_amplitude = np.minimum(LOADED_RAD, LOADED_TORQUE_SHARE * calibration.robot.torque / kp)
    max_amplitude *= calibration.ratio
    shortest, longest = LOADED_PERIODS_S  # Periods are drawn log-uniformly between these.
    trajectories = []
    for number in range(1, LOADED_TRAJECTORIES + 1):
        amplitude_draw, phase_draw, period_draw = rng.uniform(size=(3, len(kp)))
        amplitude = max_amplitude * (0.4 + 0.6 * amplitude_draw)
        phase = 2.0 * np.pi * phase_draw
        trajectories.append(
            SineTrajectory(
                name=f"loaded group {number}",
                centre=np.zeros(len(kp)),
                sine=amplitude * np.cos(phase),
                cosine=amplitude * np.sin(phase),
                period=shortest**period_draw * longest ** (1.0 - period_draw),
            )
        )
    return trajectories


def _draw(
    calibration: Calibration, group: int, index_in_chain: int, rng: np.random.Generator
) -> SineTrajectory:
    """Return a random trajectory that keeps every joint that a motor pulls on inside its sweep."""
    robot = calibration.robot
    count = len(robot.joints)
    margin = np.minimum(LIMIT_MARGIN_RAD, (robot.sweep[1] - robot.sweep[0]) / 4)
    low, high = np.clip(robot.sweep, robot.limits[0] + margin, robot.limits[1] - margin)
    middle = (low + high) / 2
    half_range = (high - low) / 2
    pose = middle + half_range * rng.uniform(-0.6, 0.6, count)
    room = half_range - np.abs(pose - middle)
    period = PERIODS_S[(group + index_in_chain) % len(PERIODS_S)] * rng.uniform(0.85, 1.15, count)
    joint_per_motor = np.abs(np.linalg.inv(calibration.matrix))
    amplitude = np.zeros(count)
    for chain in robot.chains:
        motor = chain[index_in_chain % len(chain)]
        omega = 2.0 * np.pi / period[motor]
        max_speed = np.minimum(MAX_SPEED, robot.speed)
        # Each joint has a largest amplitude, and the first to reach it limits the motor's.
        allowed = np.minimum(room, np.minimum(max_speed / omega, MAX_ACCELERATION / omega**2))
        amplitude[motor] = 1.0 / (joint_per_motor[:, motor] / allowed).max()
    amplitude *= rng.uniform(0.6, 1.0, count)
    phase = rng.uniform(0.0, 2.0 * np.pi, count)
    return SineTrajectory(
        name=f"group {group + 1}, motor {index_in_chain + 1} of each chain",
        centre=calibration.motor_pos(pose),
        sine=amplitude * np.cos(phase),
        cosine=amplitude * np.sin(phase),
        period=period,
    )


def _visited_positions(trajectory: SineTrajectory, starts: list[Array], gearing: Array) -> Array:
    """Return motor angles (poses, motors): from each start to the centre, and at each tick."""
    centre, step = trajectory.centre, COLLISION_STEP_RAD * gearing
    approaches = [
        np.linspace(start, centre, 2 + int((np.abs(centre - start) / step).max()))
        for start in starts
    ]
    return np.vstack([*approaches, [trajectory.position(tick) for tick in range(SINE_TICKS)]])
