"""AMASS-layout `.npz`: SMPL, SMPL-H or SMPL-X poses, on a skeleton of mean proportions."""

from pathlib import Path

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.files import read_arrays
from tendon_wbc.math import rotation
from tendon_wbc_training.motions.formats.robot_files import numbers, stated_rate
from tendon_wbc_training.motions.skeleton import Posed, Skeleton, pose
from tendon_wbc_training.motions.trajectory import frame_rate

RATE_KEYS = ("mocap_framerate", "mocap_frame_rate", "fps")
BODY_JOINTS = 22
TO_SMPL_AXES = np.array([0.5, -0.5, -0.5, -0.5])
"""Takes our forward, left and up to SMPL's z, x and y."""


def read_smpl(path: Path, skeleton: Skeleton, fps: float | None) -> Posed:
    stored = read_arrays(path, "poses", "trans", optional=RATE_KEYS)
    per_joint = stored["poses"].ndim == 3
    poses = numbers(path, stored, "poses", None, None, *([3] if per_joint else []))
    poses = poses.reshape(len(poses), -1)
    if poses.shape[1] < 3 * BODY_JOINTS or len(poses) < 2:
        raise InputError(f"{path}: poses is {poses.shape}; expected frames of 72 or more values")
    trans = numbers(path, stored, "trans", len(poses), 3)
    vectors = poses[:, : 3 * BODY_JOINTS].reshape(len(poses), -1, 3)

    bones = skeleton.both_sides()
    offsets = [np.array(bone.offset) for bone in bones.values()]
    ours = rotation.from_vector(rotation.unrotate(TO_SMPL_AXES, vectors))
    turns = [ours[:, bone.index[0]] if bone.index else rotation.IDENTITY for bone in bones.values()]
    # SMPL turns the body about its pelvis, which lies off `trans` by a vector that does not turn.
    offsets[0] = trans + rotation.rotate(TO_SMPL_AXES, offsets[0])
    turns[0] = rotation.multiply(TO_SMPL_AXES, turns[0])
    rate = frame_rate(stated_rate(path, stored, *RATE_KEYS), fps, path)
    return pose(rate, {name: bone.parent for name, bone in bones.items()}, offsets, turns)
