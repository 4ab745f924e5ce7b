"""What a clip asks of physics, computed by MuJoCo from the robot's full model."""

import mujoco
import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.robot.mjcf import load_spec


def centres_of_mass(made, x3):
    """Return the whole robot's centre of mass, (frames, 3)."""
    model = load_spec(x3).compile()
    data, frames, centres = mujoco.MjData(model), made.frames, []
    for pose in np.c_[
        frames.link_pos_w[:, x3.root], frames.link_quat_w[:, x3.root], frames.joint_pos
    ]:
        data.qpos = pose
        mujoco.mj_kinematics(model, data)
        centres.append(model.body_mass @ data.xipos / model.body_mass.sum())
    return np.array(centres)


def centres_of_pressure(made, x3):
    """From the wrench that inverse dynamics needs at the root: not the method under test."""
    model = load_spec(x3).compile()
    data, frames = mujoco.MjData(model), made.frames
    pos, quat = frames.link_pos_w[:, x3.root], frames.link_quat_w[:, x3.root]
    spin = rotation.unrotate(quat, frames.link_ang_vel_w[:, x3.root])
    velocity = np.c_[frames.link_lin_vel_w[:, x3.root], spin, frames.joint_vel]
    wrench = np.empty(model.nv)
    for i, acceleration in enumerate(np.gradient(velocity, 0.02, axis=0)):
        data.qpos, data.qvel = np.r_[pos[i], quat[i], frames.joint_pos[i]], velocity[i]
        mujoco.mj_forward(model, data)
        data.qacc = acceleration
        mujoco.mj_rne(model, data, 1, wrench)
        torque = rotation.rotate(quat[i], wrench[3:6]) + np.cross(pos[i], wrench[:3])
        yield np.array([-torque[1], torque[0]]) / wrench[2]
