"""Reads the poses of SMPL, SMPL-H and SMPL-X, as AMASS, GVHMR and GMR name them.

The keys are AMASS's `poses`, GVHMR's `global_orient` and `body_pose`, or GMR's `root_orient` and
`pose_body`, with `trans` or `transl`.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.formats.robot_files import checked_array
from tendon_wbc_training.motions.skeleton import BonePoses, Skeleton, forward_kinematics

POSE_KEYS = (("poses",), ("global_orient", "body_pose"), ("root_orient", "pose_body"))
"""The arrays that hold the joints' rotation vectors: all of them, or the root's and the rest."""
TRANSLATION_KEYS = ("trans", "transl")
WORLD_PARAMETERS = "smpl_params_global"
"""The dictionary in which GVHMR keeps those arrays, beside one in the camera's frame."""
KEYS = {*(key for keys in POSE_KEYS for key in keys), *TRANSLATION_KEYS, WORLD_PARAMETERS}
BODY_JOINTS = 22
TO_SMPL_AXES = np.array([0.5, -0.5, -0.5, -0.5])
"""The quaternion that turns our forward, left and up axes into SMPL's z, x and y."""


class SmplParameters(NamedTuple):
    """The body's rotation vectors (frames, 22, 3), and its translation (frames, 3)."""

    rotation_vectors: Array
    translation: Array


def find_parameters(path: Path, arrays: Mapping[str, Any]) -> SmplParameters | None:
    """Return the SMPL parameters among a file's arrays, or None if it has no poses."""
    nested = np.ravel(arrays.get(WORLD_PARAMETERS, []))
    if len(nested) == 1 and isinstance(nested[0], dict):
        arrays = nested[0]
    pose_keys = next((keys for keys in POSE_KEYS if keys[-1] in arrays), None)
    if pose_keys is None:
        return None
    translation_key = next((key for key in TRANSLATION_KEYS if key in arrays), "trans")
    translation = checked_array(path, arrays, translation_key, None, 3)
    frames = len(translation)
    if frames < 2:
        raise InputError(f"{path}: has fewer than two frames")
    parts = []
    for key in pose_keys:
        shape = (None, 3) if getattr(arrays.get(key), "ndim", 2) >= 3 else (None,)
        parts.append(checked_array(path, arrays, key, frames, *shape).reshape(frames, -1))
    if len(parts) > 1 and parts[0].shape[1] != 3:
        raise InputError(f"{path}: {pose_keys[0]} must have one rotation vector for each frame")
    poses = np.hstack(parts)
    if poses.shape[1] < 3 * BODY_JOINTS:
        raise InputError(
            f"{path}: has {poses.shape[1]} values a frame in {' and '.join(pose_keys)}; "
            f"each frame needs at least {3 * BODY_JOINTS}"
        )
    return SmplParameters(poses[:, : 3 * BODY_JOINTS].reshape(frames, -1, 3), translation)


def bone_poses(parameters: SmplParameters, skeleton: Skeleton, fps: float) -> BonePoses:
    """Return the poses of the bones of `skeleton`, which stands in for SMPL's body model."""
    rotation_vectors, trans = parameters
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
    return forward_kinematics(
        fps, {name: bone.parent for name, bone in bones.items()}, offsets, local_quats
    )
