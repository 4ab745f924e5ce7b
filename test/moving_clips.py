"""Short clips that start and end in mid-motion, for robots with the X3's joint names."""

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.motion import clip
from tendon_wbc.signals import PERIOD_S

TIME = np.arange(60) * PERIOD_S


def cut(source, start, stop):
    """Return some of a clip's frames, with the velocities that they have in it."""
    return clip.Clip(source.name, source[np.arange(start, stop)])


def walk(kinematics, speed, sideways=0.0, turn_rate=0.0):
    """Return a walk at speeds in m/s and rad/s, with the lower foot on the floor."""
    joint_pos = _strides(kinematics.robot, period=0.9, swing=0.22 * speed, knee=0.5)
    heights = [kinematics.resting_height(rotation.IDENTITY, pose) for pose in joint_pos]
    pos_w = np.column_stack([speed * TIME, sideways * TIME, heights])
    return clip.from_poses("walk", kinematics, pos_w, rotation.about_z(turn_rate * TIME), joint_pos)


def spin(kinematics):
    """Return steps on the spot that turn at 4 rad/s."""
    return walk(kinematics, 0.0, turn_rate=4.0)


def run(kinematics, speed=3.0):
    """Return a run at a speed in m/s, in which both feet are in the air between steps."""
    joint_pos = _strides(kinematics.robot, period=0.6, swing=0.5, knee=1.0)
    height = kinematics.resting_height(rotation.IDENTITY, kinematics.robot.default_pos)
    pos_w = np.column_stack([speed * TIME, 0.0 * TIME, np.full_like(TIME, height)])
    return clip.from_poses("run", kinematics, pos_w, rotation.about_z(0.0 * TIME), joint_pos)


def jump(kinematics):
    """Return the 0.68 s of a jump's flight, in the default pose."""
    time, pose = TIME[:35], kinematics.robot.default_pos
    height = kinematics.resting_height(rotation.IDENTITY, pose) + 4.905 * time * (time[-1] - time)
    pos_w = np.column_stack([0.3 * time, 0.0 * time, height])
    joint_pos = np.tile(pose, (len(time), 1))
    return clip.from_poses("jump", kinematics, pos_w, rotation.about_z(0.0 * time), joint_pos)


def toppling(kinematics, path):
    """Write a clip that leans forwards by 1 rad on its ankles, which no robot can follow."""
    robot, lean = kinematics.robot, np.minimum(np.arange(150) / 100, 1.0)
    height = kinematics.resting_height(rotation.IDENTITY, robot.default_pos)
    pos_w = height * np.column_stack([np.sin(lean), 0.0 * lean, np.cos(lean)])
    quat_w = rotation.from_vector(np.outer(lean, [0.0, 1.0, 0.0]))
    joint_pos = np.tile(robot.default_pos, (len(lean), 1))
    frames = clip.from_poses("", kinematics, pos_w, quat_w, joint_pos)[np.arange(len(lean))]
    clip.save(path, robot, frames, robot.links)
    return path


def _strides(robot, period, swing, knee):
    """Return joint angles (frames, joints): hips swing, and each knee bends on its way forward."""
    joint_pos = np.tile(robot.default_pos, (len(TIME), 1))
    for side, offset in ("left", 0.0), ("right", np.pi):
        phase = 2.0 * np.pi * TIME / period + offset
        hip, bend = swing * np.cos(phase), knee * np.maximum(np.sin(phase), 0.0) ** 2
        joint_pos[:, robot.joint_index(f"{side}_hip_pitch_joint")] += hip - 0.55 * bend
        joint_pos[:, robot.joint_index(f"{side}_knee_joint")] += bend
        joint_pos[:, robot.joint_index(f"{side}_ankle_pitch_joint")] -= 0.8 * hip + 0.3 * bend
        joint_pos[:, robot.joint_index(f"{side}_shoulder_pitch_joint")] -= hip
    return joint_pos
