"""Monitors a robot whose motors are stiff: its motion, its IMU, heat, cables and encoders."""

import math

import numpy as np

from tendon_wbc.math import quaternion
from tendon_wbc.math.arrays import largest
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.safety.cables import CableMonitor
from tendon_wbc.safety.faults import Fault, FaultKind
from tendon_wbc.safety.imu import ImuMonitor
from tendon_wbc.signals import PERIOD_S, Array, Sensors, ticks

TRIP_TICKS = 3
"""How long an exceeded limit or a broken cable must last, so that one impact causes no trip."""
SLACK_TICKS = ticks(0.2)
"""How long a cable must be slack to count as such."""
HEAT_PERIOD_TICKS = ticks(0.1)
HEAT_WINDOW_S = 10.0
"""The time over which the current's mean square is taken."""


class HealthMonitor:
    """Finds faults in the readings. They must be finite, though an unknown temperature is NaN."""

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        self._robot = robot = calibration.robot
        self._limits = limits = robot.description.supervisor
        self._peak_current = calibration.peak_current
        self._cables = CableMonitor(calibration)
        self._imu = ImuMonitor()
        zeros = np.zeros(len(robot.joints))
        # Joint angles, joint speeds and currents are stacked, to be checked in one operation.
        self._middle = np.concatenate([robot.limits.mean(axis=0), zeros, zeros])
        room = np.ptp(robot.limits, axis=0) / 2 + limits.past_limits
        self._allowed = np.concatenate(
            [room, limits.overspeed * robot.speed, limits.overcurrent * self._peak_current]
        )
        self._min_tilt_cosine = math.cos(min(limits.tilt, math.pi))
        self._mean_square_current = zeros
        self._heat_fault: Fault | None = None
        self._slack_fault: Fault | None = None
        self._ticks = self._ticks_outside = self._ticks_overloaded = self._ticks_broken = 0
        self._ticks_slack = 0.0

    def update_without_stiffness(self) -> None:
        """Advance by a limp or damped tick: the motors cool, and the other monitors are reset."""
        self._cables.reset()
        self._imu.reset()
        self._mean_square_current = self._mean_square_current * (1.0 - PERIOD_S / HEAT_WINDOW_S)
        self._heat_fault = self._slack_fault = None
        self._ticks = self._ticks_outside = self._ticks_overloaded = self._ticks_broken = 0
        self._ticks_slack = 0.0

    def update(self, sensors: Sensors, command: Array) -> tuple[Sensors, list[Fault]]:
        """Return the sensors with any frozen encoder replaced, and the faults at this tick."""
        if self._ticks % HEAT_PERIOD_TICKS == 0:
            self._heat_fault = self._update_heat(sensors)
        self._ticks += 1
        sensors, excess = self._cables.update(sensors, command)
        frozen = self._cables.frozen_message
        faults = (
            self._fall(sensors),
            None if self._robot.is_fixed else self._imu.update(sensors),
            *self._update_limits(sensors),
            Fault(FaultKind.ENCODER_FROZEN, frozen) if frozen else None,
            self._update_cables(excess),
            self._heat_fault,
        )
        return sensors, [fault for fault in faults if fault]

    def imminent_trip(self, sensors: Sensors) -> Fault | None:
        """Return the fault that would damp stiff motors if this reading lasted."""
        _, excess = CableMonitor(self._calibration).update(sensors, sensors.motor_pos)
        if largest(excess) > self._limits.cable_broken:
            return self._cable_fault(FaultKind.CABLE_BROKEN, "broken", excess)
        overheated = self._hotter_than(self._limits.hot_celsius, FaultKind.MOTOR_HOT, sensors)
        beyond_limit = next(iter(self._beyond_limits(sensors)), None)
        return self._fall(sensors) or beyond_limit or overheated

    def _fall(self, sensors: Sensors) -> Fault | None:
        up = quaternion.up(sensors.imu_quat_w.tolist())[2]
        if self._robot.is_fixed or up >= self._min_tilt_cosine:
            return None
        link, tilt = self._robot.description.imu.link, math.degrees(math.acos(max(up, -1.0)))
        return Fault(FaultKind.FALL, f"fall: {link} is tilted by {tilt:.0f}°")

    def _update_limits(self, sensors: Sensors) -> list[Fault]:
        """Return the faults of the limits, once some limit has been exceeded for long enough."""
        faults = self._beyond_limits(sensors)
        past_limits = [fault for fault in faults if fault.kind is FaultKind.PAST_LIMITS]
        self._ticks_outside = self._ticks_outside + 1 if faults else 0
        self._ticks_overloaded = self._ticks_overloaded + 1 if faults != past_limits else 0
        if self._ticks_outside < TRIP_TICKS:
            return []
        # One impact must not drop a robot that is being held past its limits.
        return past_limits if past_limits and self._ticks_overloaded < TRIP_TICKS else faults

    def _beyond_limits(self, sensors: Sensors) -> list[Fault]:
        """Return a fault for the worst angle and one for the worst speed or current, worst first.

        Those within their limits are left out.
        """
        values = np.concatenate((sensors.joint_pos, sensors.joint_vel, sensors.motor_current))
        share = abs(values - self._middle) / self._allowed
        if largest(share) <= 1.0:
            return []
        count = len(self._robot.joints)
        worst = [int(share[:count].argmax()), count + int(share[count:].argmax())]
        worst.sort(key=lambda entry: -share[entry])
        return [self._limit_fault(entry, values[entry]) for entry in worst if share[entry] > 1.0]

    def _limit_fault(self, entry: int, value: float) -> Fault:
        """Return the fault for one entry of the stacked angles, speeds and currents."""
        robot = self._robot
        quantity, index = divmod(entry, len(robot.joints))
        messages = (
            f"position: {robot.joints[index]} is at {value:.2f} rad, past its limits",
            f"speed: {robot.joints[index]} turns at {value:.0f} rad/s",
            f"current: {robot.motors[index]} draws {value:.3g}, and its drive's `current` is "
            f"{self._peak_current[index]:.3g}",
        )
        kind = FaultKind.PAST_LIMITS if quantity == 0 else FaultKind.LIMIT_EXCEEDED
        return Fault(kind, messages[quantity])

    def _update_cables(self, excess: Array) -> Fault | None:
        """Return a broken or slack cable's fault, given each unexplained deflection in rad."""
        worst, limits = largest(excess), self._limits
        self._ticks_broken = self._ticks_broken + 1 if worst > limits.cable_broken else 0
        # A joint rattles across its slack, so the ticks in between count only a little against it.
        if worst > limits.cable_slack:
            self._ticks_slack = min(self._ticks_slack + 1, SLACK_TICKS)
        else:
            self._ticks_slack = max(self._ticks_slack - 0.2, 0.0)
        if self._ticks_broken >= TRIP_TICKS:
            return self._cable_fault(FaultKind.CABLE_BROKEN, "broken", excess)
        if self._ticks_slack >= SLACK_TICKS:
            self._slack_fault = self._cable_fault(FaultKind.CABLE_SLACK, "slack", excess)
        elif not self._ticks_slack:
            self._slack_fault = None
        return self._slack_fault

    def _cable_fault(self, kind: FaultKind, adjective: str, excess: Array) -> Fault:
        return Fault(
            kind,
            f"{adjective} cable: {self._robot.motors[excess.argmax()]}'s motor and joint disagree "
            f"by {largest(excess):.2f} rad more than the load explains",
        )

    def _update_heat(self, sensors: Sensors) -> Fault | None:
        """Return a fault for a high temperature, or else for a high current that has lasted."""
        limits = self._limits
        square = (sensors.motor_current / self._peak_current) ** 2
        weight = HEAT_PERIOD_TICKS * PERIOD_S / HEAT_WINDOW_S
        self._mean_square_current = self._mean_square_current + weight * (
            square - self._mean_square_current
        )
        if warm := self._hotter_than(limits.warm_celsius, FaultKind.MOTOR_WARM, sensors):
            hot = self._hotter_than(limits.hot_celsius, FaultKind.MOTOR_HOT, sensors)
            # One hot reading from a motor that was cool is not enough to drop the robot.
            return hot if hot and self._heat_fault else warm
        share = math.sqrt(largest(self._mean_square_current))
        if share > limits.sustained_current:
            motor = self._robot.motors[self._mean_square_current.argmax()]
            message = f"heat: {motor} keeps drawing {share:.0%} of its peak current"
            return Fault(FaultKind.MOTOR_WARM, message)
        return None

    def _hotter_than(self, limit: float, kind: FaultKind, sensors: Sensors) -> Fault | None:
        celsius = np.fmax(sensors.motor_celsius, 0.0)
        if not len(celsius) or largest(celsius) <= limit:
            return None
        motor = self._robot.motors[celsius.argmax()]
        return Fault(kind, f"heat: {motor} is at {largest(celsius):.0f} °C")
