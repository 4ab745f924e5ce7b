"""All that a log shows of a transmission: its faults, its constants, and how it is predicted."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.data.log import FITTED, HELD_OUT, TransmissionLog
from tendon_wbc_training.transmission.data.motor_log import MotorLog
from tendon_wbc_training.transmission.identification.backlash import apparent_backlash
from tendon_wbc_training.transmission.identification.calibrate import calibrate
from tendon_wbc_training.transmission.identification.identify import (
    IdentifiedTransmission,
    identify,
)
from tendon_wbc_training.transmission.identification.predictors import heldout_errors
from tendon_wbc_training.transmission.identification.sensor_faults import SensorFault
from tendon_wbc_training.transmission.identification.sensor_model import LAGGING

MIN_TRAVEL_RAD = 0.1
"""A joint that moved through less than this is named as hardly moved."""
MIN_RANGE_SHARE = 0.25
"""A joint that moved through less than this share of its range is named as not covered."""
MIN_TORQUE_SHARE = 0.05
"""A joint whose motor never reached this share of its torque limit is named as not covered."""


@dataclass(frozen=True)
class TransmissionSummary:
    """The result of `mapper identify`. Its arrays have a value for each joint."""

    log: TransmissionLog
    faults: list[SensorFault]
    heldout_rmse: dict[str, Array]
    """The error of the next joint position in rad, by predictor."""
    physics: IdentifiedTransmission | None
    no_physics_reason: str | None
    backlash: Array
    """Half the dead band, in rad."""

    @property
    def motor_torque(self) -> Array | None:
        """The logged torques in N·m, as (rows, motors). Without physics they are unknown."""
        if self.physics is None:
            return None
        return self.log.signals["motor_current"] / self.physics.sensors.current_per_torque.numpy()

    def content(self) -> dict[str, Any]:
        """Return the summary as `--json` prints it."""
        log = self.log
        angle_ranges = _ranges(log.signals["joint_pos"])
        torque = self.motor_torque
        torque_ranges = None if torque is None else _ranges(torque)
        constants = self._constants()
        stiffness = constants["stiffness"]["identified"] if constants else [None] * len(log.joints)
        joints = {
            name: {
                "heldout_rmse": {kind: float(rmse[j]) for kind, rmse in self.heldout_rmse.items()},
                "backlash_rad": float(self.backlash[j]),
                "stiffness_nm_per_rad": stiffness[j],
                "angle_rad": angle_ranges[j].tolist(),
                "torque_nm": None if torque_ranges is None else torque_ranges[j].tolist(),
            }
            for j, name in enumerate(log.joints)
        }
        free_run = self.physics.free_run_rmse if self.physics else None
        return {
            "origin": log.recordings[0].origin.kind,
            "samples": len(log),
            "heldout_samples": int((log.split == HELD_OUT).sum()),
            "trajectories": int(log.trajectory.max()) + 1,
            "breaks": sum(int((~recording.follows[1:]).sum()) for recording in log.recordings),
            "heldout_rmse": {
                kind: float(np.sqrt((rmse**2).mean())) for kind, rmse in self.heldout_rmse.items()
            },
            "delay_ms": 1000.0 * self.physics.delays_s.median if self.physics else None,
            "sensor_lag_ms": self._sensor_lags_ms(),
            "free_run_rmse": None if free_run is None else float(np.sqrt((free_run**2).mean())),
            "constants": constants,
            "joints": joints,
            "faults": [{"joint": fault.joint, "cause": fault.cause} for fault in self.faults],
            "notes": log.notes,
            "not_covered": self._missing_data() + self._thin_coverage(angle_ranges, torque_ranges),
        }

    def _constants(self) -> dict[str, dict[str, list[float]]]:
        """Return the `identified` and the `nominal` values of the motors' constants, by name."""
        if self.physics is None:
            return {}
        motors = self.physics.model.motors
        return {
            name: {"identified": getattr(motors, name).tolist(), "nominal": nominal.tolist()}
            for name, nominal in self.physics.nominal.items()
        }

    def _sensor_lags_ms(self) -> dict[str, float] | None:
        if self.physics is None:
            return None
        return dict(zip(LAGGING, (1000.0 * self.physics.sensors.lag_s).tolist(), strict=True))

    def _missing_data(self) -> list[str]:
        """Return a sentence for each kind of recording that the log lacks."""
        if self.physics is None:
            return [f"Stiffness and delay are unknown. {self.no_physics_reason}."]
        if self.log.calibration and self.log.calibration.robot.is_fixed:
            return []
        if self.log.standing.all():
            return ["No bag is of a hanging robot; `tendon excite` records one."]
        if not self.log.standing.any():
            return ["No bag is of a standing robot; `tendon excite --loaded` records one."]
        return []

    def _thin_coverage(self, angle_ranges: Array, torque_ranges: Array | None) -> list[str]:
        """Return sentences that name the joints which were moved or loaded too little."""
        calibration, travel = self.log.calibration, np.ptp(angle_ranges, axis=1)
        masks = {"Hardly moved": travel < MIN_TRAVEL_RAD}
        if calibration:
            min_travel = MIN_RANGE_SHARE * np.ptp(calibration.robot.limits, axis=0)
            masks["Moved through under a quarter of their range"] = travel < min_travel
        if calibration and torque_ranges is not None:
            low, high = torque_ranges.T / calibration.motor_torque
            peak = np.maximum(-low, high)
            masks["Loaded by under 5 % of their torque limit"] = peak < MIN_TORQUE_SHARE
            masks["Loaded one way only, which leaves their zero uncertain"] = low * high > 0.0
        names = np.array(self.log.joints)
        return [f"{what}: {', '.join(names[mask])}." for what, mask in masks.items() if mask.any()]


def summarise(log: TransmissionLog, faults: list[SensorFault], steps: int) -> TransmissionSummary:
    """Identify the forward model in so many steps, if the log allows, and score the predictors.

    The held-out rows are not fitted. They affect only the delay in whole ticks, and the means and
    spreads of the signals.
    """
    physics, no_physics_reason = None, None
    try:
        physics = _identify_physics(log, faults, steps)
    except InputError as error:
        no_physics_reason = str(error)
    # Velocities that we derive look ahead, and would leak the next position to the predictor.
    prediction = physics.next_joint_pos if physics and "joint_vel" in log.signals else None
    ungeared = log.seen_from_joints()
    if physics:
        backlash = physics.model.motors.backlash.numpy()
    else:
        backlash = log.gearing * apparent_backlash(ungeared)
    errors = heldout_errors(ungeared, prediction)
    return TransmissionSummary(log, faults, errors, physics, no_physics_reason, backlash)


def _identify_physics(
    log: TransmissionLog, faults: list[SensorFault], steps: int
) -> IdentifiedTransmission:
    motor_log = MotorLog(log)
    if faults:
        raise InputError("The motors cannot be modelled until the faults are mended")
    calibration = calibrate(motor_log, log.windows(0, 0, *FITTED)).calibration
    return identify(motor_log, calibration, steps)


def _ranges(signal: Array) -> Array:
    """Return each column's lowest and highest value, outliers aside, as (columns, 2)."""
    return np.quantile(signal, [0.001, 0.999], axis=0).T
