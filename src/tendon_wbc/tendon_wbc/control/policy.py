"""The policy stage: observation to action (equation 2) to joint target (equation 3)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tendon_wbc.control.observation import ObservationBuilder, ObservationInputs
from tendon_wbc.errors import InputError
from tendon_wbc.inference.manifest import PolicyManifest
from tendon_wbc.inference.model import Model
from tendon_wbc.math.arrays import is_usable, namespace
from tendon_wbc.math.history import History
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, JointTarget, ReferenceCommand


class ActionToTarget:
    """Turns actions into joint targets by equation 3, as a manifest declares it.

    Arrays are (..., joints) in the robot's joint order, and targets are in rad.
    """

    def __init__(
        self, manifest: PolicyManifest, robot: Robot, asarray: Callable[[Array], Any] = np.asarray
    ) -> None:
        """`asarray` converts constants to the kind of array in use: training passes tensors."""
        joints = [manifest.joints[name] for name in robot.joints]
        self.limits = np.array([joint.limits or (-np.inf, np.inf) for joint in joints]).T
        self._low, self._high = asarray(np.ascontiguousarray(self.limits))
        self._scale = asarray(np.array([joint.scale for joint in joints]))
        self._offset = asarray(np.array([joint.offset for joint in joints]))
        self._residual = manifest.action.form == "residual"
        self._max_action = asarray(np.full(len(joints), manifest.action.clip or np.inf))
        self._min_action = -self._max_action

    def bounded(self, action: Any) -> Any:
        """Return the action clipped to the manifest's bound."""
        xp = namespace(action)
        return xp.minimum(xp.maximum(action, self._min_action), self._max_action)

    def position(self, bounded_action: Any, ref_joint_pos: Any) -> Any:
        """Return the joint target q_des for an action that `bounded` has clipped."""
        xp = namespace(bounded_action)
        target = self._base(ref_joint_pos) + self._scale * bounded_action
        return xp.minimum(xp.maximum(target, self._low), self._high)

    def action(self, position: Array, ref_joint_pos: Array) -> Array:
        """Return the action that gave a target. It is not finite where unknown, as at a limit."""
        inside = (self._low < position) & (position < self._high)
        return np.where(inside, (position - self._base(ref_joint_pos)) / self._scale, np.nan)

    def _base(self, ref_joint_pos: Array) -> Array:
        return self._offset + ref_joint_pos if self._residual else self._offset


class PolicyStage:
    """Runs a policy on one robot: each reference command gives a joint target."""

    def __init__(self, model: Model[PolicyManifest], robot: Robot) -> None:
        manifest = model.manifest
        self._robot = robot
        self.model = model
        self._network = model.network
        self._to_robot_order = robot.match(manifest.robot, list(manifest.joints), model.folder)
        self._observation = ObservationBuilder(
            manifest.observation, robot, np.argsort(self._to_robot_order), model.folder
        )
        model.require_shape(self._observation.size, len(robot.joints))
        self._mean = model.array("observation_mean", self._observation.size)
        std = model.array("observation_std", self._observation.size)
        if not (std > 0).all():
            raise InputError(f"{model.folder}: observation_std must be positive")
        self._inverse_std = 1.0 / std

        joints = [manifest.joints[name] for name in robot.joints]
        self.kp = np.array([joint.kp for joint in joints])
        self.kd = np.array([joint.kd for joint in joints])
        self.default_pos = np.array([joint.default for joint in joints])
        self.action_to_target = ActionToTarget(manifest, robot)
        self._history = History(self._observation.depth, self._observation.width)
        self.last_action = np.zeros(len(joints))
        self._no_target = np.full(len(joints), np.nan)

    def step(self, command: ReferenceCommand) -> JointTarget:
        """Return this tick's joint target.

        It is NaN if the observation or the action is unusable, so that the bridge can respond at
        once and need not wait for its deadline.
        """
        state, sensors = command.state, command.state.sensors
        if not self._history.continues(state.tick):
            self.last_action = np.zeros_like(self.last_action)
        inputs = ObservationInputs(
            self._robot,
            self.default_pos,
            command.frame,
            sensors.joint_pos,
            sensors.joint_vel,
            sensors.imu_quat_w,
            sensors.imu_gyro_b,
            command.anchor_quat_w,
            self.last_action,
        )
        position = self._no_target
        terms = self._observation.read(inputs)
        if is_usable(terms):
            observation = self._observation.arrange(self._history.push(state.tick, terms))
            observation -= self._mean
            observation *= self._inverse_std
            action = self._network(observation)[self._to_robot_order]
            if is_usable(action):
                self.last_action = self.action_to_target.bounded(action)
                position = self.action_to_target.position(self.last_action, command.frame.joint_pos)
        if state.mode != "active":
            # Actions that never reached the robot must not be remembered as if they had.
            self._history.clear()
        return JointTarget(state, position, self.kp, self.kd)


class PassThroughStage:
    """The policy stage of a robot without a policy: the target is the reference's joint position.

    It is held to the joint limits, and has the drives' gains.
    """

    def __init__(self, robot: Robot) -> None:
        self.kp, self.kd = robot.kp, robot.kd
        self._low, self._high = robot.limits

    def step(self, command: ReferenceCommand) -> JointTarget:
        """Return this tick's joint target."""
        position = np.minimum(np.maximum(command.frame.joint_pos, self._low), self._high)
        return JointTarget(command.state, position, self.kp, self.kd)
