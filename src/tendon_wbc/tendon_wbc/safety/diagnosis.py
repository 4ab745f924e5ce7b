"""What one reading of a hanging robot says is wrong with its wiring."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.math import rotation
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.signals import Array, Sensors

MAX_TILT_RAD, UPSIDE_DOWN_RAD = 0.6, 2.3
MAX_DEFLECTION_RAD = 0.3
"""More than backlash and a hanging limb's weight explain."""
PAST_LIMITS_RAD = 0.2
MAX_SUSPECTS = 8


def imu_fault(imu_quat_w: Array, robot: Robot) -> str | None:
    """The orientation is that of the IMU's link."""
    tilt, link = float(rotation.tilt(imu_quat_w)), robot.description.imu.link
    if tilt <= MAX_TILT_RAD:
        return None
    cause = (
        "is upside down" if tilt > UPSIDE_DOWN_RAD else f"reads a tilt of {np.degrees(tilt):.0f}°"
    )
    return f"the IMU {cause}: hang {link} upright, or give the IMU's `quat` in the robot's YAML"


def wiring_fault(sensors: Sensors, unit: Calibration) -> str | None:
    """Names the one mistake that would explain all that disagrees, if there is one."""
    wrong = _disagreeing(sensors, unit)
    if not wrong.any():
        return None
    for cause, mended in _mistakes(sensors, unit, np.flatnonzero(wrong).tolist()):
        if not _disagreeing(mended, unit).any():
            return cause
    return (
        f"{', '.join(np.array(unit.robot.joints)[wrong])}: joint and motor disagree, or are past "
        "the limits. A zero, a sign or the order has changed, or a cable is off: commission again"
    )


def _disagreeing(sensors: Sensors, unit: Calibration) -> NDArray[np.bool_]:
    deflection = unit.deflection(sensors.joint_pos, sensors.motor_pos) / np.diag(unit.matrix)
    past = unit.robot.past_limits(sensors.joint_pos)
    return (np.abs(deflection) > MAX_DEFLECTION_RAD) | (past > PAST_LIMITS_RAD)


def _mistakes(
    sensors: Sensors, unit: Calibration, wrong: list[int]
) -> Iterator[tuple[str, Sensors]]:
    """Each with the reading as it would be without it."""
    names = unit.robot.joints
    wiring = unit.wiring or Wiring.plain(len(names))
    raw = wiring.inverse().sensors(sensors)
    groups = {"joints": ["joint_pos"], "motors": ["motor_pos"]}
    groups["joints and motors"] = ["joint_pos", "motor_pos"]
    for what, fields in groups.items():
        mended = replace(raw, **{name: np.radians(getattr(raw, name)) for name in fields})
        if all(np.abs(getattr(raw, name)).max() > 2.0 * np.pi for name in fields):
            yield f"the {what} are in degrees, and must be in radians", wiring.sensors(mended)
    if len(wrong) > MAX_SUSPECTS:
        return
    for k in wrong:
        cause = f"{names[k]}: its motor is reversed against its joint"
        flip = 1.0 - 2.0 * np.eye(len(names))[k]
        yield cause, replace(sensors, motor_pos=flip * sensors.motor_pos)
        for name in ("motor_pos", "joint_pos"):
            yield cause, wiring.sensors(replace(raw, **{name: flip * getattr(raw, name)}))
    for a, b in combinations(wrong, 2):
        order = np.arange(len(names))
        order[[a, b]] = b, a
        cause = f"the order is permuted: {names[a]} and {names[b]} are swapped"
        for fields in groups.values():
            mended = replace(raw, **{name: getattr(raw, name)[order] for name in fields})
            yield cause, wiring.sensors(mended)
