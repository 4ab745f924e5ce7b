"""The limits that every stiff command passes, whoever made it."""

import numpy as np

from tendon_wbc.math.arrays import largest
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.safety.gains import GAIN_RANGE
from tendon_wbc.signals import PERIOD_S, Array, PdCommand


class Limiter:
    """Limits gains, torque, rate and position in turn. Where they conflict, the later holds."""

    def __init__(self, unit: Calibration) -> None:
        robot, self._unit = unit.robot, unit
        limits = robot.description.supervisor
        self.torque = limits.command_torque * unit.motor_torque
        """Of the servo's spring, kp |position − p|."""
        self.step = limits.command_speed * robot.speed * np.abs(np.diag(unit.matrix)) * PERIOD_S
        self._max_kp = GAIN_RANGE * unit.motor_gain(robot.kp)
        self._max_kd = GAIN_RANGE * unit.motor_gain(robot.kd)

    def apply(self, servo: PdCommand, last: Array, motor_pos: Array) -> PdCommand:
        position = servo.position
        kp, kd = np.minimum(servo.kp, self._max_kp), np.minimum(servo.kd, self._max_kd)
        share = abs(position - motor_pos) * kp / self.torque
        if largest(share) > 1.0:
            limited = motor_pos + (position - motor_pos) / np.maximum(share, 1.0)
            # It only holds a command back, or one bad reading would drag the command along.
            limited = limited.clip(np.minimum(last, position), np.maximum(last, position))
            position = np.where(share > 1.0, limited, position)
        if largest(abs(position - last) - self.step) > 0.0:
            position = np.clip(position, last - self.step, last + self.step)
        return PdCommand(self._unit.clip(position), kp, kd)
