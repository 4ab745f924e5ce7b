"""Dead encoders, reversed signs and wrong units in a log, each by name."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.identification.regression import least_squares
from tendon_wbc_training.transmission.log import FITTED, HELD_OUT, Log

MOVED_RAD = 0.05
"""The RMS that a signal must show before what follows it is judged."""
STILL_SHARE = 0.03
FROZEN_RAD, DRIVEN_RAD, FROZEN_SAMPLES = 0.01, 0.3, 50
MAX_LAG = 4
SCALE_TOLERANCE, GEARING_TOLERANCE = 2.5, 20.0
PAST_LIMITS_RAD = 0.5
MAX_PERIOD_FOR_SLOPES_S = 0.05
UNITS = {"degrees": 180.0 / np.pi, "turns": 0.5 / np.pi, "rpm": 30.0 / np.pi}


@dataclass(frozen=True)
class Fault:
    joint: str
    cause: str
    of_ratio: bool = False
    """Whether a new calibration may be all that it needs."""


def find_faults(log: Log) -> list[Fault]:
    """The first of each joint, since one fault makes others appear."""
    found = (next(_Joint(log, chain, j).faults(), None) for chain in log.chains for j in chain)
    return [fault for fault in found if fault]


def listed(faults: list[Fault]) -> str:
    """Joints with the same fault are named together."""
    causes: dict[str, list[str]] = {}
    for fault in faults:
        causes.setdefault(fault.cause, []).append(fault.joint)
    return "; ".join(f"{', '.join(joints)}: {cause}" for cause, joints in causes.items())


class _Joint:
    def __init__(self, log: Log, chain: list[int], joint: int) -> None:
        self._log, self._joint, self._name = log, joint, log.joints[joint]
        rows = log.windows(MAX_LAG, 0, *FITTED, HELD_OUT)
        self._now = {name: values[rows, joint] for name, values in log.signals.items()}
        self._before = {name: values[rows - 1, joint] for name, values in log.signals.items()}
        self._others = log.signals["joint_pos"][rows][:, [j for j in chain if j != joint]]
        follower = self._now.get("motor_pos", self._now["joint_pos"])
        lagged = (log.signals["command"][rows - lag, joint] for lag in range(1, MAX_LAG + 1))
        self._command = max(lagged, key=lambda own: np.cov(own, follower, ddof=0)[0, 1])
        self._unit = log.recordings[0].calibration

    def faults(self) -> Iterator[Fault]:
        yield from (Fault(self._name, own) for own in self._motor_faults())
        yield from self._joint_faults()
        for what, speed in (("motor", "motor_vel"), ("joint", "joint_vel")):
            if cause := self._speed_fault(what, speed):
                yield Fault(self._name, cause)

    def _motor_faults(self) -> Iterator[str]:
        now, command = self._now, self._command
        if "motor_current" in now and np.ptp(now["motor_current"]) == 0.0 < np.ptp(command):
            yield "its current never changes, so that sensor is dead"
        if "motor_pos" in now and command.std() > MOVED_RAD:
            if cause := _stopped(now["motor_pos"], command, 1.0):
                yield f"its motor's encoder {cause}"
            # A servo gives way to its load, which the current and the speed account for.
            giving = [now[name] for name in ("motor_current", "motor_vel") if name in now]
            if cause := _misscaled(_scale(now["motor_pos"], command, giving), SCALE_TOLERANCE):
                yield f"against its command, its motor's encoder {cause}"

    def _joint_faults(self) -> Iterator[Fault]:
        now, unit, joint = self._now, self._unit, self._joint
        angle, driver = now["joint_pos"], "motor" if "motor_pos" in now else "command"
        drive = now.get("motor_pos", self._command)
        ratio = unit.matrix[joint, joint] if unit else 1.0
        if drive.std() > MOVED_RAD * abs(ratio) and (cause := _stopped(angle, drive, ratio)):
            yield Fault(self._name, f"its joint's encoder {cause}")
        if _own_motion(drive, self._others) > MOVED_RAD * abs(ratio):
            loads = [now["motor_current"]] if "motor_current" in now else []
            scale = ratio * _scale(angle, drive, [*self._others.T, *loads])
            if cause := _misscaled(abs(scale), GEARING_TOLERANCE):
                yield Fault(self._name, f"against its {driver}, its joint's encoder {cause}")
            if cause := _misscaled(scale, SCALE_TOLERANCE if unit else GEARING_TOLERANCE):
                given = ", for the calibration in use" if unit else ""
                yield Fault(self._name, f"against its {driver}, its joint {cause}{given}", True)
        low, high = unit.robot.limits[:, joint] if unit else (-4.0 * np.pi, 4.0 * np.pi)
        if np.mean((angle < low - PAST_LIMITS_RAD) | (angle > high + PAST_LIMITS_RAD)) > 0.01:
            yield Fault(self._name, "reads far past its limits: in degrees, or from a wrong zero")

    def _speed_fault(self, what: str, speed: str) -> str | None:
        period = self._log.recordings[0].period_s
        now, before, angle = self._now, self._before, f"{what}_pos"
        if not {speed, angle} <= now.keys() or period > MAX_PERIOD_FOR_SLOPES_S:
            return None
        if now[angle].std() < MOVED_RAD:
            return None
        slope, logged = (now[angle] - before[angle]) / period, (now[speed] + before[speed]) / 2
        cause = _stopped(logged, slope, 1.0, may_rest=True)
        cause = cause or _misscaled(least_squares(slope[:, None], logged)[0][0], SCALE_TOLERANCE)
        return cause and f"against its angle, its {what}'s velocity {cause}"


def _stopped(signal: Array, drive: Array, ratio: float, may_rest: bool = False) -> str | None:
    follows = np.ptp(signal) > 0.0 and abs(np.corrcoef(signal, drive)[0, 1]) > 0.3
    if not follows and abs(ratio) * signal.std() < STILL_SHARE * drive.std():
        return "is dead: it never moves"
    whole = len(signal) - len(signal) % FROZEN_SAMPLES
    own, driven = (values[:whole].reshape(-1, FROZEN_SAMPLES) for values in (signal, drive))
    # Not its ends: a step in the drive takes a few samples to be followed.
    travel = np.ptp(np.sort(driven)[:, 5:-5], axis=1)
    if (
        not may_rest
        and ((np.ptp(own, axis=1) < FROZEN_RAD) & (travel > DRIVEN_RAD * abs(ratio))).any()
    ):
        return "is frozen for a time while it is driven"
    return None


def _own_motion(drive: Array, others: Array) -> float:
    """The RMS that the rest of the chain does not explain."""
    return float(np.std(drive - others @ least_squares(others, drive)[0]))


def _scale(signal: Array, drive: Array, others: list[Array]) -> float:
    """How far the signal moves for each unit of its drive, with the others held."""
    weight = least_squares(np.column_stack([signal, *others]), drive)[0][0]
    return float(1.0 / weight) if weight else np.inf


def _misscaled(scale: float, tolerance: float) -> str | None:
    if 1.0 / tolerance < abs(scale) < tolerance:
        return "has a reversed sign" if scale < 0.0 else None
    for unit, factor in UNITS.items():
        if 0.7 < abs(scale) / factor < 1.4:
            return f"has the wrong unit: it seems to be in {unit}, and must be in radians"
    if 0.4 < abs(scale) * UNITS["degrees"] < 2.5:
        return "has the wrong unit: the other seems to be in degrees, and must be in radians"
    return f"has the wrong unit or gearing: it moves {abs(scale):.2g} times as far"
