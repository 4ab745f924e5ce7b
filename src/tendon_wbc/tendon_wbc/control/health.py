"""What the sensors say of a robot whose motors are stiff: its motion, heat, cables and encoders."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tendon_wbc import components
from tendon_wbc.components import largest
from tendon_wbc.control.cables import Cables
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import PERIOD_S, Array, Sensors, ticks

BRIEF_TICKS, SLACK_TICKS, FROZEN_IMU_TICKS = 3, ticks(0.2), ticks(0.1)
"""How long each must last, so that a foot's impact or one bad reading trips nothing."""
TURNING_RAD_S = 0.02
HEAT_TICKS, HEAT_S = ticks(0.1), 10.0
"""Heat is looked at this often, and the current's mean square is taken over that long."""

Response = Literal["damp", "stand", "stand on OFF"]


@dataclass(frozen=True)
class Finding:
    response: Response
    cause: str


class Health:
    """The sensors that it is given must be finite, but for a temperature that is unknown."""

    def __init__(self, unit: Calibration) -> None:
        self._robot = robot = unit.robot
        self._limits = limits = robot.description.supervisor
        self._cables, self._peak = Cables(unit), unit.peak_current
        zeros = np.zeros(len(robot.joints))
        self._middle = np.concatenate([robot.limits.mean(axis=0), zeros, zeros])
        room = np.ptp(robot.limits, axis=0) / 2 + limits.past_limits
        self._allowed = np.concatenate(
            [room, limits.overspeed * robot.speed, limits.overcurrent * self._peak]
        )
        self._upright = math.cos(min(limits.tilt, math.pi))
        self._mean_square = zeros
        self._heat: Finding | None = None
        self._imu: list[float] = []
        self._ticks = self._outside = self._broken = self._same_imu = 0
        self._slack = 0.0
        self._loose: Finding | None = None

    def rest(self) -> None:
        """For a tick with slack motors, in which anyone may move the joints, and motors cool."""
        self._cables.forget()
        self._mean_square = self._mean_square * (1.0 - PERIOD_S / HEAT_S)
        self._heat = self._loose = None
        self._ticks = self._outside = self._slack = self._broken = self._same_imu = 0

    def watch(self, sensors: Sensors, command: Array) -> tuple[Sensors, Finding | None]:
        """The sensors with any frozen encoder replaced, and the gravest finding."""
        if self._ticks % HEAT_TICKS == 0:
            self._heat = self._heated(sensors)
        self._ticks += 1
        sensors, excess = self._cables.watch(sensors, command)
        motion, cable = self._imu_fault(sensors) or self._beyond(sensors), self._cable(excess)
        if not (motion or cable or self._heat or self._cables.frozen):
            return sensors, None
        frozen = self._cables.frozen and Finding("stand on OFF", self._cables.frozen)
        found = [own for own in (motion, frozen, cable, self._heat) if own]
        gravest = next((own for own in found if own.response == "damp"), found[0])
        return sensors, gravest

    def _imu_fault(self, sensors: Sensors) -> Finding | None:
        quat, gyro = sensors.imu_quat_w.tolist(), sensors.imu_gyro_b.tolist()
        if (up := components.up(quat)[2]) < self._upright:
            link, tilt = self._robot.description.imu.link, math.degrees(math.acos(max(up, -1.0)))
            return Finding("damp", f"fall: {link} is tilted by {tilt:.0f}°")
        # Some IMUs hold their output at rest, but none that reports a turn.
        repeats = quat + gyro == self._imu and math.hypot(*gyro) > TURNING_RAD_S
        self._same_imu = self._same_imu + 1 if repeats else 0
        self._imu = quat + gyro
        return Finding("damp", "the IMU is frozen") if self._same_imu >= FROZEN_IMU_TICKS else None

    def _beyond(self, sensors: Sensors) -> Finding | None:
        values = np.concatenate((sensors.joint_pos, sensors.joint_vel, sensors.motor_current))
        share = abs(values - self._middle) / self._allowed
        self._outside = self._outside + 1 if largest(share) > 1.0 else 0
        if self._outside < BRIEF_TICKS:
            return None
        robot, value = self._robot, values[share.argmax()]
        kind, k = divmod(int(share.argmax()), len(robot.joints))
        causes = (
            f"position: {robot.joints[k]} is at {value:.2f} rad, past its limits",
            f"speed: {robot.joints[k]} turns at {value:.0f} rad/s",
            f"current: {robot.motors[k]} draws {value:.3g}, and its drive's `current` is "
            f"{self._peak[k]:.3g}",
        )
        return Finding("damp", causes[kind])

    def _cable(self, excess: Array) -> Finding | None:
        worst, limits = largest(excess), self._limits
        self._broken = self._broken + 1 if worst > limits.cable_broken else 0
        # A joint rattles across its slack, so the ticks in between count only a little against it.
        slack = worst > limits.cable_slack
        self._slack = min(self._slack + 1, SLACK_TICKS) if slack else max(self._slack - 0.2, 0.0)
        if self._broken < BRIEF_TICKS and self._slack < SLACK_TICKS:
            self._loose = self._loose if self._slack else None
            return self._loose
        motor = self._robot.motors[excess.argmax()]
        how = f"{motor} and its joint disagree by {worst:.2f} rad more than the load explains"
        if self._broken >= BRIEF_TICKS:
            return Finding("damp", f"broken cable: {how}")
        self._loose = Finding("stand", f"slack cable: {how}")
        return self._loose

    def _heated(self, sensors: Sensors) -> Finding | None:
        robot, limits, celsius = self._robot, self._limits, sensors.motor_celsius
        square = (sensors.motor_current / self._peak) ** 2
        weight = HEAT_TICKS * PERIOD_S / HEAT_S
        self._mean_square = self._mean_square + weight * (square - self._mean_square)
        known = np.fmax(celsius, 0.0) if len(celsius) else celsius
        if len(known) and (hottest := largest(known)) > limits.warm_celsius:
            # One reading alone, out of the cool, is not believed so far as to drop the robot.
            response: Response = "damp" if hottest > limits.hot_celsius and self._heat else "stand"
            return Finding(response, f"heat: {robot.motors[known.argmax()]} is at {hottest:.0f} °C")
        if (share := math.sqrt(largest(self._mean_square))) > limits.sustained_current:
            motor = robot.motors[self._mean_square.argmax()]
            return Finding("stand", f"heat: {motor} keeps drawing {share:.0%} of its peak current")
        return None
