"""The simulated robot in a lab, where it is bolted down or hangs from a gantry's rope."""

from collections.abc import Callable

import mujoco
import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.motion.tracks import ease
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, Frame, ticks
from tendon_wbc.sim.fault_injection import FaultInjector
from tendon_wbc.sim.hands import OperatorAction, OperatorHands
from tendon_wbc.sim.harness import GANTRY, GANTRY_LIFT_M
from tendon_wbc.sim.simulated_robot import Scenario

TILT_RAD = 0.3
ROPE_TICKS = ticks(2.0)
SETTLING_TICKS = ticks(3.0)
LIMIT_CLEARANCE_RAD = 0.02
"""A joint must first have been this far from its limits, for reaching one to count as a hit."""
_HARNESS_WELD = -1
"""The harness is the model's last equality constraint."""


class SimulatedGantry(FaultInjector):
    """A simulated robot that hangs from a rope, with an operator who does as they are told.

    A robot with a fixed base has the operator, and no rope.
    """

    def __init__(self, robot: Robot, scenario: Scenario, start: Frame) -> None:
        super().__init__(robot, scenario, start)
        if not robot.is_fixed:
            self._harness = self.model.body(GANTRY).mocapid[0]
            self._anchor_body = self.model.body(robot.description.anchor).id
            self._hoisted_height = self.data.mocap_pos[self._harness, 2]
        self._hands = OperatorHands(robot, lambda: self.data.qpos[self.transmission.joints.qpos])
        self._clear_of_limits = np.zeros(len(robot.joints), dtype=bool)
        self.limit_hits: list[str] = []
        """The joints that have reached a limit while their motors were stiff."""

    def action(self, words: list[str]) -> OperatorAction:
        """Return the action that a typed line asks for. A failure is injected at once."""
        actions: dict[str, Callable[[], OperatorAction]] = {
            "zero": self._hands.hold_zero_pose,
            "bend": lambda: self._hands.bend(words[1] if len(words) > 1 else None),
            "release": self._release,
        }
        if not self._robot.is_fixed:
            actions |= {
                "tilt": lambda: self._move_harness(self._hoisted_height, TILT_RAD),
                "lower": lambda: self._move_harness(self._hoisted_height - GANTRY_LIFT_M),
                "slack": self._slacken_rope,
                "hoist": lambda: self._move_harness(self._hoisted_height),
            }
        if len(words) == 2 and words[0] in self.failures:
            self.fail(*words)
            return iter(())
        if not words or words[0] not in actions:
            choices = [*actions, *(f"{failure} JOINT" for failure in self.failures)]
            raise InputError(f"type one of: {', '.join(choices)}")
        return actions[words[0]]()

    def advance(self) -> None:
        super().advance()
        if self._hands.held_pos is not None:
            self._pin_joints(self._hands.held_pos)
        self._record_limit_hits()

    def _pin_joints(self, joint_pos: Array) -> None:
        """Put the robot at rest in this pose, with its cables relaxed."""
        self.data.qvel[:] = 0.0
        self.transmission.place(joint_pos, np.zeros_like(joint_pos))
        mujoco.mj_forward(self.model, self.data)

    def _record_limit_hits(self) -> None:
        low, high = self._robot.limits
        joint_pos = self.data.qpos[self.transmission.joints.qpos]
        room = np.minimum(joint_pos - low, high - joint_pos)
        hit = self._clear_of_limits & (room <= 0.0)
        self.limit_hits += [self._robot.joints[joint] for joint in np.flatnonzero(hit)]
        stiff = self.model.actuator_gainprm[:, 0] > 0.0
        has_been_clear = self._clear_of_limits | (room > LIMIT_CLEARANCE_RAD)
        self._clear_of_limits = stiff & (room > 0.0) & has_been_clear

    def _release(self) -> OperatorAction:
        """Hang a floating robot upright, let go of its joints, and wait for them to settle."""
        if not self._robot.is_fixed:
            yield from self._move_harness(self._hoisted_height)
        self._hands.let_go()
        for _ in range(SETTLING_TICKS):
            yield

    def _slacken_rope(self) -> OperatorAction:
        self.data.eq_active[_HARNESS_WELD] = False
        yield

    def _move_harness(self, height: float, pitch: float = 0.0) -> OperatorAction:
        """Catch the torso where it is, and carry it to this height (m) and pitch (rad)."""
        data = self.data
        start_pos = data.xpos[self._anchor_body].copy()
        start_quat = data.xquat[self._anchor_body].copy()
        lean = rotation.from_vector(np.array([0.0, pitch, 0.0]))
        goal_quat = rotation.multiply(rotation.about_z(rotation.heading(start_quat)), lean)
        turn = rotation.between(start_quat, goal_quat)
        rise = np.array([0.0, 0.0, height - start_pos[2]])
        data.eq_active[_HARNESS_WELD] = True
        for tick in range(ROPE_TICKS + 1):
            progress = ease(tick / ROPE_TICKS)
            data.mocap_pos[self._harness] = start_pos + progress * rise
            data.mocap_quat[self._harness] = rotation.multiply(
                rotation.from_vector(progress * turn), start_quat
            )
            yield
