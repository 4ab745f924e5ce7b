"""The state of a batch of rigid robots, and the ways in which each differs from the nominal one."""

from typing import Any, NamedTuple, Self

import mujoco
import numpy as np
from torch import Tensor

from tendon_wbc.math.arrays import concatenate, join, split
from tendon_wbc.math.quaternion import unrotate
from tendon_wbc.names import Indices
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.tracking.tensors import columns


class RobotState(NamedTuple):
    """MuJoCo's qpos and qvel, with the joints in the robot's order. Each is (robots, values)."""

    root_pos_w: Tensor
    root_quat_w: Tensor
    joint_pos: Tensor
    root_lin_vel_w: Tensor
    root_ang_vel_b: Tensor
    joint_vel: Tensor

    @classmethod
    def unpack(cls, packed: Tensor) -> Self:
        joints = (packed.shape[1] - 13) // 2  # The root has 7 positions and 6 velocities.
        return cls(*columns(packed, [3, 4, joints, 3, 3, joints]))

    @classmethod
    def of_frame(cls, frame: Any, root: int) -> Self:
        """Return the state that has the root and the joints of a `Frame` of tensors."""
        quat_w = frame.link_quat_w[:, root]
        ang_vel_b = join(unrotate(split(quat_w), split(frame.link_ang_vel_w[:, root])))
        pos_w, lin_vel_w = frame.link_pos_w[:, root], frame.link_lin_vel_w[:, root]
        return cls(pos_w, quat_w, frame.joint_pos, lin_vel_w, ang_vel_b, frame.joint_vel)

    def pack(self) -> Tensor:
        return concatenate(list(self))


class BodyParameters(NamedTuple):
    """The draws of Table 2 that change a robot's dynamics. Each is (robots, values)."""

    friction: Tensor
    torso_com: Tensor
    kp_factor: Tensor
    kd_factor: Tensor

    @classmethod
    def unpack(cls, packed: Tensor) -> Self:
        joints = (packed.shape[1] - 4) // 2  # Friction and the centre of mass take 4 values.
        return cls(*columns(packed, [1, 3, joints, joints]))


def mujoco_columns(model: mujoco.MjModel, robot: Robot) -> Indices:
    """Return where each value of a packed state lies in qpos followed by qvel."""
    joints = [model.joint(name) for name in robot.joints]
    in_qpos = [*range(7), *(joint.qposadr[0] for joint in joints)]
    in_qvel = [*range(6), *(joint.dofadr[0] for joint in joints)]
    return np.concatenate([in_qpos, model.nq + np.array(in_qvel)])
