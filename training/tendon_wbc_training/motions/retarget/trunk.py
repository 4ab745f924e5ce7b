"""Limits the orientations of pelvis and chest to what the robot's waist and hips can reach."""

from dataclasses import replace

import mujoco
import numpy as np
from scipy.ndimage import maximum_filter1d

from tendon_wbc.math import rotation
from tendon_wbc.robot.geometry import joints_above
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.retarget.ik_targets import IkTargets
from tendon_wbc_training.motions.retarget.ik_tasks import CHEST_COST, PELVIS_COST
from tendon_wbc_training.motions.retarget.proportions import RobotProportions
from tendon_wbc_training.motions.retarget.smoothing import smoothed

STRAIGHTENING_FRAMES = 3
"""The width, in frames, of the filter that smooths how far the trunk is straightened up."""


class TrunkLimits:
    """The axes about which the waist cannot bend, and how far the hips flex, from the model."""

    def __init__(self, proportions: RobotProportions) -> None:
        model = proportions.model
        data = mujoco.MjData(model)
        data.qpos = proportions.standing_qpos
        mujoco.mj_kinematics(model, data)
        waist_axes = data.xaxis[joints_above(model, proportions.anchor_id)]
        self._onto_locked_axes = np.eye(3) - np.linalg.pinv(waist_axes) @ waist_axes

        hip_joints = joints_above(model, model.body_parentid[proportions.limb_ids[0, 1]])
        pitch_joint = max(hip_joints, key=lambda joint: abs(data.xaxis[joint, 1]))
        standing_angle = data.qpos[model.jnt_qposadr[pitch_joint]]
        pitch_range = (model.jnt_range[pitch_joint] - standing_angle) * data.xaxis[pitch_joint, 1]
        # A thigh that starts below the pitch axis is carried forwards too, and so flexes less.
        below_axis = data.xanchor[pitch_joint, 2] - proportions.hips_pos[2]
        allowance = below_axis / proportions.segment_lengths[0, 0]
        standing_flexion = _flexion(proportions.limb_directions[0, 0])
        self._max_flexion = standing_flexion - pitch_range.min() + allowance

    def reachable(self, targets: IkTargets) -> IkTargets:
        """Return the targets with a pelvis and a chest that the robot can hold.

        A bend about an axis that the waist lacks is removed by turning both, in the proportion that
        their IK costs give. Where a hip would then flex too far, both are straightened up, since
        the inverse kinematics would otherwise twist the thighs outwards to reach the lean.
        """
        pelvis, chest = targets.pelvis_quat, targets.chest_quat
        bend = rotation.unrotate(pelvis, rotation.between(pelvis, chest))
        locked_bend = rotation.rotate(pelvis, bend @ self._onto_locked_axes)
        share = CHEST_COST**2 / (CHEST_COST**2 + PELVIS_COST**2)
        pelvis = _rotated_by(pelvis, share * locked_bend)
        chest = _rotated_by(chest, (share - 1.0) * locked_bend)

        thighs = rotation.unrotate(pelvis[:, None], targets.limb_directions[:, :2, 0])
        # A thigh that points sideways has no flexion to speak of.
        in_plane = np.hypot(thighs[..., 0], thighs[..., 2])
        excess = (_flexion(thighs) - self._max_flexion) * (2.0 * in_plane - 0.5).clip(0.0, 1.0)
        excess = maximum_filter1d(excess.max(axis=1).clip(min=0.0), 2 * STRAIGHTENING_FRAMES + 1)
        straightening = (
            -smoothed(excess, STRAIGHTENING_FRAMES)[:, None] * rotation.matrix(pelvis)[..., 1]
        )
        return replace(
            targets,
            pelvis_quat=_rotated_by(pelvis, straightening),
            chest_quat=_rotated_by(chest, straightening),
        )


def _flexion(thigh_b: Array) -> Array:
    """Return how far a thigh, given in the pelvis's frame, is raised forwards, in rad."""
    return np.arctan2(thigh_b[..., 0], -thigh_b[..., 2])


def _rotated_by(quat: Array, turn_w: Array) -> Array:
    """Return the orientations after a further rotation vector in the world."""
    return rotation.multiply(rotation.from_vector(turn_w), quat)
