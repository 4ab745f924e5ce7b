"""The tendon mapper, Mapping ON (equations 17 to 19).

    s_t   = [q_des, q, q̇, p, ṗ, i, last command]
    p_cmd = clip(L s_t + l + network(z_{t−K}, …, z_t)),  z_t = F s_t + f

The two affine maps run here on the host, so the network sees and gives only small numbers.
"""

import numpy as np

from tendon_wbc.errors import MismatchError
from tendon_wbc.inference.manifest import MapperManifest
from tendon_wbc.inference.model import Model
from tendon_wbc.math.arrays import usable
from tendon_wbc.math.history import History
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, JointTarget, MotorCommand

CHANNELS = (
    "target",
    "joint_pos",
    "joint_vel",
    "motor_pos",
    "motor_vel",
    "motor_current",
    "last_command",
)
GAIN_TOLERANCE = 0.1


class MapperStage:
    def __init__(self, model: Model[MapperManifest], robot: Robot) -> None:
        manifest = model.manifest
        count = len(robot.joints)
        self.model = model
        self.delay_ms, self.objective = manifest.delay_ms, manifest.objective
        self._network = model.network
        self._to_robot = robot.match(manifest.robot, list(manifest.joints), model.folder)
        self.calibration = Calibration.bind(manifest.calibration, robot, model.folder)
        self._kp = np.array([manifest.joints[name].kp for name in robot.joints])
        self._kd = np.array([manifest.joints[name].kd for name in robot.joints])

        features = model.network.inputs // manifest.history
        model.require_shape(features * manifest.history, count)
        inputs = len(CHANNELS) * count
        matrices = (
            model.array("linear_matrix", count, inputs),
            model.array("feature_matrix", features, inputs),
        )
        offsets = model.array("linear_offset", count), model.array("feature_offset", features)
        # L above F, as one sparse matrix that takes the robot's order of joints.
        columns = np.arange(inputs).reshape(-1, count)[:, self._to_robot].ravel()
        matrix = np.vstack(matrices)[:, columns]
        kept = matrix != 0.0
        kept[:, 0] |= ~kept.any(axis=1)  # No row may be empty.
        rows, self._columns = np.ascontiguousarray(np.nonzero(kept))
        self._entries, self._starts = matrix[kept], rows.searchsorted(np.arange(len(matrix)))
        self._offset = np.concatenate(offsets)
        self._history = History(manifest.history, features)
        self._none = np.full(count, np.nan)

    def require_gains(self, kp: Array, kd: Array) -> None:
        """A mapper imitates the one servo that it was fitted for."""
        for name, asked, fitted in (("kp", kp, self._kp), ("kd", kd, self._kd)):
            for joint in np.flatnonzero(np.abs(asked - fitted) > GAIN_TOLERANCE * fitted):
                raise MismatchError(
                    f"{self.model.folder}: fitted for {name} {fitted[joint]:.3g} at "
                    f"{self.calibration.robot.joints[joint]}, but the policy uses "
                    f"{asked[joint]:.3g}; fit a mapper from `tendon excite --policy` with it"
                )

    def step(self, target: JointTarget) -> MotorCommand:
        state, sensors, unit = target.state, target.state.sensors, self.calibration
        channels = [
            target.position,
            sensors.joint_pos,
            sensors.joint_vel,
            sensors.motor_pos,
            sensors.motor_vel,
            sensors.motor_current,
            state.last_command,
        ]
        now, position = np.concatenate(channels), self._none
        if usable(now):
            products, count = self._entries * now[self._columns], len(position)
            both = np.add.reduceat(products, self._starts) + self._offset
            history = self._history.push(state.tick, both[count:])
            mapped = both[:count] + self._network(history.ravel())
            if usable(mapped):
                position = mapped[self._to_robot]
        return MotorCommand(state.run_id, state.tick, unit.servo(position, target.kp, target.kd))
