"""Models the robot as twelve point masses, whose momentum is known before any joint angle is."""

import mujoco
import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.robot.geometry import joints_above
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.retarget.ik_targets import IkTargets
from tendon_wbc_training.motions.retarget.proportions import RobotProportions
from tendon_wbc_training.motions.retarget.smoothing import time_derivative


class PointMasses:
    """One mass for each of the eight limb segments, each foot, the pelvis and the chest."""

    def __init__(self, proportions: RobotProportions) -> None:
        self._proportions = proportions
        model = proportions.model
        data = mujoco.MjData(model)
        data.qpos = proportions.standing_qpos
        mujoco.mj_forward(model, data)
        # Each row is a subtree's mass and first moment, so that parts are differences of rows.
        subtrees = model.body_subtreemass[:, None] * np.c_[np.ones(model.nbody), data.subtree_com]
        limbs = subtrees[proportions.limb_ids[:, 0]]
        lower_limbs = subtrees[proportions.limb_ids[:, 1]]
        feet = subtrees[proportions.foot_ids]
        limb_ends = np.concatenate([feet, np.zeros_like(feet)])
        segments = np.stack([limbs - lower_limbs, lower_limbs - limb_ends], axis=1)
        root = model.body(proportions.robot.description.root).id
        trunk = subtrees[root] - limbs.sum(axis=0)
        if joints_above(model, proportions.anchor_id):
            chest = subtrees[proportions.anchor_id] - limbs[2:].sum(axis=0)
        else:  # Without a waist, pelvis and chest are one body, which may be divided anyhow.
            chest = 0.5 * trunk
        pelvis = trunk - chest

        limb_joints = data.xpos[proportions.limb_ids]
        com_offsets = segments[..., 1:] / segments[..., :1] - limb_joints[:, :2]
        along_segments = com_offsets * proportions.limb_directions
        self._segment_com_distances = along_segments.sum(axis=-1, keepdims=True)
        pivot = data.xpos[proportions.anchor_id]
        self._waist_offset = pivot - proportions.hips_pos
        self._shoulder_offsets = limb_joints[2:, 0] - pivot
        self._pelvis_com = pelvis[1:] / pelvis[0] - proportions.hips_pos
        self._foot_coms = feet[:, 1:] / feet[:, :1] - proportions.foot_pos
        masses = np.r_[segments[..., 0].ravel(), feet[:, 0], pelvis[0], chest[0]]
        self._mass_shares = masses / masses.sum()

        # The limbs' true masses lie off their axes. The chest's mass is placed to make up for
        # that, so the centre of mass is exact in standing.
        self._chest_com = np.zeros(3)
        standing = self.positions(IkTargets.standing(proportions, 1))
        self._chest_com = (proportions.com - self.com(standing)[0]) / self._mass_shares[-1]

    def positions(self, targets: IkTargets) -> Array:
        """Return where the masses are, (frames, 12, 3), if the robot meets its targets."""
        proportions = self._proportions
        hips = targets.hips_pos
        directions = targets.limb_directions
        pelvis_quat, chest_quat = targets.pelvis_quat, targets.chest_quat
        waist = rotation.rotate(pelvis_quat, self._waist_offset)
        hip_joints = rotation.rotate(pelvis_quat[:, None], proportions.hip_offsets)
        shoulders = waist[:, None] + rotation.rotate(chest_quat[:, None], self._shoulder_offsets)
        upper_joints = hips[:, None] + np.concatenate([hip_joints, shoulders], axis=1)
        middle_joints = upper_joints + proportions.segment_lengths[:, :1] * directions[:, :, 0]
        segment_starts = np.stack([upper_joints, middle_joints], axis=2)
        segments = segment_starts + self._segment_com_distances * directions
        feet = targets.foot_pos + rotation.rotate(targets.foot_quat, self._foot_coms)
        pelvis = hips + rotation.rotate(pelvis_quat, self._pelvis_com)
        chest = hips + waist + rotation.rotate(chest_quat, self._chest_com)
        trunk = np.stack([pelvis, chest], axis=1)
        return np.concatenate([segments.reshape(-1, 8, 3), feet, trunk], axis=1)

    def com(self, positions: Array) -> Array:
        """Return the centre of mass, (frames, 3)."""
        return self._mass_shares @ positions

    def angular_momentum(self, positions: Array) -> Array:
        """Return the angular momentum per kg about the centre of mass, (frames, 3), in m²/s."""
        from_com = positions - self.com(positions)[:, None]
        return self._mass_shares @ np.cross(from_com, time_derivative(from_com))
