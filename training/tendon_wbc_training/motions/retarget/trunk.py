"""Orientations of pelvis and chest that the robot's waist and hips can reach."""

from dataclasses import replace

import mujoco
import numpy as np
from scipy.ndimage import maximum_filter1d

from tendon_wbc.math import rotation
from tendon_wbc.robot.geometry import joints_above
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.retarget.body import smoothed
from tendon_wbc_training.motions.retarget.figure import Figure
from tendon_wbc_training.motions.retarget.ik import CHEST_COST, PELVIS_COST, Targets

STRAIGHTENING_FRAMES = 3
"""The smoothing of the angle by which the trunk straightens up."""


class Trunk:
    """What the waist cannot bend about, and how far the hips flex, measured on the model."""

    def __init__(self, figure: Figure) -> None:
        model, data = figure.model, mujoco.MjData(figure.model)
        data.qpos = figure.standing
        mujoco.mj_kinematics(model, data)
        waist_axes = data.xaxis[joints_above(model, figure.anchor)]
        self._locked = np.eye(3) - np.linalg.pinv(waist_axes) @ waist_axes

        hip_joints = joints_above(model, model.body_parentid[figure.limbs[0, 1]])
        pitch = max(hip_joints, key=lambda joint: abs(data.xaxis[joint, 1]))
        turns = (model.jnt_range[pitch] - data.qpos[model.jnt_qposadr[pitch]]) * data.xaxis[
            pitch, 1
        ]
        # A thigh that starts below the pitch axis is carried forwards too, and so flexes less.
        spared = (data.xanchor[pitch, 2] - figure.hips[2]) / figure.lengths[0, 0]
        self._most_flexion = _flexion(figure.directions[0, 0]) - turns.min() + spared

    def reachable(self, targets: Targets) -> Targets:
        """Return the targets with a pelvis and a chest that the robot can hold.

        A bend that the waist lacks is shared between the two, as their costs would share it. Where
        a hip would then flex too far, both straighten up. Otherwise the inverse kinematics would
        twist the thighs outwards to reach the lean.
        """
        pelvis, chest = targets.pelvis_quat, targets.chest_quat
        bend = rotation.unrotate(pelvis, rotation.between(pelvis, chest))
        locked = rotation.rotate(pelvis, bend @ self._locked)
        share = CHEST_COST**2 / (CHEST_COST**2 + PELVIS_COST**2)
        pelvis, chest = _turned(pelvis, share * locked), _turned(chest, (share - 1.0) * locked)

        thighs = rotation.unrotate(pelvis[:, None], targets.directions[:, :2, 0])
        # A thigh that points sideways has no flexion to speak of.
        in_plane = np.hypot(thighs[..., 0], thighs[..., 2])
        excess = (_flexion(thighs) - self._most_flexion) * (2.0 * in_plane - 0.5).clip(0.0, 1.0)
        excess = maximum_filter1d(excess.max(axis=1).clip(min=0.0), 2 * STRAIGHTENING_FRAMES + 1)
        back = -smoothed(excess, STRAIGHTENING_FRAMES)[:, None] * rotation.matrix(pelvis)[..., 1]
        return replace(targets, pelvis_quat=_turned(pelvis, back), chest_quat=_turned(chest, back))


def _flexion(thigh_b: Array) -> Array:
    """Return how far a thigh, given in the pelvis's frame, is raised forwards, in rad."""
    return np.arctan2(thigh_b[..., 0], -thigh_b[..., 2])


def _turned(quat: Array, turn_w: Array) -> Array:
    return rotation.multiply(rotation.from_vector(turn_w), quat)
