"""The robot as twelve point masses, whose momentum is known before any joint angle is."""

import mujoco
import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.robot.geometry import joints_above
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc_training.motions.retarget.figure import Figure
from tendon_wbc_training.motions.retarget.ik import Targets


class PointMasses:
    """One mass for each of the eight limb segments, each foot, the pelvis and the chest."""

    def __init__(self, figure: Figure) -> None:
        self._figure = figure
        model, data = figure.model, mujoco.MjData(figure.model)
        data.qpos = figure.standing
        mujoco.mj_forward(model, data)
        # Each row is a subtree's mass and first moment, so that parts are differences of rows.
        subtrees = model.body_subtreemass[:, None] * np.c_[np.ones(model.nbody), data.subtree_com]
        upper, lower = subtrees[figure.limbs[:, 0]], subtrees[figure.limbs[:, 1]]
        feet = subtrees[figure.feet]
        ends = np.concatenate([feet, np.zeros_like(feet)])
        segments = np.stack([upper - lower, lower - ends], axis=1)
        root = model.body(figure.robot.description.root).id
        waist_joints = joints_above(model, figure.anchor)
        # Without a waist, pelvis and chest are one body, which may be divided anyhow.
        trunk = subtrees[root] - upper.sum(axis=0)
        chest = subtrees[figure.anchor] - upper[2:].sum(axis=0) if waist_joints else 0.5 * trunk
        pelvis = trunk - chest

        joints = data.xpos[figure.limbs]
        centres = segments[..., 1:] / segments[..., :1]
        self._along = ((centres - joints[:, :2]) * figure.directions).sum(axis=-1, keepdims=True)
        pivot = data.xpos[figure.anchor]
        self._waist, self._shoulders = pivot - figure.hips, joints[2:, 0] - pivot
        self._pelvis = pelvis[1:] / pelvis[0] - figure.hips
        self._feet = feet[:, 1:] / feet[:, :1] - figure.foot_pos
        masses = np.r_[segments[..., 0].ravel(), feet[:, 0], pelvis[0], chest[0]]
        self._shares = masses / masses.sum()

        # The chest takes up what the limbs' masses lie off their axes, so standing is exact.
        self._chest = np.zeros(3)
        standing = self.positions(Targets.standing(figure, 1))
        self._chest = (figure.com - self.centre(standing)[0]) / self._shares[-1]

    def positions(self, targets: Targets) -> Array:
        """Return where the masses are, (frames, 12, 3), if the robot meets its targets."""
        figure, hips, directions = self._figure, targets.hips, targets.directions
        pelvis_quat, chest_quat = targets.pelvis_quat, targets.chest_quat
        waist = rotation.rotate(pelvis_quat, self._waist)
        hip_joints = rotation.rotate(pelvis_quat[:, None], figure.hip_offsets)
        shoulders = waist[:, None] + rotation.rotate(chest_quat[:, None], self._shoulders)
        first = hips[:, None] + np.concatenate([hip_joints, shoulders], axis=1)
        second = first + figure.lengths[:, :1] * directions[:, :, 0]
        segments = np.stack([first, second], axis=2) + self._along * directions
        feet = targets.foot_pos + rotation.rotate(targets.foot_quat, self._feet)
        pelvis = hips + rotation.rotate(pelvis_quat, self._pelvis)
        chest = hips + waist + rotation.rotate(chest_quat, self._chest)
        trunk = np.stack([pelvis, chest], axis=1)
        return np.concatenate([segments.reshape(-1, 8, 3), feet, trunk], axis=1)

    def centre(self, positions: Array) -> Array:
        """Return the centre of mass, (frames, 3)."""
        return self._shares @ positions

    def angular_momentum(self, positions: Array) -> Array:
        """Return the angular momentum about the centre of mass, (frames, 3), in m²/s per kg."""
        arms = positions - self.centre(positions)[:, None]
        return self._shares @ np.cross(arms, np.gradient(arms, PERIOD_S, axis=0))
