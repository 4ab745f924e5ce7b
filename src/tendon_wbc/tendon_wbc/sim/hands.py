"""The hands of a simulated operator, who poses the limp robot's joints during commissioning."""

from collections.abc import Callable, Iterator

import numpy as np

from tendon_wbc.motion.tracks import ease
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, ticks

BEND_RAD = 0.3
MOVE_TICKS = ticks(0.3)

OperatorAction = Iterator[None]
"""Something that the operator does over time. It is advanced once a tick until it ends."""


class OperatorHands:
    """Chooses the pose in which the joints are held, and moves smoothly from one to the next."""

    def __init__(self, robot: Robot, read_joint_pos: Callable[[], Array]) -> None:
        self._robot = robot
        self._read_joint_pos = read_joint_pos
        self._bent_joint = -1
        self.held_pos: Array | None = None
        """The joint angles that the hands impose, or None while they have let go."""

    def hold_zero_pose(self) -> OperatorAction:
        return self._move_to(np.zeros(len(self._robot.joints)))

    def bend(self, name: str | None) -> OperatorAction:
        """Hold the zero pose with one joint bent: the named joint, or else the next in order.

        A joint that was also the last to be bent is bent twice as far.
        """
        robot, count = self._robot, len(self._robot.joints)
        joint = robot.joint_index(name) if name else (self._bent_joint + 1) % count
        angle = 2 * BEND_RAD if joint == self._bent_joint else BEND_RAD
        self._bent_joint = joint
        goal = np.zeros(count)
        goal[joint] = angle * robot.wider_range_sign[joint]
        return self._move_to(goal.clip(*robot.limits))

    def let_go(self) -> None:
        self.held_pos = None

    def _move_to(self, goal: Array) -> OperatorAction:
        start = self._read_joint_pos()
        for tick in range(1, MOVE_TICKS + 1):
            self.held_pos = start + ease(tick / MOVE_TICKS) * (goal - start)
            yield
