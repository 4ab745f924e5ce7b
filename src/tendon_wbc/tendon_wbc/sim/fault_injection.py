"""The simulated robot, with parts that can be made to fail."""

from dataclasses import replace

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Frame, Sensors
from tendon_wbc.sim.simulated_robot import Scenario, SimulatedRobot

ROOM_CELSIUS, HEAT_CELSIUS, SLACK_RAD = 25.0, 30.0, 0.2


class FaultInjector(SimulatedRobot):
    """Nothing mends. Its motors report a temperature, which only `heat` changes."""

    def __init__(self, robot: Robot, scenario: Scenario, start: Frame) -> None:
        super().__init__(robot, scenario, start)
        self._celsius = np.full(len(robot.motors), ROOM_CELSIUS)
        self._freezing: list[int] = []
        self._frozen = np.full((2, len(robot.joints)), np.nan)
        self.failures = {
            "break": self._break,
            "loosen": self._loosen,
            "freeze": self._freezing.append,
            "heat": self._heat,
        }

    def fail(self, how: str, joint: str) -> None:
        self.failures[how](self._robot.place(joint))

    def read(self) -> Sensors:
        read = super().read()
        joints = np.array([read.joint_pos, read.joint_vel])
        while self._freezing:
            k = self._freezing.pop()
            self._frozen[:, k] = joints[:, k]
        joint_pos, joint_vel = np.where(np.isnan(self._frozen), joints, self._frozen)
        return replace(
            read, joint_pos=joint_pos, joint_vel=joint_vel, motor_celsius=self._celsius.copy()
        )

    def _break(self, k: int) -> None:
        cable = self._cable(k)
        assert self._unit
        self._unit.stiffness[k] = 0.0
        self.model.tendon_stiffness[cable] = self.model.tendon_damping[cable] = 0.0

    def _loosen(self, k: int) -> None:
        self.model.tendon_lengthspring[self._cable(k)] += [-SLACK_RAD, SLACK_RAD]
        assert self._unit
        self._unit.backlash[k] += SLACK_RAD

    def _heat(self, k: int) -> None:
        self._celsius[k] += HEAT_CELSIUS

    def _cable(self, k: int) -> int:
        if not self._cables:
            raise InputError("a rigid plant has no cables")
        return self._cables[k]
