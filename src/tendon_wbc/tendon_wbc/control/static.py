"""The two mappings that learn nothing: OFF (equation 20) and `feedback`."""

import numpy as np

from tendon_wbc.math import static_map
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import JointTarget, MotorCommand, PdCommand


class StaticStage:
    """Turns joint targets into motor commands: p_cmd = clip(C q_des + b + gain × deflection).

    The feedback term is bounded as the robot's description says, in rad at the joint. A gain of
    zero is Mapping OFF.
    """

    def __init__(self, calibration: Calibration, gain: float = 0.0) -> None:
        self._calibration = calibration
        # numpy multiplies by an array more quickly than by a float.
        self._gain = np.full_like(calibration.offset, gain) if gain else None
        self._matrix_t = np.ascontiguousarray(calibration.matrix.T)
        bound = calibration.robot.description.feedback.bound * calibration.gearing
        self._feedback_limits = (-bound, bound)
        lowest, highest = calibration.motor_limits
        self._motor_limits = (lowest, highest)

    @classmethod
    def feedback(cls, calibration: Calibration) -> "StaticStage":
        """Return the `feedback` mapping, with the gain of the robot's description."""
        return cls(calibration, calibration.robot.description.feedback.gain)

    def step(self, target: JointTarget) -> MotorCommand:
        calibration, state = self._calibration, target.state
        position = static_map.command(
            np,
            self._matrix_t,
            calibration.offset,
            target.position,
            state.sensors.joint_pos,
            state.sensors.motor_pos,
            gain=self._gain,
            feedback_limits=self._feedback_limits,
            motor_limits=self._motor_limits,
        )
        kp, kd = calibration.motor_gain(target.kp), calibration.motor_gain(target.kd)
        return MotorCommand(state.run_id, state.tick, PdCommand(position, kp, kd))
