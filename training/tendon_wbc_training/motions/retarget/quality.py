"""How well a retargeted motion follows its source, measured on the robot's model."""

from dataclasses import dataclass

import mujoco
import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.signals import RATE_HZ, Array
from tendon_wbc_training.motions.retarget.curves import Mask
from tendon_wbc_training.motions.retarget.figure import Figure
from tendon_wbc_training.motions.trajectory import Trajectory, normalised

SEGMENTS = [
    f"{side} {segment}"
    for pair in (("thigh", "shank"), ("upper arm", "forearm"))
    for side in ("left", "right")
    for segment in pair
]


@dataclass(frozen=True)
class Quality:
    limb_error: Array
    """(frames, segments), in degrees."""
    sole_penetration_m: float
    self_penetration_m: Array
    """(frames,)"""
    slip_m_per_s: float
    """The mean speed of a planted foot's heel edge or toe edge, whichever is slower."""

    def summary(self) -> dict[str, float]:
        return {
            "limb_error_deg": round(float(self.limb_error.mean()), 2),
            "sole_penetration_mm": round(1000.0 * self.sole_penetration_m, 2),
            "self_penetration_mm": round(1000.0 * float(self.self_penetration_m.max()), 2),
            "slip_cm_per_s": round(100.0 * self.slip_m_per_s, 2),
        }


def measure(figure: Figure, motion: Trajectory, directions: Array, down: Mask) -> Quality:
    model, data = figure.model, mujoco.MjData(figure.model)
    limbs, feet, foot_quat, overlap = [], [], [], []
    for root_pos, root_quat, joint_pos in zip(
        motion.root_pos_w, motion.root_quat_w, motion.joint_pos, strict=True
    ):
        data.qpos[:3], data.qpos[3:7], data.qpos[figure.joints] = root_pos, root_quat, joint_pos
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        own = model.geom_bodyid[data.contact.geom].all(axis=1)
        overlap.append(abs(data.contact.dist[own].min(initial=0.0)))
        limbs.append(data.xpos[figure.limbs])
        feet.append(data.xpos[figure.feet])
        foot_quat.append(data.xquat[figure.feet])

    cosine = (normalised(np.diff(limbs, axis=2)) * directions).sum(axis=-1)
    turned = figure.from_rest(np.array(foot_quat))
    edges = figure.soles.reshape(2, 2, 2, 3).mean(axis=2)
    heel_and_toe = np.array(feet)[:, :, None] + rotation.rotate(turned[:, :, None], edges)
    travel = np.linalg.norm(np.diff(heel_and_toe, axis=0), axis=-1).min(axis=-1)
    speed = travel[down[1:] & down[:-1]] * RATE_HZ
    return Quality(
        limb_error=np.degrees(np.arccos(cosine.clip(-1.0, 1.0))).reshape(len(cosine), -1),
        sole_penetration_m=max(0.0, -float(figure.sole_height(np.array(feet), turned).min())),
        self_penetration_m=np.array(overlap),
        slip_m_per_s=float(speed.mean()) if len(speed) else 0.0,
    )
