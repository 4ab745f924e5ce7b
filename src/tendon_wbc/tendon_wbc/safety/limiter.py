"""The limits that are applied to every position command, from any source."""

import numpy as np

from tendon_wbc.math.arrays import largest
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.safety.gains import GAIN_RANGE
from tendon_wbc.signals import PERIOD_S, Array, PdCommand


class Limiter:
    """Limits gains, torque, rate and position in turn. In a conflict, the later limit wins."""

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        robot = calibration.robot
        limits = robot.description.supervisor
        self._max_torque = limits.command_torque * calibration.motor_torque
        """The largest torque of each servo's spring, kp |position − p|, in N·m."""
        self._max_step = limits.command_speed * calibration.motor_speed * PERIOD_S
        """The largest change of each set point in one tick, in rad."""
        self._max_kp = GAIN_RANGE * calibration.motor_gain(robot.kp)
        self._max_kd = GAIN_RANGE * calibration.motor_gain(robot.kd)

    def apply(self, servo: PdCommand, last_position: Array, motor_pos: Array) -> PdCommand:
        """Return the command within the limits, given the last set point and the motors' angles."""
        position = servo.position
        kp, kd = np.minimum(servo.kp, self._max_kp), np.minimum(servo.kd, self._max_kd)
        torque_share = abs(position - motor_pos) * kp / self._max_torque
        if largest(torque_share) > 1.0:
            limited = motor_pos + (position - motor_pos) / np.maximum(torque_share, 1.0)
            # Keep the result between the last set point and the requested one. Otherwise one bad
            # reading of `motor_pos` would pull the set point towards it.
            limited = limited.clip(
                np.minimum(last_position, position), np.maximum(last_position, position)
            )
            position = np.where(torque_share > 1.0, limited, position)
        if largest(abs(position - last_position) - self._max_step) > 0.0:
            position = np.clip(
                position, last_position - self._max_step, last_position + self._max_step
            )
        return PdCommand(self._calibration.clip(position), kp, kd)
