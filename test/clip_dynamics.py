"""What a clip asks of physics, computed by MuJoCo from the robot's full model."""

import mujoco
import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.robot.mjcf import load_spec


def _qpos(clip, robot):
    frames = clip.frames
    root_pose = np.c_[frames.link_pos_w[:, robot.root], frames.link_quat_w[:, robot.root]]
    return np.c_[root_pose, frames.joint_pos]


def centres_of_mass(clip, robot):
    """Return the whole robot's centre of mass, (frames, 3)."""
    model = load_spec(robot).compile()
    data = mujoco.MjData(model)
    centres = []
    for qpos in _qpos(clip, robot):
        data.qpos = qpos
        mujoco.mj_kinematics(model, data)
        centres.append(model.body_mass @ data.xipos / model.body_mass.sum())
    return np.array(centres)


def centres_of_pressure(clip, robot):
    """Yield the centre of pressure (2,) in each frame.

    It comes from the wrench that inverse dynamics needs at the root, which is not the method that
    the code under test uses.
    """
    model = load_spec(robot).compile()
    data = mujoco.MjData(model)
    frames = clip.frames
    qpos = _qpos(clip, robot)
    root_pos_w, root_quat_w = qpos[:, :3], qpos[:, 3:7]
    ang_vel_b = rotation.unrotate(root_quat_w, frames.link_ang_vel_w[:, robot.root])
    qvel = np.c_[frames.link_lin_vel_w[:, robot.root], ang_vel_b, frames.joint_vel]
    wrench = np.empty(model.nv)
    for frame, qacc in enumerate(np.gradient(qvel, 0.02, axis=0)):
        data.qpos = qpos[frame]
        data.qvel = qvel[frame]
        mujoco.mj_forward(model, data)
        data.qacc = qacc
        mujoco.mj_rne(model, data, 1, wrench)
        force_w = wrench[:3]
        torque_w = rotation.rotate(root_quat_w[frame], wrench[3:6])
        torque_w += np.cross(root_pos_w[frame], force_w)
        yield np.array([-torque_w[1], torque_w[0]]) / force_w[2]
