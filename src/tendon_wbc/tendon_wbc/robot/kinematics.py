"""Forward kinematics of the tracked links."""

import mujoco
import numpy as np

from tendon_wbc.math import components, rotation
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.mjcf import FLOOR, load_spec
from tendon_wbc.signals import Array, Sensors

_ORIGIN = np.zeros(3)
_ABOVE_FLOOR = 5.0


class Kinematics:
    """Holds scratch space, so each thread needs its own."""

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self.model = model = load_spec(robot).compile()
        self._data = mujoco.MjData(model)
        self._joints = np.array([model.joint(name).qposadr[0] for name in robot.joints])
        self._links = np.array([model.body(name).id for name in robot.links])
        self._imu = model.body(robot.description.imu.link).id
        root = model.jnt_qposadr[model.body(robot.description.root).jntadr[0]]
        self._qpos, self._xpos, self._xquat = self._data.qpos, self._data.xpos, self._data.xquat
        self._root = self._qpos[root : root + 7]
        self._measured: tuple[Sensors, components.Parts] | None = None
        self._anchor = int(self._links[robot.anchor])

    def _pose(self, root_pos_w: Array, root_quat_w: Array, joint_pos: Array) -> None:
        self._measured = None
        self._root[:3] = root_pos_w
        self._root[3:] = root_quat_w
        self._qpos[self._joints] = joint_pos
        mujoco.mj_kinematics(self.model, self._data)

    def links(self, root_pos_w: Array, root_quat_w: Array, joint_pos: Array) -> tuple[Array, Array]:
        """Positions (links, 3) and orientations (links, 4)."""
        self._pose(root_pos_w, root_quat_w, joint_pos)
        return self._data.xpos[self._links], self._data.xquat[self._links]

    def geoms(self, root_pos_w: Array, root_quat_w: Array, joint_pos: Array) -> tuple[Array, Array]:
        """Positions (geoms, 3) and rotation matrices of all the model's shapes."""
        self._pose(root_pos_w, root_quat_w, joint_pos)
        return self._data.geom_xpos.copy(), self._data.geom_xmat.reshape(-1, 3, 3).copy()

    def measured_links(self, sensors: Sensors) -> tuple[Array, Array]:
        """World-aligned link positions about the root, and orientations, from IMU and encoders."""
        root_quat_w = np.array(self._measured_root(sensors))
        pos, quat = self._xpos[self._links], self._xquat[self._links]
        return rotation.rotate(root_quat_w, pos), rotation.multiply(root_quat_w, quat)

    def measured_anchor(self, sensors: Sensors) -> Array:
        """Of `measured_links`, only the anchor's orientation."""
        root_quat_w = self._measured_root(sensors)
        return np.array(components.multiply(root_quat_w, self._xquat[self._anchor].tolist()))

    def measured_heights(self, sensors: Sensors) -> Array:
        """Of the links above the floor, which only a simulated robot knows."""
        up = components.up(self._measured_root(sensors))
        return self._xpos.dot(up)[self._links] + sensors.root_pos_w.item(2)

    def _measured_root(self, sensors: Sensors) -> components.Parts:
        """Its orientation. The model is left in the measured pose, upright at the origin."""
        if self._measured is None or self._measured[0] is not sensors:
            self._pose(_ORIGIN, rotation.IDENTITY, sensors.joint_pos)
            imu_to_root = components.inverse(self._xquat[self._imu].tolist())
            self._measured = sensors, components.multiply(sensors.imu_quat_w.tolist(), imu_to_root)
        return self._measured[1]

    def resting_height(self, root_quat_w: Array, joint_pos: Array) -> float:
        """The root's height at which the lowest part of the robot touches the floor."""
        model = self.model
        self._pose(np.array([0.0, 0.0, _ABOVE_FLOOR]), root_quat_w, joint_pos)
        solid = (model.geom_contype | model.geom_conaffinity).astype(bool) & (model.geom_bodyid > 0)
        floor = model.geom(FLOOR).id
        gap = min(
            mujoco.mj_geomDistance(model, self._data, floor, geom, 2 * _ABOVE_FLOOR, None)
            for geom in np.flatnonzero(solid)
        )
        return float(_ABOVE_FLOOR - gap)
