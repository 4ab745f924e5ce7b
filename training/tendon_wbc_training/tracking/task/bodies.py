"""Between a batch's qpos and qvel, which is all that a back end gives, and its links."""

from dataclasses import dataclass
from itertools import product

import mujoco
import numpy as np

from tendon_wbc import rotation
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, Frame
from tendon_wbc_training.tracking.task.forward import forward


@dataclass(frozen=True)
class Truth:
    """A row a robot. The centre of mass is the nominal robot's."""

    frame: Frame
    imu_quat_w: Array
    imu_ang_vel_w: Array
    com_pos_w: Array
    com_vel_w: Array


class Bodies:
    def __init__(self, model: mujoco.MjModel, robot: Robot) -> None:
        self._model, self.robot = model, robot
        self._joint_q = np.array([model.joint(name).qposadr[0] for name in robot.joints])
        self._joint_v = np.array([model.joint(name).dofadr[0] for name in robot.joints])
        self._links = np.array([model.body(name).id for name in robot.links])
        self._imu = model.body(robot.description.imu.link).id
        self._tree = (
            *(model.body_parentid, model.body_jntadr, model.body_jntnum),
            *(model.body_pos, model.body_quat, model.body_ipos),
            model.body_mass / model.body_mass.sum(),
            *(model.jnt_qposadr, model.jnt_dofadr, model.jnt_pos, model.jnt_axis, model.qpos0),
        )
        self._soles = [(foot, _corners(model, self._links[foot])) for foot in robot.feet]

    def measure(self, qpos: Array, qvel: Array) -> Truth:
        links, imu, com = forward(qpos, qvel, self._links, self._imu, *self._tree)
        frame = Frame(qpos.take(self._joint_q, 1), qvel.take(self._joint_v, 1), *links)
        return Truth(frame, imu[:, 3:7], imu[:, 10:], com[:, :3], com[:, 3:])

    def state(self, frame: Frame) -> tuple[Array, Array]:
        """qpos and qvel with the frames' root and joints. The free joint comes first in both."""
        count, root = len(frame.joint_pos), self.robot.root
        qpos, qvel = np.empty((count, self._model.nq)), np.empty((count, self._model.nv))
        qpos[:, :3], qpos[:, 3:7] = frame.link_pos_w[:, root], frame.link_quat_w[:, root]
        qvel[:, :3] = frame.link_lin_vel_w[:, root]
        qvel[:, 3:6] = rotation.unrotate(qpos[:, 3:7], frame.link_ang_vel_w[:, root])
        qpos[:, self._joint_q], qvel[:, self._joint_v] = frame.joint_pos, frame.joint_vel
        return qpos, qvel

    def clearance(self, frame: Frame) -> Array:
        """The height of the feet's lowest corner."""
        heights = [
            frame.link_pos_w[:, foot, 2:] - rotation.gravity(frame.link_quat_w[:, foot]) @ corners.T
            for foot, corners in self._soles
        ]
        return np.concatenate(heights, axis=1).min(axis=1)


def _corners(model: mujoco.MjModel, body: int) -> Array:
    """Of the boxes around a body's shapes, in its frame, and its origin."""
    signs = np.array(list(product([-1.0, 1.0], repeat=3)))
    corners = [np.zeros((1, 3))]
    for geom in np.flatnonzero(model.geom_bodyid == body):
        box = model.geom_aabb[geom, :3] + signs * model.geom_aabb[geom, 3:]
        corners.append(model.geom_pos[geom] + rotation.rotate(model.geom_quat[geom], box))
    return np.concatenate(corners)
