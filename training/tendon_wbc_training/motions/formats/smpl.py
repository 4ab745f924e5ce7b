"""Reads SMPL, SMPL-H and SMPL-X poses from an `.npz` in the layout of AMASS."""

from pathlib import Path

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.files import read_arrays
from tendon_wbc.math import rotation
from tendon_wbc_training.motions.formats.robot_files import checked_array, stated_rate
from tendon_wbc_training.motions.skeleton import BonePoses, Skeleton, forward_kinematics
from tendon_wbc_training.motions.trajectory import frame_rate

RATE_KEYS = ("mocap_framerate", "mocap_frame_rate", "fps")
BODY_JOINTS = 22
TO_SMPL_AXES = np.array([0.5, -0.5, -0.5, -0.5])
"""The quaternion that turns our forward, left and up axes into SMPL's z, x and y."""


def read_smpl(path: Path, skeleton: Skeleton, fps: float | None) -> BonePoses:
    """Return the poses of the bones of `skeleton`, which stands in for SMPL's body model."""
    arrays = read_arrays(path, "poses", "trans", optional=RATE_KEYS)
    shape = (None, None, 3) if arrays["poses"].ndim == 3 else (None, None)
    poses = checked_array(path, arrays, "poses", *shape)
    poses = poses.reshape(len(poses), -1)
    if poses.shape[1] < 3 * BODY_JOINTS:
        raise InputError(
            f"{path}: poses is {poses.shape}; each frame needs at least {3 * BODY_JOINTS} values"
        )
    if len(poses) < 2:
        raise InputError(f"{path}: has fewer than two frames")
    trans = checked_array(path, arrays, "trans", len(poses), 3)
    rotation_vectors = poses[:, : 3 * BODY_JOINTS].reshape(len(poses), -1, 3)

    bones = skeleton.expanded_bones()
    offsets = [np.array(bone.offset) for bone in bones.values()]
    joint_quats = rotation.from_vector(rotation.unrotate(TO_SMPL_AXES, rotation_vectors))
    local_quats = [
        joint_quats[:, bone.index[0]] if bone.index else rotation.IDENTITY
        for bone in bones.values()
    ]
    # SMPL rotates the body about its pelvis, which is at `trans` plus a constant offset.
    offsets[0] = trans + rotation.rotate(TO_SMPL_AXES, offsets[0])
    local_quats[0] = rotation.multiply(TO_SMPL_AXES, local_quats[0])
    rate = frame_rate(stated_rate(path, arrays, *RATE_KEYS), fps, path)
    return forward_kinematics(
        rate, {name: bone.parent for name, bone in bones.items()}, offsets, local_quats
    )
