"""A unit's calibration from its log."""

from dataclasses import dataclass

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.identification.cable_fit import fit_cables
from tendon_wbc_training.transmission.log import MotorLog, Rows

MIN_TRAVEL_RAD = 0.01
"""The RMS motion that each joint needs beyond what the rest of its chain explains."""


@dataclass(frozen=True)
class Fit:
    calibration: Calibration
    rmse: Array


def calibrate(log: MotorLog, rows: Rows | slice = slice(None)) -> Fit:
    _require_excited(log)
    samples = log.joint_pos[rows], log.motor_pos[rows], log.motor_current[rows]
    calibration = fit_cables(log.robot, log.origin, log.wiring, samples)
    residual = calibration.deflection(log.joint_pos, log.motor_pos)
    return Fit(calibration, np.sqrt((residual**2).mean(axis=0)))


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
