"""The tendon mapper, Mapping ON (equations 17 to 19).

    s_t   = [q_des, q, q̇, p, ṗ, i, last command]
    p_cmd = clip(L s_t + l + network(z_{t−K}, …, z_t)),  z_t = F s_t + f

The two affine maps run here on the host, so the network sees and gives only small numbers.
"""

import numpy as np

from tendon_wbc.inference.manifest import MapperManifest
from tendon_wbc.inference.model import Model
from tendon_wbc.math.arrays import is_usable
from tendon_wbc.math.history import History
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, JointTarget, MotorCommand, PdCommand

CHANNELS = (
    "target",
    "joint_pos",
    "joint_vel",
    "motor_pos",
    "motor_vel",
    "motor_current",
    "last_command",
)
"""The parts of s_t, each with one value for each joint."""


class MapperStage:
    """Turns a joint target and the measured state into motor commands, with a learned network.

    Attributes:
        matrix, offset: L above F, and l above f. The columns are s_t in the robot's joint order,
            and the rows are in the network's.
        to_robot_order: The index of each of the robot's motors in the network's output.
    """

    def __init__(self, model: Model[MapperManifest], robot: Robot) -> None:
        manifest = model.manifest
        joints = len(robot.joints)
        self.model = model
        self._network = model.network
        self.to_robot_order = robot.match(manifest.robot, list(manifest.joints), model.folder)
        self.calibration = Calibration.from_schema(manifest.calibration, robot, model.folder)

        features = model.network.inputs // manifest.history
        model.require_shape(features * manifest.history, joints)
        inputs = len(CHANNELS) * joints
        linear_matrix = model.array("linear_matrix", joints, inputs)
        feature_matrix = model.array("feature_matrix", features, inputs)
        offsets = model.array("linear_offset", joints), model.array("feature_offset", features)
        columns = np.arange(inputs).reshape(-1, joints)[:, self.to_robot_order].ravel()
        self.matrix = np.vstack([linear_matrix, feature_matrix])[:, columns]
        self.offset = np.concatenate(offsets)
        self._affine_maps = _SparseAffineMap(self.matrix, self.offset)
        self._history = History(manifest.history, features)
        self._no_command = np.full(joints, np.nan)

    def step(self, target: JointTarget) -> MotorCommand:
        """Return the command. Its position is NaN if an input or the network's output is bad."""
        state, sensors = target.state, target.state.sensors
        channels = [
            target.position,
            sensors.joint_pos,
            sensors.joint_vel,
            sensors.motor_pos,
            sensors.motor_vel,
            sensors.motor_current,
            state.last_command,
        ]
        servo = self.command(state.tick, np.concatenate(channels), target.kp, target.kd)
        return MotorCommand(state.run_id, state.tick, servo)

    def command(self, tick: int, inputs: Array, kp: Array, kd: Array) -> PdCommand:
        """Return the motors' command for s_t, which is the `CHANNELS` one after another.

        `kp` and `kd` are the joints' gains. A tick that is not later than the last one starts the
        history anew.
        """
        position = self._no_command
        if is_usable(inputs):
            linear_and_features, joints = self._affine_maps(inputs), len(position)
            history = self._history.push(tick, linear_and_features[joints:])
            mapped = linear_and_features[:joints] + self._network(history.ravel())
            if is_usable(mapped):
                position = mapped[self.to_robot_order]
        return self.calibration.pd_command(position, kp, kd)


class _SparseAffineMap:
    """Computes matrix @ x + offset from the nonzero entries, with less overhead than scipy has."""

    def __init__(self, matrix: Array, offset: Array) -> None:
        kept = matrix != 0.0
        kept[:, 0] |= ~kept.any(axis=1)  # `reduceat` needs an entry in every row.
        rows, self._columns = np.ascontiguousarray(np.nonzero(kept))
        self._entries = matrix[kept]
        self._row_starts = rows.searchsorted(np.arange(len(matrix)))
        self._offset = offset

    def __call__(self, values: Array) -> Array:
        products = self._entries * values[self._columns]
        return np.add.reduceat(products, self._row_starts) + self._offset
