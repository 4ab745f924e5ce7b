"""The gears and spools between a simulated robot's motors and the rest of its transmission."""

import numpy as np

from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, PdCommand


class Gears:
    """Converts between the motors' own units and those seen from the joints, which are simulated.

    A plant therefore means the same at any ratio, and MuJoCo never meets a very light rotor.

    Attributes:
        full_torque: Each motor's torque limit as seen from its joint, in N·m.
    """

    def __init__(self, robot: Robot) -> None:
        self._ratio = robot.ratio
        self.full_torque = robot.motor_share * robot.torque
        direction = np.sign(robot.ratio)
        peak_current = Calibration.nominal(robot).peak_current
        self._current_per_torque = direction * peak_current / self.full_torque

    def at_joints(self, command: PdCommand) -> PdCommand:
        """Return a command to the motors as seen from the joints."""
        ratio = self._ratio
        return PdCommand(command.position / ratio, command.kp * ratio**2, command.kd * ratio**2)

    def at_motors(self, motion: Array) -> Array:
        """Return the motors' own angles or velocities, given those seen from the joints."""
        return self._ratio * motion

    def current(self, torque: Array) -> Array:
        """Return what the drivers read for these torques at the joints."""
        return torque * self._current_per_torque
