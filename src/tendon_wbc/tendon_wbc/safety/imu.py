"""Finds an IMU whose orientation cannot be trusted, which would blind the guard against falls."""

import math
from dataclasses import replace

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.safety.faults import Fault, FaultKind
from tendon_wbc.signals import PERIOD_S, Sensors, ticks

FROZEN_TICKS = ticks(0.1)
TURNING_RAD_S, MOVING_JOINT_RAD_S = 0.02, 1.0
"""A repeated reading counts as frozen only above this gyro rate or this joint speed.

Some healthy IMUs repeat their readings while the robot is at rest.
"""
UNSEEN_TURN_RAD, TURN_MEMORY_S = 0.05, 1.0
"""While the orientation stays fixed, the gyro is integrated with a leak of time constant
`TURN_MEMORY_S`. An integral above `UNSEEN_TURN_RAD` is a fault.

Their ratio is the largest gyro bias that is tolerated at rest.
"""


def with_still_imu(sensors: Sensors) -> Sensors:
    """Return the reading of a fixed base: upright and still, whatever its driver gave for those."""
    return replace(
        sensors, imu_quat_w=rotation.IDENTITY, imu_gyro_b=np.zeros(3), root_pos_w=np.empty(0)
    )


class ImuMonitor:
    """Detects a frozen IMU by comparing each reading with the last."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget all earlier readings."""
        self._last_quat: list[float] = []
        self._last_gyro: list[float] = []
        self._unseen_turn = [0.0, 0.0, 0.0]
        self._ticks_same_quat = self._ticks_same_reading = 0

    def update(self, sensors: Sensors) -> Fault | None:
        """Return a fault if the IMU repeats itself, or its orientation ignores its gyro."""
        quat, gyro = sensors.imu_quat_w.tolist(), sensors.imu_gyro_b.tolist()
        same_quat, same_gyro = quat == self._last_quat, gyro == self._last_gyro
        self._last_quat, self._last_gyro = quat, gyro
        if not same_quat:
            self._unseen_turn = [0.0, 0.0, 0.0]
            self._ticks_same_quat = self._ticks_same_reading = 0
            return None

        # A gyro with a dead band reads exactly zero on a clamped torso, however the limbs move.
        limbs_move = any(gyro) and abs(sensors.joint_vel).max() > MOVING_JOINT_RAD_S
        repeats = same_gyro and (math.hypot(*gyro) > TURNING_RAD_S or limbs_move)
        self._ticks_same_reading = self._ticks_same_reading + 1 if repeats else 0
        if self._ticks_same_reading >= FROZEN_TICKS:
            return Fault(FaultKind.IMU_FROZEN, "the IMU is frozen")
        self._ticks_same_quat += 1
        self._unseen_turn = [
            angle + PERIOD_S * (rate - angle / TURN_MEMORY_S)
            for angle, rate in zip(self._unseen_turn, gyro, strict=True)
        ]
        if (
            self._ticks_same_quat >= FROZEN_TICKS
            and math.hypot(*self._unseen_turn) > UNSEEN_TURN_RAD
        ):
            message = "the IMU's orientation stays fixed while its gyro turns; it needs a filter"
            return Fault(FaultKind.IMU_FROZEN, message)
        return None
