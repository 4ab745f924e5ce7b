"""The simulated robot in a lab: a rope that lowers and hoists it, and hands that pose it."""

from collections.abc import Callable, Iterator

import mujoco
import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.motion.tracks import ease
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, Frame, ticks
from tendon_wbc.sim.fault_injection import FaultInjector
from tendon_wbc.sim.simulated_robot import Scenario
from tendon_wbc.sim.transmission import GANTRY, GANTRY_LIFT_M

BEND_RAD, TILT_RAD = 0.3, 0.3
HAND_TICKS, ROPE_TICKS, SETTLING_TICKS = ticks(0.3), ticks(2.0), ticks(3.0)
LIMIT_CLEAR_RAD = 0.02

Action = Iterator[None]
"""It takes a step with each tick."""


class SimulatedGantry(FaultInjector):
    def __init__(self, robot: Robot, scenario: Scenario, start: Frame) -> None:
        super().__init__(robot, scenario, start)
        self._harness = self.model.body(GANTRY).mocapid[0]
        self._anchor = self.model.body(robot.description.anchor).id
        self._top = self.data.mocap_pos[self._harness, 2]
        self._posed: Array | None = None
        self._bent = -1
        self._clear = np.zeros(len(robot.joints), dtype=bool)
        self.hits: list[str] = []
        """Joints that came to a limit while their motors had a stiffness."""

    def action(self, words: list[str]) -> Action:
        """What a line typed by the operator asks for."""
        actions: dict[str, Callable[[], Action]] = {
            "zero": lambda: self._pose(np.zeros(len(self._clear))),
            "bend": lambda: self._bend(words[1:]),
            "tilt": lambda: self._carry(self._top, TILT_RAD),
            "release": self._release,
            "lower": lambda: self._carry(self._top - GANTRY_LIFT_M, 0.0),
            "slack": self._slacken,
            "hoist": lambda: self._carry(self._top, 0.0),
        }
        if len(words) == 2 and words[0] in self.failures:
            self.fail(*words)
            return iter(())
        if not words or words[0] not in actions:
            choices = [*actions, *(f"{how} JOINT" for how in self.failures)]
            raise InputError(f"type one of: {', '.join(choices)}")
        return actions[words[0]]()

    def advance(self) -> None:
        super().advance()
        data, (low, high) = self.data, self._robot.limits
        if self._posed is not None:
            data.qpos[self._joint_q], data.qvel[:] = self._posed, 0.0
            if self._unit:
                data.qpos[self._motor_q] = self._routing @ self._posed + self._unit.zero
            mujoco.mj_forward(self.model, data)
        room = np.minimum(data.qpos[self._joint_q] - low, high - data.qpos[self._joint_q])
        driven = self.model.actuator_gainprm[:, 0] > 0.0
        self.hits += [self._robot.joints[j] for j in np.flatnonzero(self._clear & (room <= 0.0))]
        self._clear = driven & (room > 0.0) & (self._clear | (room > LIMIT_CLEAR_RAD))

    def _bend(self, names: list[str]) -> Action:
        """Of the zero pose, one joint: the named one, further if it is bent, or else the next."""
        joints = self._robot.joints
        before = self._bent
        self._bent = self._robot.place(names[0]) if names else (before + 1) % len(joints)
        angle = BEND_RAD * (1 + (self._bent == before)) * self._robot.roomy_side
        return self._pose((angle * np.eye(len(joints))[self._bent]).clip(*self._robot.limits))

    def _pose(self, goal: Array) -> Action:
        start = self.data.qpos[self._joint_q]
        for tick in range(1, HAND_TICKS + 1):
            self._posed = start + ease(tick / HAND_TICKS) * (goal - start)
            yield

    def _release(self) -> Action:
        yield from self._carry(self._top, 0.0)
        self._posed = None
        for _ in range(SETTLING_TICKS):
            yield

    def _slacken(self) -> Action:
        self.data.eq_active[-1] = False
        yield

    def _carry(self, height: float, pitch: float) -> Action:
        """The harness takes the torso where it is."""
        data = self.data
        pos, quat = data.xpos[self._anchor].copy(), data.xquat[self._anchor].copy()
        leaning = rotation.from_vector(np.array([0.0, pitch, 0.0]))
        turn = rotation.between(
            quat, rotation.multiply(rotation.about_z(rotation.heading(quat)), leaning)
        )
        data.eq_active[-1] = True
        for tick in range(ROPE_TICKS + 1):
            share = ease(tick / ROPE_TICKS)
            data.mocap_pos[self._harness] = pos + np.array([0.0, 0.0, share * (height - pos[2])])
            data.mocap_quat[self._harness] = rotation.multiply(
                rotation.from_vector(share * turn), quat
            )
            yield
