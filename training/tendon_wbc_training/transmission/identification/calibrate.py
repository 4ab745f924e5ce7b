"""Fits a unit's calibration to its log: C and b of equation 20, coupling included."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.robot.calibration import MIN_RATIO, Calibration, Compliance, gearing_of
from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.data.log import Rows
from tendon_wbc_training.transmission.data.motor_log import MotorLog

MIN_TRAVEL_RAD = 0.01
"""The RMS motion that each joint needs beyond what the rest of its chain explains."""
TAUT_SHARE = 0.7
"""A cable counts as taut once it has crossed this share of its backlash."""
MIN_SIDE_SHARE = 0.0005
"""The share of taut samples that each side of the backlash needs for its width to be fitted."""
ITERATIONS = 12
OUTLIER_SCALE = 2.0
"""A residual of this many times the median one halves a sample's weight."""


@dataclass(frozen=True)
class CalibrationFit:
    """A fitted calibration, and each motor's RMS distance from it over the whole log, in rad."""

    calibration: Calibration
    rmse: Array


class _CableFit(NamedTuple):
    """p = ratios · q + offset + stretch × current ± backlash, for one motor."""

    ratios: Array
    offset: float
    stretch: float
    backlash: float
    only_side: float
    """±1 if the cable never left that side of its backlash, and otherwise 0."""


def calibrate(motor_log: MotorLog, rows: Rows | slice = slice(None)) -> CalibrationFit:
    """Fit the calibration to these rows, by robust least squares."""
    _require_excited(motor_log)
    calibration = _fit_cables(motor_log, rows)
    residual = calibration.deflection(motor_log.joint_pos, motor_log.motor_pos)
    return CalibrationFit(calibration, np.sqrt((residual**2).mean(axis=0)))


def _require_excited(motor_log: MotorLog) -> None:
    joint_pos, unexcited = motor_log.joint_pos, []
    for chain in motor_log.robot.chains:
        for joint in chain:
            angle = joint_pos[:, joint]
            others = np.c_[joint_pos[:, [j for j in chain if j != joint]], np.ones(len(angle))]
            if np.std(angle - others @ np.linalg.lstsq(others, angle)[0]) < MIN_TRAVEL_RAD:
                unexcited.append(motor_log.robot.joints[joint])
    if unexcited:
        raise InputError(
            f"in these {motor_log.log.seconds:.0f} s, {', '.join(unexcited)} never move on their "
            "own; record a whole `tendon excite`, and check those encoders"
        )


def _fit_cables(motor_log: MotorLog, rows: Rows | slice) -> Calibration:
    robot, count = motor_log.robot, len(motor_log.robot.joints)
    joint_pos, motor_pos = motor_log.joint_pos[rows], motor_log.motor_pos[rows]
    current = motor_log.motor_current[rows]
    matrix = np.zeros((count, count))
    offset, stretch, backlash, only_side = np.zeros((4, count))
    for chain in robot.chains:
        for k in chain:
            cable = _fit_cable(motor_pos[:, k], current[:, k], joint_pos[:, chain])
            matrix[k, chain], offset[k] = cable.ratios, cable.offset
            stretch[k], backlash[k], only_side[k] = cable.stretch, cable.backlash, cable.only_side
    if stuck := [robot.motors[k] for k in np.flatnonzero(np.abs(np.diag(matrix)) < MIN_RATIO)]:
        raise InputError(f"in these recordings, {', '.join(stuck)} do not move with their joints")
    # A cable that was only ever loaded one way cannot tell backlash from b. It gets the median.
    two_sided, gearing = only_side == 0, gearing_of(robot, matrix)
    if two_sided.any():
        backlash[~two_sided] = gearing[~two_sided] * np.median((backlash / gearing)[two_sided])
        offset -= only_side * backlash
    # The stretch scales with the square of the ratio, so a small ratio needs more digits.
    stretch_digits = 6 + max(0, round(-2.0 * np.log10(gearing.min())))
    compliance = Compliance(np.abs(backlash).round(6), stretch.round(stretch_digits))
    return Calibration(
        robot, matrix.round(6), offset.round(6), motor_log.origin, motor_log.wiring, compliance
    )


def _fit_cable(motor_pos: Array, current: Array, chain_pos: Array) -> _CableFit:
    """Regress one motor's angle on the angles of its chain's joints, (samples, joints).

    Gravity stretches a cable in step with its joint's angle, which would be mistaken for a ratio.
    So the current (for stretch) and the side of the backlash that the cable is on join the
    regression. A light limb draws too little current to tell that side, so after a first guess it
    is read from the fit itself.
    """
    # The coefficients are the chain's ratios, then the offset, the stretch and the backlash.
    geometry = np.c_[chain_pos, np.ones(len(chain_pos))]
    side = np.sign(current)
    taut = np.ones(len(motor_pos), dtype=bool)
    for _ in range(ITERATIONS):
        two_sided = abs(side[taut].mean()) < 1.0 - 2.0 * MIN_SIDE_SHARE
        regressors = np.c_[geometry, current, side if two_sided else np.zeros_like(side)]
        coefficients = np.linalg.lstsq(regressors[taut], motor_pos[taut])[0]
        deflection = motor_pos - geometry @ coefficients[:-2]
        side, distance = np.sign(deflection), np.abs(deflection)
        taut = distance >= min(TAUT_SHARE * abs(coefficients[-1]), np.median(distance))
    only_side = 0.0 if two_sided else np.sign(side[taut].mean())

    # Samples that are only nearly taut would pull the fit their way, so they are weighted down.
    for _ in range(ITERATIONS):
        side = np.sign(motor_pos - geometry @ coefficients[:-2])
        regressors = np.c_[geometry, current, side if two_sided else np.zeros_like(side)]
        residual = motor_pos - regressors @ coefficients
        scale = OUTLIER_SCALE * np.median(np.abs(residual[taut])) + 1e-6
        weights = 1.0 / (1.0 + (residual / scale) ** 2)
        coefficients = np.linalg.lstsq(regressors * weights[:, None], motor_pos * weights)[0]
    offset, stretch, backlash = coefficients[-3:]
    return _CableFit(coefficients[:-3], offset, stretch, backlash, only_side)
