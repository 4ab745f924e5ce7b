"""Independent ways to a link's pose: MuJoCo on the MJCF, a URDF reader, and a chain of TF."""

import mujoco
import numpy as np
from pytransform3d.transformations import transform_from_pq
from pytransform3d.urdf import UrdfTransformManager

from tendon_wbc.robot.mjcf import load_spec


def posed_by_mujoco(robot, root_pos_w, root_quat_w, joint_pos):
    """Return the robot's model, and its data in this pose."""
    model = load_spec(robot).compile()
    data = mujoco.MjData(model)
    root = model.jnt_qposadr[model.body(robot.description.root).jntadr[0]]
    data.qpos[root : root + 7] = [*root_pos_w, *root_quat_w]
    for name, position in zip(robot.joints, joint_pos, strict=True):
        data.joint(name).qpos = position
    mujoco.mj_kinematics(model, data)
    return model, data


def poses_by_mujoco(robot, root_pos_w, root_quat_w, joint_pos):
    """Return the pose (4, 4) in the world of each of the robot's named bodies."""
    model, data = posed_by_mujoco(robot, root_pos_w, root_quat_w, joint_pos)
    bodies = np.flatnonzero(model.body_rootid == model.body(robot.description.root).id)
    poses = {model.body(k).name: transform_from_pq([*data.xpos[k], *data.xquat[k]]) for k in bodies}
    return {name: pose for name, pose in poses.items() if name}


def read_urdf(text, joints, joint_pos, mesh_path=None):
    """Return pytransform3d's model of a URDF, with its joints at these positions."""
    reader = UrdfTransformManager()
    reader.load_urdf(text, mesh_path=mesh_path)
    for name, position in zip(joints, joint_pos, strict=True):
        reader.set_joint(name, position)
    return reader


def poses_by_tf(*messages):
    """Return the pose (4, 4) in "world" of each frame in these TFMessages."""
    parents = {}
    for stamped in (stamped for message in messages for stamped in message.transforms):
        assert stamped.child_frame_id not in parents
        p, q = stamped.transform.translation, stamped.transform.rotation
        assert abs(np.linalg.norm([q.w, q.x, q.y, q.z]) - 1) < 1e-6
        pose = transform_from_pq([p.x, p.y, p.z, q.w, q.x, q.y, q.z])
        parents[stamped.child_frame_id] = stamped.header.frame_id, pose

    def in_world(frame):
        if frame == "world":
            return np.eye(4)
        parent, pose = parents[frame]
        return in_world(parent) @ pose

    return {frame: in_world(frame) for frame in parents}
