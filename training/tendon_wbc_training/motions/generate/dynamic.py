"""From a plan of a fast motion to the robot's, by the same physics that retargeting obeys."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from tendon_wbc.math import rotation
from tendon_wbc.signals import PERIOD_S, Array, ticks
from tendon_wbc_training.motions.retarget.curves import Mask
from tendon_wbc_training.motions.retarget.feet import Feet
from tendon_wbc_training.motions.retarget.figure import Figure
from tendon_wbc_training.motions.retarget.flight import with_ballistic_flight
from tendon_wbc_training.motions.retarget.ik import Solver, Targets
from tendon_wbc_training.motions.retarget.targets import feasible
from tendon_wbc_training.motions.trajectory import Trajectory

HEEL_RISE_S = 0.14
"""How long before a foot lifts its heel begins to rise."""


@dataclass(frozen=True)
class Contact:
    """One stance of one foot, and how the swing after it goes."""

    land_s: float
    lift_s: float
    place: Array
    """The middle of the sole's toe edge, as x, y and heading."""
    push_off_rad: float = 0.0
    """How far the foot pitches, heel up, as it leaves."""
    swing_height_m: float = 0.0


class FootPath(NamedTuple):
    """One foot over time: its toe edge (frames, 3), its heading and pitch, and when it is down."""

    toe: Array
    heading: Array
    pitch: Array
    down: Mask


@dataclass(frozen=True)
class Plan:
    """A rough motion at 50 Hz. The feet are kept, and the hips are corrected to obey physics."""

    hips: Array
    """(frames, 3), in m."""
    heading: Array
    lean: Array
    """(frames,): the trunk's pitch forwards, in rad."""
    arm_swing: Array
    """(frames, 2): how far each arm is swung forwards from the default pose, in rad."""
    elbow_bend: Array
    """(frames,): how much further the forearms are."""
    feet: tuple[FootPath, FootPath]


def foot_path(contacts: list[Contact], times: Array) -> FootPath:
    """Return the path through a foot's contacts. It leaves and lands with no speed."""
    place = np.tile(contacts[0].place, (len(times), 1))
    height, pitch = np.zeros((2, len(times)))
    down = np.ones(len(times), dtype=bool)
    for contact, following in pairwise(contacts):
        seconds = following.land_s - contact.lift_s
        swung = ((times - contact.lift_s) / seconds).clip(0.0, 1.0)
        place += np.outer(smoothstep(swung), following.place - contact.place)
        height += contact.swing_height_m * (4.0 * swung * (1.0 - swung)) ** 1.5
        rising = smoothstep((times - contact.lift_s + HEEL_RISE_S) / (1.5 * HEEL_RISE_S))
        pitch += contact.push_off_rad * rising * smoothstep(1.5 * (1.0 - swung))
        down &= (swung == 0.0) | (swung == 1.0)
    return FootPath(np.c_[place[:, :2], height], place[:, 2], pitch, down)


def toe_place(figure: Figure, side: int, body: Array) -> Array:
    """Return a foot's place, as in `Contact`, if the robot is to stand at (x, y, heading)."""
    toe = figure.foot_pos[side] + figure.soles[side, 2:].mean(axis=0)
    return body + np.r_[rotation.rotate(rotation.about_z(body[2]), toe)[:2], 0.0]


def frame_times(seconds: float) -> Array:
    """Return the times of the frames of a clip that lasts this long."""
    return np.arange(ticks(seconds) + 1, dtype=np.float64) * PERIOD_S


def smoothstep(share: Array) -> Array:
    """Return a cubic that rises from 0 to 1 as `share` does, and is flat outside."""
    share = share.clip(0.0, 1.0)
    return share**2 * (3.0 - 2.0 * share)


def performed(plan: Plan, solver: Solver) -> Trajectory:
    """Return the robot's motion: ballistic in the air, and balanced over its feet on the floor."""
    figure = solver.figure
    standing = Targets.standing(figure, len(plan.hips))
    toes, heading, pitch, down = (np.stack(both, axis=1) for both in zip(*plan.feet, strict=True))
    trunk_quat, facing = _turned(plan.heading, plan.lean), rotation.about_z(plan.heading)

    directions = rotation.rotate(facing[:, None, None], standing.directions)
    swing = plan.arm_swing[..., None] + plan.elbow_bend[:, None, None] * [0.0, 1.0]
    arm_quat = _turned(np.broadcast_to(plan.heading[:, None, None], swing.shape), -swing)
    directions[:, 2:] = rotation.rotate(arm_quat, standing.directions[:, 2:])

    legs = rotation.rotate(rotation.about_z(heading)[:, :, None], standing.directions[:, :2])
    feet = Feet(figure, _turned(heading, pitch), legs, down)
    free = replace(
        standing,
        hips=plan.hips,
        pelvis_quat=trunk_quat,
        chest_quat=trunk_quat,
        foot_pos=toes - rotation.rotate(feet.quat, figure.soles[:, 2:].mean(axis=1)),
        foot_quat=feet.quat,
        grip=feet.grip(),
        directions=directions,
    )
    motion = solver.solve_in_motion(feasible(free, feet, figure))
    return with_ballistic_flight(figure, motion, down)


def _turned(heading: Array, pitch: Array) -> Array:
    """Return the orientations that have these headings and pitches."""
    angles = np.stack([heading, pitch], axis=-1).reshape(-1, 2)
    return Rotation.from_euler("ZY", angles).as_quat(scalar_first=True).reshape(*pitch.shape, 4)
