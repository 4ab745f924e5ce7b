"""Finds the gear and spool ratios that a robot's YAML does not state.

A motor whose ratio is over 30 % from the YAML's is taken to have gears or a spool. A factor of 2π
or 57.3 is named as a wrong unit instead, so a robot with such gearing must state its `ratio`.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.errors import InputError
from tendon_wbc.robot.calibration import Calibration, is_same_gearing
from tendon_wbc.robot.description import RATIO_RANGE, Robot
from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.data.csv_log import assumed_gains
from tendon_wbc_training.transmission.data.log import TransmissionLog
from tendon_wbc_training.transmission.data.motor_log import MotorLog
from tendon_wbc_training.transmission.identification.calibrate import calibrate
from tendon_wbc_training.transmission.identification.sensor_faults import WRONG_UNITS

ROUND_TOLERANCE = 0.035
"""A measured ratio within this share of a round one is taken to have been designed as that."""
UNIT_TOLERANCE = 0.022
"""A ratio that is off by a unit's factor, to within this share, is left to be named as a fault."""


def with_measured_ratios(log: TransmissionLog) -> TransmissionLog:
    """Return a CSV log as if its robot's YAML stated the ratios that the log shows.

    A CSV file does not hold the motors' gains, which follow from the joints' through the ratios.
    A log with bags, or with a measured calibration, is returned as it is.
    """
    has_bags = any(recording.is_bag for recording in log.recordings)
    if has_bags or not log.calibration or log.calibration.origin.kind != "nominal":
        return log
    try:
        measured = calibrate(MotorLog(log)).calibration.ratio
    except InputError:
        return log  # The step that needs a calibration will say why there is none.
    robot, stated = log.calibration.robot, log.calibration.ratio
    rounded = np.array([_round_ratio(ratio) for ratio in measured])
    differs = ~is_same_gearing(measured, stated) & ~_is_wrong_unit(measured / stated)
    differs &= (rounded >= RATIO_RANGE[0]) & (rounded <= RATIO_RANGE[1])
    if not differs.any():
        return log

    calibration = Calibration.nominal(regeared(robot, np.where(differs, rounded, stated)))
    recordings = [
        replace(
            recording,
            calibration=calibration,
            signals=recording.signals
            | assumed_gains(calibration, recording.gains, len(recording.follows)),
        )
        for recording in log.recordings
    ]
    ratios = ", ".join(
        f"{robot.joints[k]} {calibration.ratio[k]:.3g}" for k in np.flatnonzero(differs)
    )
    note = (
        f"The motors turn by other ratios than the robot's YAML says: {ratios}. They were taken "
        "for gears or spools, and the YAML's drives were taken to be given as seen from the "
        "joints. Check that the log is in radians, and give each of these joints its `ratio`."
    )
    return TransmissionLog(recordings, [*log.notes, note])


def regeared(robot: Robot, gearing: Array) -> Robot:
    """Return the robot with ratios of these sizes. Each motor's coupling changes in proportion."""
    description = robot.description
    factors = dict(zip(robot.joints, (gearing / np.abs(robot.ratio)).tolist(), strict=True))
    chains = {}
    for name, chain in description.chains.items():
        for a, b in chain.differentials:
            factors[b] = factors[a]  # The two motors of a differential are geared alike.
        coupling = {
            driven: {joint: factors[driven] * ratio for joint, ratio in ratios.items()}
            for driven, ratios in chain.coupling.items()
        }
        chains[name] = chain.model_copy(update={"coupling": coupling})
    joints = {
        name: joint.model_copy(update={"ratio": factors[name] * joint.ratio})
        for name, joint in description.joints.items()
    }
    return Robot(description.model_copy(update={"joints": joints, "chains": chains}))


def _is_wrong_unit(factors: Array) -> NDArray[np.bool_]:
    """Return whether each factor, or its inverse, is that from radians to degrees or to turns."""
    log_units = np.abs(np.log([WRONG_UNITS["degrees"], WRONG_UNITS["turns"]]))
    distance = np.abs(np.abs(np.log(factors))[:, None] - log_units)
    return distance.min(axis=1) <= UNIT_TOLERANCE


def _round_ratio(measured: float) -> float:
    """Return the ratio n or 1 / n that is near the measured one, where n has the fewest digits."""
    reduction = max(measured, 1.0 / measured)
    rounded = float(f"{reduction:.1g}")
    if abs(rounded / reduction - 1.0) > ROUND_TOLERANCE:
        rounded = float(f"{reduction:.2g}")
    return rounded if measured >= 1.0 else 1.0 / rounded
