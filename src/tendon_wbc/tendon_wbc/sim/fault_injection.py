"""The simulated robot, with parts that can be made to fail."""

from dataclasses import replace

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Frame, Sensors
from tendon_wbc.sim.simulated_robot import Scenario, SimulatedRobot
from tendon_wbc.sim.transmission import CableTransmission

ROOM_CELSIUS = 25.0
HEAT_STEP_CELSIUS = 30.0
ADDED_SLACK_RAD = 0.2


class FaultInjector(SimulatedRobot):
    """A simulated robot whose cables, joint encoders and motors fail on request, and for good.

    Its motors report a temperature, which only the failure `heat` changes.
    """

    def __init__(self, robot: Robot, scenario: Scenario, start: Frame) -> None:
        super().__init__(robot, scenario, start)
        self._celsius = np.full(len(robot.motors), ROOM_CELSIUS)
        self._joints_to_freeze: list[int] = []
        self._frozen_state = np.full((2, len(robot.joints)), np.nan)
        """The position and velocity at which each encoder froze, or NaN if it works."""
        self.failures = {
            "break": self._break_cable,
            "loosen": self._loosen_cable,
            "freeze": self._joints_to_freeze.append,
            "heat": self._heat_motor,
        }

    def fail(self, failure: str, joint: str) -> None:
        """Inject one of `failures` at the joint of this name."""
        self.failures[failure](self._robot.joint_index(joint))

    def read(self) -> Sensors:
        sensors = super().read()
        state = np.array([sensors.joint_pos, sensors.joint_vel])
        for joint in self._joints_to_freeze:
            self._frozen_state[:, joint] = state[:, joint]
        self._joints_to_freeze.clear()
        joint_pos, joint_vel = np.where(np.isnan(self._frozen_state), state, self._frozen_state)
        return replace(
            sensors, joint_pos=joint_pos, joint_vel=joint_vel, motor_celsius=self._celsius.copy()
        )

    def _break_cable(self, joint: int) -> None:
        self._require_cables().break_cable(joint)

    def _loosen_cable(self, joint: int) -> None:
        self._require_cables().loosen_cable(joint, ADDED_SLACK_RAD)

    def _heat_motor(self, joint: int) -> None:
        self._celsius[joint] += HEAT_STEP_CELSIUS

    def _require_cables(self) -> CableTransmission:
        if not isinstance(self.transmission, CableTransmission):
            raise InputError("a rigid plant has no cables")
        return self.transmission
