"""The two mappings that learn nothing: OFF (equation 20) and `feedback`."""

import numpy as np

from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import JointTarget, MotorCommand


class StaticStage:
    """p_cmd = clip(C q_des + b + gain × deflection). A gain of zero is Mapping OFF."""

    def __init__(self, calibration: Calibration, gain: float = 0.0) -> None:
        self._calibration = calibration
        self._gain = gain
        self._high = np.full_like(calibration.offset, calibration.robot.description.feedback.bound)
        self._low = -self._high

    @classmethod
    def feedback(cls, calibration: Calibration) -> "StaticStage":
        return cls(calibration, calibration.robot.description.feedback.gain)

    def step(self, target: JointTarget) -> MotorCommand:
        unit, state = self._calibration, target.state
        position = unit.motor_pos(target.position)
        if self._gain:
            deflection = unit.deflection(state.sensors.joint_pos, state.sensors.motor_pos)
            position += np.minimum(np.maximum(self._gain * deflection, self._low), self._high)
        return MotorCommand(state.run_id, state.tick, unit.servo(position, target.kp, target.kd))
