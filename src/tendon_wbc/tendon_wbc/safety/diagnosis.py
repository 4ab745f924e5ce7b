"""Explains from one reading of a hanging robot what is wrong with its IMU or its wiring."""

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

MAX_TILT_RAD = 0.6
UPSIDE_DOWN_RAD = 2.3
MAX_DEFLECTION_RAD = 0.3
"""A joint further than this from where its motor puts it is miswired.

Backlash and the weight of a hanging limb deflect it by less.
"""
PAST_LIMITS_RAD = 0.2
MAX_SUSPECTS = 8
"""The most faulty joints for which one reversed sign or one swap is sought as the cause."""
_ENCODER_FIELDS = {
    "joints": ["joint_pos"],
    "motors": ["motor_pos"],
    "joints and motors": ["joint_pos", "motor_pos"],
}


def imu_fault(imu_quat_w: Array, robot: Robot) -> str | None:
    """Return a message if the measured orientation (4,) of the IMU's link is not upright."""
    tilt, link = float(rotation.tilt(imu_quat_w)), robot.description.imu.link
    if robot.is_fixed or tilt <= MAX_TILT_RAD:
        return None
    cause = (
        "is upside down" if tilt > UPSIDE_DOWN_RAD else f"reads a tilt of {np.degrees(tilt):.0f}°"
    )
    return f"the IMU {cause}: hang {link} upright, or give the IMU's `quat` in the robot's YAML"


def wiring_fault(sensors: Sensors, calibration: Calibration) -> str | None:
    """Return a message if joints disagree with their motors or lie past their limits.

    It names the single mistake that would explain all of them, if there is one.
    """
    deflected, past_limits = _bad_joints(sensors, calibration)
    suspects = np.flatnonzero(deflected | past_limits).tolist()
    if not suspects:
        return None
    for cause, corrected in _candidate_mistakes(sensors, calibration, suspects):
        if not np.any(_bad_joints(corrected, calibration)):
            return cause
    names = np.array(calibration.robot.joints)
    symptoms = []
    if deflected.any():
        symptoms.append(f"{', '.join(names[deflected])}: joint and motor disagree")
    if past_limits.any():
        symptoms.append(f"{', '.join(names[past_limits])}: past the limits")
    return (
        f"{'; '.join(symptoms)}. A zero, a sign or the order has changed, or a cable is off: "
        "commission again"
    )


def _bad_joints(
    sensors: Sensors, calibration: Calibration
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return a mask of the joints that disagree with their motors, and one of those past limits."""
    deflection = calibration.deflection(sensors.joint_pos, sensors.motor_pos)
    deflected = np.abs(deflection) / calibration.ratio > MAX_DEFLECTION_RAD
    return deflected, calibration.robot.past_limits(sensors.joint_pos) > PAST_LIMITS_RAD


def _candidate_mistakes(
    sensors: Sensors, calibration: Calibration, suspects: list[int]
) -> Iterator[tuple[str, Sensors]]:
    """Yield each mistake that may have been made, and the reading as it would be without it."""
    names = calibration.robot.joints
    wiring = calibration.wiring or Wiring.identity(len(names))
    raw = wiring.inverse().sensors(sensors)
    for encoders, fields in _ENCODER_FIELDS.items():
        if all(np.abs(getattr(raw, field)).max() > 2.0 * np.pi for field in fields):
            corrected = replace(raw, **{field: np.radians(getattr(raw, field)) for field in fields})
            cause = f"the {encoders} are in degrees, and must be in radians"
            yield cause, wiring.sensors(corrected)
    if len(suspects) > MAX_SUSPECTS:
        return
    for joint in suspects:
        cause = f"{names[joint]}: its motor is reversed against its joint"
        signs = np.ones(len(names))
        signs[joint] = -1.0
        yield cause, replace(sensors, motor_pos=signs * sensors.motor_pos)
        yield cause, wiring.sensors(replace(raw, motor_pos=signs * raw.motor_pos))
        yield cause, wiring.sensors(replace(raw, joint_pos=signs * raw.joint_pos))
    for first, second in combinations(suspects, 2):
        order = np.arange(len(names))
        order[[first, second]] = second, first
        cause = f"the order is permuted: {names[first]} and {names[second]} are swapped"
        for fields in _ENCODER_FIELDS.values():
            corrected = replace(raw, **{field: getattr(raw, field)[order] for field in fields})
            yield cause, wiring.sensors(corrected)
