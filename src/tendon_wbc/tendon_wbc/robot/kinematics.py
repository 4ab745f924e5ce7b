"""Forward kinematics of the tracked links."""

import mujoco
import numpy as np

from tendon_wbc.math import quaternion, rotation
from tendon_wbc.math.arrays import Components
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.geometry import collision_geoms
from tendon_wbc.robot.mjcf import load_spec
from tendon_wbc.robot.mjcf_scene import FLOOR
from tendon_wbc.signals import Array, Sensors

_ORIGIN = np.zeros(3)
_PROBE_HEIGHT_M = 5.0
"""A root height at which every pose is clear of the floor."""


class Kinematics:
    """Computes the poses of a robot's links from its joint angles, on its MuJoCo model.

    It holds scratch space, so each thread needs its own.
    """

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self.model = model = load_spec(robot).compile()
        self._data = mujoco.MjData(model)
        self._qpos_index = np.array([model.joint(name).qposadr[0] for name in robot.joints])
        self._link_bodies = np.array([model.body(name).id for name in robot.links])
        self._imu_body = model.body(robot.description.imu.link).id
        self._qpos, self._xpos, self._xquat = self._data.qpos, self._data.xpos, self._data.xquat
        self._root_qpos = np.zeros(7)  # A fixed base stays where it is, whatever pose it is given.
        if not robot.is_fixed:
            root = model.jnt_qposadr[model.body(robot.description.root).jntadr[0]]
            self._root_qpos = self._qpos[root : root + 7]
        self._posed_for: Sensors | None = None
        self._root_quat_w: Components = ()
        self._anchor_body = int(self._link_bodies[robot.anchor])

    def _set_pose(self, root_pos_w: Array, root_quat_w: Array, joint_pos: Array) -> None:
        self._posed_for = None
        self._root_qpos[:3] = root_pos_w
        self._root_qpos[3:] = root_quat_w
        self._qpos[self._qpos_index] = joint_pos
        mujoco.mj_kinematics(self.model, self._data)

    def links(self, root_pos_w: Array, root_quat_w: Array, joint_pos: Array) -> tuple[Array, Array]:
        """Return the tracked links' positions (links, 3) and orientations (links, 4)."""
        self._set_pose(root_pos_w, root_quat_w, joint_pos)
        return self._data.xpos[self._link_bodies], self._data.xquat[self._link_bodies]

    def geoms(self, root_pos_w: Array, root_quat_w: Array, joint_pos: Array) -> tuple[Array, Array]:
        """Return every geom's position (geoms, 3) and rotation matrix (geoms, 3, 3)."""
        self._set_pose(root_pos_w, root_quat_w, joint_pos)
        return self._data.geom_xpos.copy(), self._data.geom_xmat.reshape(-1, 3, 3).copy()

    def measured_links(self, sensors: Sensors) -> tuple[Array, Array]:
        """Return the links' positions (links, 3) and orientations (links, 4), from the sensors.

        Both are in the world's axes, and positions are measured from the root.
        """
        root_quat_w = np.array(self._measured_root_quat(sensors))
        pos, quat = self._xpos[self._link_bodies], self._xquat[self._link_bodies]
        return rotation.rotate(root_quat_w, pos), rotation.multiply(root_quat_w, quat)

    def measured_anchor(self, sensors: Sensors) -> Array:
        """Return the anchor's orientation (4,) in the world, from the IMU and the encoders."""
        root_quat_w = self._measured_root_quat(sensors)
        return np.array(quaternion.multiply(root_quat_w, self._xquat[self._anchor_body].tolist()))

    def measured_heights(self, sensors: Sensors) -> Array:
        """Return the links' heights (links,) in m. Only a simulated robot's sensors give them."""
        up = quaternion.up(self._measured_root_quat(sensors))
        return self._xpos.dot(up)[self._link_bodies] + sensors.root_pos_w.item(2)

    def _measured_root_quat(self, sensors: Sensors) -> Components:
        """Return the root's orientation in the world, computed once for each `Sensors`.

        The model is left at the measured joint angles, with its root upright at the origin.
        """
        if self._posed_for is not sensors:
            self._set_pose(_ORIGIN, rotation.IDENTITY, sensors.joint_pos)
            imu_to_root = quaternion.inverse(self._xquat[self._imu_body].tolist())
            self._root_quat_w = quaternion.multiply(sensors.imu_quat_w.tolist(), imu_to_root)
            self._posed_for = sensors
        return self._root_quat_w

    def resting_height(self, root_quat_w: Array, joint_pos: Array) -> float:
        """Return the root's height in m at which the lowest part of the robot touches the floor."""
        if self.robot.is_fixed:
            return 0.0
        model = self.model
        self._set_pose(np.array([0.0, 0.0, _PROBE_HEIGHT_M]), root_quat_w, joint_pos)
        floor = model.geom(FLOOR).id
        gap = min(
            mujoco.mj_geomDistance(model, self._data, floor, geom, 2 * _PROBE_HEIGHT_M, None)
            for geom in np.flatnonzero(collision_geoms(model))
        )
        return float(_PROBE_HEIGHT_M - gap)
