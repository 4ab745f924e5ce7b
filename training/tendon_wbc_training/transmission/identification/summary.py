"""All that a log shows of a transmission: its faults, its constants, and how it is predicted."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.identification.backlash import apparent_backlash
from tendon_wbc_training.transmission.identification.calibrate import calibrate
from tendon_wbc_training.transmission.identification.identify import Identified, identify
from tendon_wbc_training.transmission.identification.predictors import heldout_errors
from tendon_wbc_training.transmission.identification.sensor_faults import Fault
from tendon_wbc_training.transmission.log import FITTED, HELD_OUT, Log, MotorLog

THIN_SHARE = 0.25
"""Of a joint's range: less than this is named as not covered."""
LIGHT_SHARE = 0.05
"""The same, of its torque limit."""


@dataclass(frozen=True)
class Survey:
    log: Log
    faults: list[Fault]
    errors: dict[str, Array]
    physics: Identified | None
    no_physics: str | None
    """Why there is none."""
    backlash: Array

    @property
    def torque(self) -> Array | None:
        """Of each motor, in N·m."""
        if self.physics is None:
            return None
        return self.log.signals["motor_current"] / self.physics.model.current_per_torque.numpy()

    def content(self) -> dict[str, Any]:
        log, model = self.log, self.physics and self.physics.model
        spans = {"angle_rad": log.signals["joint_pos"], "torque_nm": self.torque}
        joints = {
            name: {
                "heldout_rmse": {kind: float(own[j]) for kind, own in self.errors.items()},
                "backlash_rad": float(self.backlash[j]),
                "stiffness_nm_per_rad": model and float(model.stiffness[j]),
                **{
                    key: None if own is None else np.quantile(own[:, j], [0.001, 0.999]).tolist()
                    for key, own in spans.items()
                },
            }
            for j, name in enumerate(log.joints)
        }
        return {
            "origin": log.recordings[0].origin.kind,
            "samples": len(log),
            "heldout_samples": int((log.part == HELD_OUT).sum()),
            "trajectories": int(log.trajectory.max()) + 1,
            "breaks": sum(int((~own.follows[1:]).sum()) for own in log.recordings),
            "heldout_rmse": {k: float(np.sqrt((own**2).mean())) for k, own in self.errors.items()},
            "delay_ms": self.physics and 1000.0 * self.physics.delays_s[1],
            "joints": joints,
            "faults": [{"joint": fault.joint, "cause": fault.cause} for fault in self.faults],
            "not_covered": self._not_covered(joints),
        }

    def _not_covered(self, joints: dict[str, Any]) -> list[str]:
        log, unit = self.log, self.log.recordings[0].calibration
        found = [f"Stiffness and delay are unknown. {self.no_physics}."] * (not self.physics)
        travel = np.array([np.ptp(own["angle_rad"]) for own in joints.values()])
        groups = {"Hardly moved": travel < 0.1}
        if unit:
            groups["Moved through under a quarter of their range"] = travel < THIN_SHARE * np.ptp(
                unit.robot.limits, axis=0
            )
        if unit and self.physics:
            low, high = (
                np.array([own["torque_nm"] for own in joints.values()]).T / unit.motor_torque
            )
            groups["Loaded by under 5 % of their torque limit"] = (
                np.maximum(-low, high) < LIGHT_SHARE
            )
            groups["Loaded one way only, which leaves their zero uncertain"] = low * high > 0.0
            if log.standing.all():
                found.append("No bag is of a hanging robot; `tendon excite` records one.")
            if not log.standing.any():
                found.append("No bag is of a standing robot; `tendon excite --loaded` records one.")
        return found + [
            f"{what}: {', '.join(np.array(log.joints)[which])}."
            for what, which in groups.items()
            if which.any()
        ]


def survey(log: Log, faults: list[Fault], steps: int, need_physics: bool = False) -> Survey:
    """Of the held-out rows, the models know only their delay to a tick, and means and spreads."""
    physics, no_physics = None, None
    try:
        motors = MotorLog(log)
        if faults:
            raise InputError("The motors cannot be modelled until the faults are mended")
        physics = identify(motors, calibrate(motors, log.windows(0, 0, *FITTED)).calibration, steps)
    except InputError as error:
        if need_physics:
            raise
        no_physics = str(error)
    # Velocities that we derive look ahead, and would give the next position away.
    fair = physics.next_joint_pos if physics and "joint_vel" in log.signals else None
    backlash = physics.model.backlash.numpy() if physics else apparent_backlash(log)
    return Survey(log, faults, heldout_errors(log, fair), physics, no_physics, backlash)
