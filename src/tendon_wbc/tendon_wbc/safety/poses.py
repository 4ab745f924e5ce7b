"""The small test poses of the preflight check, and what their readings show."""

from dataclasses import dataclass, field

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.motion.tracks import ease
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.self_collision import SelfCollisionCheck
from tendon_wbc.safety.delay import command_delay_ticks
from tendon_wbc.signals import PERIOD_S, Array, PdCommand, Sensors, ticks

STEP_RAD = 0.25
MOVE_TICKS = ticks(1.0)
POSE_TICKS = ticks(1.4)
"""The time for each pose: the move to it, and then a rest in which it is measured."""
MIN_SHARE_MOVED, MAX_SHARE_MOVED = 0.4, 1.7
"""The bounds on how far a sound joint moves, as shares of the step that was commanded."""
MAX_DELAY_TICKS = 6
"""The longest command delay that can be measured."""
BACKLASH_QUANTILES = (0.03, 0.97)
"""The quantiles of a cable's unloaded deflection that are taken as the ends of its backlash."""
BLOCK_TICKS = POSE_TICKS // 5
"""Readings under load are averaged over blocks of this many ticks."""
TAUT_RAD = 0.002
MIN_TAUT_BLOCKS = 6
"""A cable is judged under load if its stretch at the joint exceeds `TAUT_RAD` in this many."""


class PreflightPoses:
    """A sequence of poses in which each joint moves in a pattern of its own.

    It starts from the default pose, clipped to each joint's `sweep` (its range of excitation). Pose
    b then moves the joints whose number, from 1, has bit b set. The last pose is the default pose.
    """

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        count = len(robot.joints)
        # `bits` is (poses, joints). A row of zeros goes before it, for the starting pose.
        bits = (np.arange(1, count + 1) >> np.arange(count.bit_length())[:, None]) & 1
        self._patterns = np.pad(bits, ((1, 0), (0, 0)))
        base = robot.default_pos.clip(*robot.sweep)
        low, high = robot.sweep - base
        self._step_rad = np.where(high >= -low, high, low).clip(-STEP_RAD, STEP_RAD)
        self._poses = np.vstack([base + self._step_rad * self._patterns, robot.default_pos])
        self.ticks = len(self._poses) * POSE_TICKS
        path = np.array([self.position(tick) for tick in range(self.ticks)])
        if cause := SelfCollisionCheck(robot).first_collision(path):
            raise InputError(
                f"{robot.name} cannot be checked safely: {cause}; in its YAML, move or narrow the "
                "`sweep` of the joints between them"
            )

    def position(self, tick: int) -> Array:
        """Return the joint angles to command at this tick of the sequence."""
        pose, elapsed = divmod(tick, POSE_TICKS)
        before = self._poses[pose - 1]
        return before + ease(elapsed / MOVE_TICKS) * (self._poses[pose] - before)

    def fault(self, joint_pos: Array) -> str | None:
        """Return what is wrong with each joint that did not follow its own pattern, or None.

        `joint_pos` is measured at each tick of the sequence, (ticks, joints).
        """
        names = self._robot.joints
        held = joint_pos.reshape(len(self._poses), POSE_TICKS, -1)[:-1, MOVE_TICKS:].mean(axis=1)
        moved = held - held.mean(axis=0)
        patterns = self._patterns - self._patterns.mean(axis=0)
        lengths = np.linalg.norm(patterns, axis=0)
        # Entry (i, j) is how much of joint i's motion follows the pattern commanded to joint j.
        projections = moved.T @ patterns / lengths
        faults = []
        for joint, followed in enumerate(np.abs(projections).argmax(axis=1)):
            share = projections[joint, followed] / lengths[followed] / self._step_rad[followed]
            if abs(share) < MIN_SHARE_MOVED:
                faults.append(f"{names[joint]} hardly moves: its encoder or its motor is dead")
            elif followed != joint:
                faults.append(f"the order is permuted: {names[joint]} follows {names[followed]}")
            elif share < 0.0:
                faults.append(f"{names[joint]}: its motor is reversed against its joint")
            elif share > MAX_SHARE_MOVED:
                faults.append(f"{names[joint]} moves {share:.2g} times too far: its unit is wrong")
        return "; ".join(faults) or None


@dataclass
class PreflightReadings:
    """The sensors at each tick of the poses, and the command of the tick before each."""

    sensors: list[Sensors] = field(default_factory=list)
    commands: list[PdCommand] = field(default_factory=list)

    def stacked(self, name: str) -> Array:
        """Return one field of the sensors over time, (ticks, joints)."""
        return np.array([getattr(sensors, name) for sensors in self.sensors])

    def delay_ms(self) -> tuple[float, float]:
        """Return a lower and an upper bound on the command delay, one tick apart."""
        commands = np.array([servo.position for servo in self.commands])
        kp, kd = self.commands[-1].kp, self.commands[-1].kd
        rows = np.arange(MAX_DELAY_TICKS, len(commands))
        # The servo's torque is kp (command − position) − kd velocity.
        state_term = kp * self.stacked("motor_pos")[rows] + kd * self.stacked("motor_vel")[rows]
        torques = [kp * commands[rows - age] - state_term for age in range(MAX_DELAY_TICKS)]
        age = command_delay_ticks(torques, self.stacked("motor_current")[rows])
        return 1000.0 * PERIOD_S * (age - 1), 1000.0 * PERIOD_S * age

    def drift(self, calibration: Calibration) -> Array | None:
        """Return how far the ends of each cable's backlash have moved, in rad at the joint.

        A new zero moves both ends, and a new tension moves them apart or together. The result is
        None for a calibration that has no compliance to compare with.
        """
        compliance = calibration.compliance
        if compliance is None:
            return None
        deflection = calibration.deflection(self.stacked("joint_pos"), self.stacked("motor_pos"))
        stretch = compliance.stretch * self.stacked("motor_current")
        ends = np.quantile(deflection - stretch, BACKLASH_QUANTILES, axis=0)
        drift = np.abs(np.abs(ends).max(axis=0) - compliance.backlash)
        # Gravity may hold a cable at one end throughout. Only the sign of its load tells which.
        deflection, stretch = _block_means(deflection), _block_means(stretch)
        error = deflection - stretch - compliance.backlash * np.sign(stretch)
        joint_stretch = stretch / calibration.gearing
        for cable, taut in enumerate(np.abs(joint_stretch.T) > TAUT_RAD):
            if taut.sum() >= MIN_TAUT_BLOCKS:
                drift[cable] = max(drift[cable], abs(np.median(error[taut, cable])))
        return drift / calibration.ratio


def _block_means(values: Array) -> Array:
    """Average (ticks, cables) over each block of `BLOCK_TICKS`."""
    return values.reshape(-1, BLOCK_TICKS, values.shape[1]).mean(axis=1)
