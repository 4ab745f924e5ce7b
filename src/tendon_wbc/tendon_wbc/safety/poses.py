"""A few small poses that tell every joint from every other, and what their readings show."""

from dataclasses import dataclass, field

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.motion.tracks import ease
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.clearance import SelfCollisionCheck
from tendon_wbc.robot.description import Robot
from tendon_wbc.safety.lag import acting_age
from tendon_wbc.signals import PERIOD_S, Array, PdCommand, Sensors, ticks

STEP_RAD = 0.25
MOVE_TICKS, POSE_TICKS = ticks(1.0), ticks(1.4)
SHARE_MOVED = (0.4, 1.7)
OLDEST_COMMAND = 6
ENDS = (0.03, 0.97)
BLOCK, TAUT_BLOCKS, TAUT_RAD = POSE_TICKS // 5, 6, 0.002
"""Ticks whose currents are averaged, and how many such must show a stretch."""


class PreflightPoses:
    """From the pose in the sweeps that is nearest the default one, pose b moves the joints whose
    number has bit b set. So each has a pattern of its own. The last pose is the default one again.
    """

    def __init__(self, robot: Robot) -> None:
        count, self._robot = len(robot.joints), robot
        bits = (np.arange(1, count + 1) >> np.arange(count.bit_length())[:, None]) & 1
        self._patterns = np.pad(bits, ((1, 0), (0, 0)))
        base = robot.default_pos.clip(*robot.sweep)
        low, high = robot.sweep - base
        self._step = np.where(high >= -low, high, low).clip(-STEP_RAD, STEP_RAD)
        self._poses = np.vstack([base + self._step * self._patterns, robot.default_pos])
        self.ticks = len(self._poses) * POSE_TICKS
        if cause := SelfCollisionCheck(robot).broken(
            np.array([*map(self.position, range(self.ticks))])
        ):
            raise InputError(
                f"{robot.name} cannot be checked safely: {cause}; in its YAML, move or narrow the "
                "`sweep` of the joints between them"
            )

    def position(self, tick: int) -> Array:
        pose, elapsed = divmod(tick, POSE_TICKS)
        before = self._poses[pose - 1]
        return before + ease(elapsed / MOVE_TICKS) * (self._poses[pose] - before)

    def fault(self, joint_pos: Array) -> str | None:
        """From the joints at each tick."""
        names = self._robot.joints
        held = joint_pos.reshape(len(self._poses), POSE_TICKS, -1)[:-1, MOVE_TICKS:].mean(axis=1)
        moved, patterns = held - held.mean(axis=0), self._patterns - self._patterns.mean(axis=0)
        lengths = np.linalg.norm(patterns, axis=0)
        along = moved.T @ patterns / lengths
        found = []
        for joint, followed in enumerate(np.abs(along).argmax(axis=1)):
            share = along[joint, followed] / lengths[followed] / self._step[followed]
            if abs(share) < SHARE_MOVED[0]:
                found.append(f"{names[joint]} hardly moves: its encoder or its motor is dead")
            elif followed != joint:
                found.append(f"the order is permuted: {names[joint]} follows {names[followed]}")
            elif share < 0.0:
                found.append(f"{names[joint]}: its motor is reversed against its joint")
            elif share > SHARE_MOVED[1]:
                found.append(f"{names[joint]} moves {share:.2g} times too far: its unit is wrong")
        return "; ".join(found) or None


@dataclass
class PreflightReadings:
    """At each tick: the state, and the command of the tick before."""

    sensors: list[Sensors] = field(default_factory=list)
    servos: list[PdCommand] = field(default_factory=list)

    def of(self, name: str) -> Array:
        return np.array([getattr(own, name) for own in self.sensors])

    def delay_ms(self) -> tuple[float, float]:
        """The command delay lies between these."""
        commands, gains = np.array([own.position for own in self.servos]), self.servos[-1]
        rows = np.arange(OLDEST_COMMAND, len(commands))
        rest = gains.kp * self.of("motor_pos")[rows] + gains.kd * self.of("motor_vel")[rows]
        torques = [gains.kp * commands[rows - age] - rest for age in range(OLDEST_COMMAND)]
        age = acting_age(torques, self.of("motor_current")[rows])
        return 1000.0 * PERIOD_S * (age - 1), 1000.0 * PERIOD_S * age

    def drift(self, unit: Calibration) -> Array | None:
        """For each cable, by how many rad its backlash ends somewhere else than it did.

        A new zero moves both ends, and a new tension moves them apart or together.
        """
        if unit.give is None:
            return None
        lead = unit.deflection(self.of("joint_pos"), self.of("motor_pos"))
        stretch = unit.give.stretch * self.of("motor_current")
        ends = np.quantile(lead - stretch, ENDS, axis=0)
        moved = np.abs(np.abs(ends).max(axis=0) - unit.give.backlash)
        # A cable that gravity holds to one end could pass for being at the other, but for its load.
        lead, stretch = (own.reshape(-1, BLOCK, len(moved)).mean(axis=1) for own in (lead, stretch))
        astray = lead - stretch - unit.give.backlash * np.sign(stretch)
        for k, taut in enumerate(np.abs(stretch.T) > TAUT_RAD):
            if taut.sum() >= TAUT_BLOCKS:
                moved[k] = max(moved[k], abs(np.median(astray[taut, k])))
        return moved / np.abs(np.diag(unit.matrix))
