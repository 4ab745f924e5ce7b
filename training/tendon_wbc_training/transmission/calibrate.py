"""The least-squares calibration C, b of equation 20, coupling included."""

from dataclasses import dataclass

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.log import MotorLog, Rows

MIN_TRAVEL_RAD = 0.01
"""The RMS motion that each joint needs beyond what the rest of its chain explains."""
TAUT_SHARE = 0.7
"""A cable counts as taut once it has crossed this share of its backlash."""
MIN_SIDE_SHARE = 0.005
ROUNDS = 12


@dataclass(frozen=True)
class Fit:
    calibration: Calibration
    rmse: Array


def calibrate(log: MotorLog, rows: Rows | slice = slice(None)) -> Fit:
    robot, count = log.robot, len(log.robot.joints)
    _require_excited(log)
    matrix, offset = np.zeros((count, count)), np.zeros(count)
    backlash, side = np.zeros(count), np.zeros(count)
    for chain in robot.chains:
        geometry = np.c_[log.joint_pos[:, chain], np.ones(len(log.command))][rows]
        for motor in chain:
            measured = log.motor_pos[rows, motor], log.motor_current[rows, motor]
            weights, backlash[motor], side[motor] = _fit_cable(*measured, geometry)
            *matrix[motor, chain], offset[motor] = weights
    # A cable that was only ever loaded one way hides its backlash in b. Assume the others'.
    if (side == 0).any():
        offset -= side * np.median(backlash[side == 0])
    if stuck := [robot.motors[k] for k in np.flatnonzero(np.abs(np.diag(matrix)) < 0.01)]:
        raise InputError(f"in these recordings, {', '.join(stuck)} do not move with their joints")
    calibration = Calibration(robot, matrix.round(6), offset.round(6), log.origin)
    residual = log.motor_pos - calibration.motor_pos(log.joint_pos)
    return Fit(calibration, np.sqrt((residual**2).mean(axis=0)))


def _fit_cable(angle: Array, current: Array, geometry: Array) -> tuple[Array, float, float]:
    """Regresses a motor's angle on the joints of its chain.

    Gives the weights, the backlash, and the side of it that the cable never left, or 0.

    Gravity stretches a cable in step with its joint's angle, which would pass for a ratio. So the
    current (for stretch) and the side of the backlash that the cable is on join the regression, and
    are dropped from the result. A light limb draws too little current to tell that side, so after
    a first guess it is read from the fit itself.
    """
    side, taut = np.sign(current), np.ones(len(angle), dtype=bool)
    for _round in range(ROUNDS):
        both_sides = abs(side[taut].mean()) < 1.0 - 2.0 * MIN_SIDE_SHARE
        terms = np.c_[geometry, current, side * both_sides]
        *weights, _, backlash = np.linalg.lstsq(terms[taut], angle[taut])[0]
        lead = angle - geometry @ weights
        side = np.sign(lead)
        taut = np.abs(lead) >= min(TAUT_SHARE * abs(backlash), np.median(np.abs(lead)))
    return np.array(weights), backlash, 0.0 if both_sides else np.sign(side[taut].mean())


def _require_excited(log: MotorLog) -> None:
    still = []
    for chain in log.robot.chains:
        for joint in chain:
            own = log.joint_pos[:, joint]
            others = np.c_[log.joint_pos[:, [j for j in chain if j != joint]], np.ones(len(own))]
            if np.std(own - others @ np.linalg.lstsq(others, own)[0]) < MIN_TRAVEL_RAD:
                still.append(log.robot.joints[joint])
    if still:
        raise InputError(
            f"in these {log.log.seconds:.0f} s, {', '.join(still)} never move on their own; "
            "record a whole `tendon excite`, and check those encoders"
        )
