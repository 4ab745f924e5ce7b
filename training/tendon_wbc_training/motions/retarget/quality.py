"""Measures, on the robot's model, how well a retargeted motion follows its source."""

from dataclasses import dataclass

import mujoco
import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.signals import RATE_HZ, Array
from tendon_wbc_training.motions.retarget.proportions import RobotProportions
from tendon_wbc_training.motions.retarget.smoothing import Mask
from tendon_wbc_training.motions.trajectory import RobotTrajectory, normalised

SEGMENT_NAMES = [
    f"{side} {segment}"
    for pair in (("thigh", "shank"), ("upper arm", "forearm"))
    for side in ("left", "right")
    for segment in pair
]


@dataclass(frozen=True)
class RetargetingQuality:
    """The errors of one retargeted motion."""

    limb_error_deg: Array
    """The angle between each of the robot's limb segments and the source's, (frames, 8)."""
    sole_penetration_m: float
    """The furthest that a sole goes below the floor."""
    self_penetration_m: Array
    """The deepest overlap of two parts of the robot, (frames,)."""
    slip_m_per_s: float
    """The mean speed of a planted foot's heel edge or toe edge, whichever is slower."""

    def summary(self) -> dict[str, float]:
        """Return the figures that a library's manifest keeps."""
        return {
            "limb_error_deg": round(float(self.limb_error_deg.mean()), 2),
            "sole_penetration_mm": round(1000.0 * self.sole_penetration_m, 2),
            "self_penetration_mm": round(1000.0 * float(self.self_penetration_m.max()), 2),
            "slip_cm_per_s": round(100.0 * self.slip_m_per_s, 2),
        }


def measure_quality(
    proportions: RobotProportions,
    trajectory: RobotTrajectory,
    source_directions: Array,
    in_contact: Mask,
) -> RetargetingQuality:
    """Compare a trajectory with the source's limb directions (frames, 4, 2, 3) and contacts."""
    model = proportions.model
    data = mujoco.MjData(model)
    frames = len(trajectory.joint_pos)
    limb_joints = np.empty((frames, 4, 3, 3))
    foot_pos = np.empty((frames, 2, 3))
    foot_link_quat = np.empty((frames, 2, 4))
    self_penetration = np.empty(frames)
    for frame, qpos in enumerate(proportions.qpos_of(trajectory)):
        data.qpos = qpos
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        is_self_contact = (model.geom_bodyid[data.contact.geom] != 0).all(axis=1)
        self_penetration[frame] = abs(data.contact.dist[is_self_contact].min(initial=0.0))
        limb_joints[frame] = data.xpos[proportions.limb_ids]
        foot_pos[frame] = data.xpos[proportions.foot_ids]
        foot_link_quat[frame] = data.xquat[proportions.foot_ids]

    cosine = (normalised(np.diff(limb_joints, axis=2)) * source_directions).sum(axis=-1)
    foot_quat = proportions.foot_quat_from_links(foot_link_quat)
    return RetargetingQuality(
        limb_error_deg=np.degrees(np.arccos(cosine.clip(-1.0, 1.0))).reshape(frames, -1),
        sole_penetration_m=max(0.0, -float(proportions.sole_height(foot_pos, foot_quat).min())),
        self_penetration_m=self_penetration,
        slip_m_per_s=_slip_speed(proportions, foot_pos, foot_quat, in_contact),
    )


def _slip_speed(
    proportions: RobotProportions, foot_pos: Array, foot_quat: Array, in_contact: Mask
) -> float:
    edges = np.stack([proportions.heel_offsets, proportions.toe_offsets], axis=1)
    heel_and_toe = foot_pos[:, :, None] + rotation.rotate(foot_quat[:, :, None], edges)
    travel = np.linalg.norm(np.diff(heel_and_toe, axis=0), axis=-1).min(axis=-1)
    speed = travel[in_contact[1:] & in_contact[:-1]] * RATE_HZ
    return float(speed.mean()) if len(speed) else 0.0
