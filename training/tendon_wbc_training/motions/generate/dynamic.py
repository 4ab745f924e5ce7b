"""Turns a rough plan of a fast motion into a feasible trajectory, with retargeting's methods."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.motion.tracks import ease
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.generate.common import offset_pose, orientations
from tendon_wbc_training.motions.retarget.feet import FootPlacement
from tendon_wbc_training.motions.retarget.flight import with_ballistic_flight
from tendon_wbc_training.motions.retarget.ik import IkSolver
from tendon_wbc_training.motions.retarget.ik_targets import IkTargets
from tendon_wbc_training.motions.retarget.proportions import RobotProportions
from tendon_wbc_training.motions.retarget.smoothing import Mask
from tendon_wbc_training.motions.retarget.targets import feasible_targets
from tendon_wbc_training.motions.trajectory import RobotTrajectory

HEEL_RISE_S = 0.14
"""How long before a foot lifts its heel begins to rise."""


@dataclass(frozen=True)
class FootContact:
    """One stance of one foot, and how the swing after it goes."""

    land_s: float
    lift_s: float
    toe_pose: Array
    """The ground pose of the middle of the sole's toe edge."""
    push_off_rad: float = 0.0
    """How far the foot pitches, heel up, as it leaves."""
    swing_height_m: float = 0.0


class FootPath(NamedTuple):
    """One foot over time: its toe edge (frames, 3), its heading and pitch, and when it is down."""

    toe: Array
    heading: Array
    pitch: Array
    in_contact: Mask


@dataclass(frozen=True)
class DynamicPlan:
    """A rough motion at 50 Hz. The feet are kept, and the hips are corrected to obey physics."""

    hips_pos: Array
    """The point midway between the hip joints, (frames, 3), in m."""
    heading: Array
    lean: Array
    """The trunk's pitch forwards, (frames,), in rad."""
    arm_swing: Array
    """How far each arm is swung forwards from the default pose, (frames, 2), in rad."""
    elbow_bend: Array
    """How much further the forearms are swung, (frames,), in rad."""
    feet: tuple[FootPath, FootPath]


def foot_path(contacts: list[FootContact], times: Array) -> FootPath:
    """Return the path through a foot's contacts. It leaves and lands with no speed."""
    pose = np.tile(contacts[0].toe_pose, (len(times), 1))
    height, pitch = np.zeros((2, len(times)))
    in_contact = np.ones(len(times), dtype=bool)
    for contact, following in pairwise(contacts):
        seconds = following.land_s - contact.lift_s
        phase = ((times - contact.lift_s) / seconds).clip(0.0, 1.0)
        pose += np.outer(ease(phase), following.toe_pose - contact.toe_pose)
        height += contact.swing_height_m * (4.0 * phase * (1.0 - phase)) ** 1.5
        rising = ease((times - contact.lift_s + HEEL_RISE_S) / (1.5 * HEEL_RISE_S))
        pitch += contact.push_off_rad * rising * ease(1.5 * (1.0 - phase))
        in_contact &= (phase == 0.0) | (phase == 1.0)
    return FootPath(np.c_[pose[:, :2], height], pose[:, 2], pitch, in_contact)


def toe_pose(proportions: RobotProportions, side: int, base_pose: Array) -> Array:
    """Return the ground pose of a foot's toe edge, if the robot is to stand at `base_pose`."""
    return offset_pose(base_pose, proportions.foot_pos[side] + proportions.toe_offsets[side])


def standing_toe_pos(proportions: RobotProportions, side: int) -> Array:
    """Return the position (3,) of a foot's toe edge while the robot stands at the origin."""
    return np.r_[toe_pose(proportions, side, np.zeros(3))[:2], 0.0]


def solve_dynamic(plan: DynamicPlan, solver: IkSolver) -> RobotTrajectory:
    """Return the robot's motion: ballistic in the air, and balanced over its feet on the floor."""
    proportions = solver.proportions
    standing = IkTargets.standing(proportions, len(plan.hips_pos))
    toe_pos, foot_heading, foot_pitch, in_contact = (
        np.stack(both_feet, axis=1) for both_feet in zip(*plan.feet, strict=True)
    )
    trunk_quat = orientations(plan.heading, plan.lean)
    heading_quat = rotation.about_z(plan.heading)

    directions = rotation.rotate(heading_quat[:, None, None], standing.limb_directions)
    swing = plan.arm_swing[..., None] + plan.elbow_bend[:, None, None] * [0.0, 1.0]
    arm_quat = orientations(plan.heading[:, None, None], -swing)
    directions[:, 2:] = rotation.rotate(arm_quat, standing.limb_directions[:, 2:])

    leg_directions = rotation.rotate(
        rotation.about_z(foot_heading)[:, :, None], standing.limb_directions[:, :2]
    )
    feet = FootPlacement(
        proportions, orientations(foot_heading, foot_pitch), leg_directions, in_contact
    )
    rough = replace(
        standing,
        hips_pos=plan.hips_pos,
        pelvis_quat=trunk_quat,
        chest_quat=trunk_quat,
        foot_pos=toe_pos - rotation.rotate(feet.quat, proportions.toe_offsets),
        foot_quat=feet.quat,
        contact_weight=feet.contact_weight(),
        limb_directions=directions,
    )
    trajectory = solver.solve_with_run_up(feasible_targets(rough, feet, proportions))
    return with_ballistic_flight(proportions, trajectory, in_contact)
