"""Finds dead encoders, reversed signs and wrong units in a log, and names their joints.

A signal's "drive" here is the signal that it should follow: a motor follows its command, and a
joint follows its motor.

A fit refuses a log with any of these faults. A calibration accepts one kind, with a warning: a
joint that turns against its motor, or by another ratio than the calibration in use says.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.data.log import FITTED, HELD_OUT, TransmissionLog
from tendon_wbc_training.transmission.identification.regression import least_squares

MIN_MOTION_RAD = 0.05
"""The RMS that a driving signal must show before the signal that follows it is judged."""
DEAD_SHARE = 0.03
"""A signal is dead if it ignores its drive, and moves by less than this share of it."""
FROZEN_RAD = 0.01
DRIVEN_RAD = 0.3
FROZEN_SAMPLES = 50
"""A signal is frozen if it moves under FROZEN_RAD while its drive moves over DRIVEN_RAD.

Both are measured over a block of this many samples.
"""
MAX_LAG_SAMPLES = 4
"""The longest delay that is allowed for between a command and the motion that follows it."""
MIN_CORRELATION = 0.3
"""A signal ignores its drive if the two are correlated by no more than this."""
SCALE_TOLERANCE = 2.5
"""The factor by which a signal may differ from a scale that is known."""
GEARING_TOLERANCE = 20.0
"""No error of the calibration, and no unknown gear, explains a factor larger than this."""
PAST_LIMITS_RAD, PAST_LIMITS_SHARE = 0.5, 0.01
"""A joint may read this far past its limits in at most this share of the samples."""
MAX_PERIOD_FOR_VELOCITY_S = 0.05
"""In a slower log, differences of positions are too coarse to judge a velocity by."""
GEARS_HINT = " (if gears explain that, give the joint its `ratio` in the robot's YAML)"
WRONG_UNITS = {"degrees": 180.0 / np.pi, "turns": 0.5 / np.pi, "rpm": 30.0 / np.pi}
"""What 1 rad, or 1 rad/s, reads as in each unit that may have been logged by mistake."""


@dataclass(frozen=True)
class SensorFault:
    """Something wrong with the logged signals of one joint or its motor."""

    joint: str
    cause: str
    may_be_calibration: bool = False
    """Whether a new calibration may be all that it needs."""


def find_faults(log: TransmissionLog) -> list[SensorFault]:
    """Return the first fault of each joint that has any, since one fault makes others appear."""
    log = log.seen_from_joints()
    checks = (_JointCheck(log, chain, joint) for chain in log.chains for joint in chain)
    first_faults = (next(check.faults(), None) for check in checks)
    return [fault for fault in first_faults if fault]


def describe_faults(faults: list[SensorFault]) -> str:
    """Return the faults as one line, in which joints with the same cause are named together."""
    joints_by_cause: dict[str, list[str]] = {}
    for fault in faults:
        joints_by_cause.setdefault(fault.cause, []).append(fault.joint)
    return "; ".join(f"{', '.join(joints)}: {cause}" for cause, joints in joints_by_cause.items())


class _JointCheck:
    """Compares each signal of one joint with the one that drives it: command, motor, joint."""

    def __init__(self, log: TransmissionLog, chain: list[int], joint: int) -> None:
        self._joint, self._name = joint, log.joints[joint]
        self._calibration = log.calibration
        self._period_s = log.recordings[0].period_s
        rows = log.windows(MAX_LAG_SAMPLES, 0, *FITTED, HELD_OUT)
        self._signals = {name: values[rows, joint] for name, values in log.signals.items()}
        self._previous = {name: values[rows - 1, joint] for name, values in log.signals.items()}
        self._other_joints = log.signals["joint_pos"][rows][:, [j for j in chain if j != joint]]
        self._implied_angle = None
        """Where all the motors together put this joint."""
        if log.calibration:
            motors = log.signals.get("motor_pos", log.signals["command"])
            self._implied_angle = log.calibration.joint_pos(motors[rows])[:, joint]
        follower = self._signals.get("motor_pos", self._signals["joint_pos"])
        lagged_commands = (
            log.signals["command"][rows - lag, joint] for lag in range(1, MAX_LAG_SAMPLES + 1)
        )
        self._command = max(lagged_commands, key=lambda c: np.cov(c, follower, ddof=0)[0, 1])

    def faults(self) -> Iterator[SensorFault]:
        yield from self._motor_faults()
        yield from self._joint_faults()
        yield from self._limit_faults()
        yield from self._velocity_faults("motor")
        yield from self._velocity_faults("joint")

    def _motor_faults(self) -> Iterator[SensorFault]:
        signals, command, name = self._signals, self._command, self._name
        current = signals.get("motor_current")
        if current is not None and np.ptp(current) == 0.0 and np.ptp(command) > 0.0:
            yield SensorFault(name, "its current never changes, so that sensor is dead")
        if "motor_pos" in signals and command.std() > MIN_MOTION_RAD:
            angle = signals["motor_pos"]
            if cause := _dead_cause(angle, command) or _frozen_cause(angle, command):
                yield SensorFault(name, f"its motor's encoder {cause}")
            # A servo gives way to its load, which the current and the speed account for.
            loads = [signals[key] for key in ("motor_current", "motor_vel") if key in signals]
            if cause := _scale_cause(_scale(angle, command, loads), SCALE_TOLERANCE):
                yield SensorFault(name, f"against its command, its motor's encoder {cause}")

    def _joint_faults(self) -> Iterator[SensorFault]:
        signals, calibration, name = self._signals, self._calibration, self._name
        angle, drive = signals["joint_pos"], signals.get("motor_pos", self._command)
        against = "against its motor" if "motor_pos" in signals else "against its command"
        ratio = calibration.matrix[self._joint, self._joint] if calibration else 1.0
        min_motion = MIN_MOTION_RAD * abs(ratio)
        frozen = _frozen_cause(angle, drive, ratio)
        if frozen and self._implied_angle is not None:
            # Through a differential or a coupling, a motor may turn while its own joint rests.
            frozen = _frozen_cause(angle, self._implied_angle)
        if drive.std() > min_motion and (cause := _dead_cause(angle, drive, ratio) or frozen):
            yield SensorFault(name, f"its joint's encoder {cause}")
        if _unexplained_rms(drive, self._other_joints) > min_motion:
            loads = [signals["motor_current"]] if "motor_current" in signals else []
            scale = ratio * _scale(angle, drive, [*self._other_joints.T, *loads])
            if cause := _scale_cause(abs(scale), GEARING_TOLERANCE):
                yield SensorFault(name, f"{against}, its joint's encoder {cause}{GEARS_HINT}")
            if cause := _scale_cause(scale, SCALE_TOLERANCE if calibration else GEARING_TOLERANCE):
                if calibration:
                    cause += f", for the calibration in use{GEARS_HINT}"
                yield SensorFault(name, f"{against}, its joint {cause}", may_be_calibration=True)

    def _limit_faults(self) -> Iterator[SensorFault]:
        angle, low, high = self._signals["joint_pos"], -4.0 * np.pi, 4.0 * np.pi
        if self._calibration:
            low, high = self._calibration.robot.limits[:, self._joint]
        is_past = (angle < low - PAST_LIMITS_RAD) | (angle > high + PAST_LIMITS_RAD)
        if is_past.mean() > PAST_LIMITS_SHARE:
            yield SensorFault(
                self._name, "reads far past its limits; check its encoder's unit and zero"
            )

    def _velocity_faults(self, side: str) -> Iterator[SensorFault]:
        """Compare the velocity of the `motor` or the `joint` with its angle's differences."""
        signals, previous, pos, vel = self._signals, self._previous, f"{side}_pos", f"{side}_vel"
        if not {pos, vel} <= signals.keys() or self._period_s > MAX_PERIOD_FOR_VELOCITY_S:
            return
        if signals[pos].std() < MIN_MOTION_RAD:
            return
        derived = (signals[pos] - previous[pos]) / self._period_s
        logged = (signals[vel] + previous[vel]) / 2
        (scale,), _ = least_squares(derived[:, None], logged)
        if cause := _dead_cause(logged, derived) or _scale_cause(scale, SCALE_TOLERANCE):
            yield SensorFault(self._name, f"against its angle, its {side}'s velocity {cause}")


def _dead_cause(signal: Array, drive: Array, ratio: float = 1.0) -> str | None:
    """Return a cause if the signal never follows its drive, which moves `ratio` times as far."""
    follows = np.ptp(signal) > 0.0 and abs(np.corrcoef(signal, drive)[0, 1]) > MIN_CORRELATION
    if not follows and abs(ratio) * signal.std() < DEAD_SHARE * drive.std():
        return "is dead: it never moves"
    return None


def _frozen_cause(signal: Array, drive: Array, ratio: float = 1.0) -> str | None:
    """Return a cause if the signal stands still for a block of samples while its drive moves."""
    length = len(signal) - len(signal) % FROZEN_SAMPLES
    signal_blocks = signal[:length].reshape(-1, FROZEN_SAMPLES)
    drive_blocks = drive[:length].reshape(-1, FROZEN_SAMPLES)
    # The extremes are left out, since a step in the drive takes a few samples to be followed.
    is_driven = np.ptp(np.sort(drive_blocks)[:, 5:-5], axis=1) > DRIVEN_RAD * abs(ratio)
    is_still = np.ptp(signal_blocks, axis=1) < FROZEN_RAD
    return "is frozen for a time while it is driven" if (is_still & is_driven).any() else None


def _scale_cause(scale: float, tolerance: float) -> str | None:
    """Return what is wrong, if anything, with a scale that should be within this factor of 1."""
    if 1.0 / tolerance < abs(scale) < tolerance:
        return "has a reversed sign" if scale < 0.0 else None
    for name, factor in WRONG_UNITS.items():
        if 0.7 < abs(scale) / factor < 1.4:
            return f"has the wrong unit: it seems to be in {name}, and must be in radians"
    if 0.4 < abs(scale) * WRONG_UNITS["degrees"] < 2.5:
        return (
            "has the wrong unit: the signal that it is compared with seems to be in degrees, and "
            "must be in radians"
        )
    return f"has the wrong unit or gearing: it moves {abs(scale):.2g} times as far"


def _unexplained_rms(drive: Array, other_joints: Array) -> float:
    """Return the RMS of the drive's motion that the rest of the chain does not explain."""
    weights, _ = least_squares(other_joints, drive)
    return float(np.std(drive - other_joints @ weights))


def _scale(signal: Array, drive: Array, covariates: list[Array]) -> float:
    """Return how far the signal moves when its drive moves by 1, with the covariates held."""
    weights, _ = least_squares(np.column_stack([signal, *covariates]), drive)
    return float(1.0 / weights[0]) if weights[0] else np.inf
