"""The policy stage: observation to action (equation 2) to joint target (equation 3)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tendon_wbc.control.observation import ObservationBuilder, ObservationInputs
from tendon_wbc.errors import InputError
from tendon_wbc.inference.manifest import PolicyManifest
from tendon_wbc.inference.model import Model
from tendon_wbc.math.components import namespace, usable
from tendon_wbc.math.history import History
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, JointTarget, ReferenceCommand


class ActionToTarget:
    """Equation 3 as a manifest declares it, in the robot's joint order, over any batch axes."""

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
        self._most = asarray(np.full(len(joints), manifest.action.clip or np.inf))
        self._least = -self._most

    def bounded(self, action: Any) -> Any:
        xp = namespace(action)
        return xp.minimum(xp.maximum(action, self._least), self._most)

    def position(self, bounded: Any, ref_joint_pos: Any) -> Any:
        xp = namespace(bounded)
        wanted = self._base(ref_joint_pos) + self._scale * bounded
        return xp.minimum(xp.maximum(wanted, self._low), self._high)

    def action(self, position: Array, ref_joint_pos: Array) -> Array:
        """The inverse. Not finite where the target does not show it, as at a joint's limit."""
        inside = (self._low < position) & (position < self._high)
        return np.where(inside, (position - self._base(ref_joint_pos)) / self._scale, np.nan)

    def _base(self, ref_joint_pos: Array) -> Array:
        return self._offset + ref_joint_pos if self._residual else self._offset


class PolicyStage:
    def __init__(self, model: Model[PolicyManifest], robot: Robot) -> None:
        manifest = model.manifest
        self._robot = robot
        self.model = model
        self._network = model.network
        self._order = robot.match(manifest.robot, list(manifest.joints), model.folder)
        self._observation = ObservationBuilder(
            manifest.observation, robot, np.argsort(self._order), model.folder
        )
        model.require_shape(self._observation.size, len(robot.joints))
        self._mean = model.array("observation_mean", self._observation.size)
        std = model.array("observation_std", self._observation.size)
        if not (std > 0).all():
            raise InputError(f"{model.folder}: observation_std must be positive")
        self._per_std = 1.0 / std

        joints = [manifest.joints[name] for name in robot.joints]
        self.kp = np.array([joint.kp for joint in joints])
        self.kd = np.array([joint.kd for joint in joints])
        self.default_pos = np.array([joint.default for joint in joints])
        self.targets = ActionToTarget(manifest, robot)
        self._history = History(self._observation.depth, self._observation.width)
        self.last_action = np.zeros(len(joints))
        self._none = np.full(len(joints), np.nan)

    def step(self, command: ReferenceCommand) -> JointTarget:
        """A target of NaN says that there is none, so that the bridge can answer at once."""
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
        position = self._none
        now = self._observation.read(inputs)
        if usable(now):
            observation = self._observation.arrange(self._history.push(state.tick, now))
            observation -= self._mean
            observation *= self._per_std
            action = self._network(observation)[self._order]
            if usable(action):
                self.last_action = self.targets.bounded(action)
                position = self.targets.position(self.last_action, command.frame.joint_pos)
        if state.mode != "active":
            # Actions that never reached the robot must not be remembered as if they had.
            self._history.clear()
        return JointTarget(state, position, self.kp, self.kd)
