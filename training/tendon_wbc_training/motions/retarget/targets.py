"""Targets that follow a body: the robot's limbs in its directions, moved as physics allows."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from tendon_wbc.math import rotation
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc_training.motions.retarget import centroidal, flight, stance
from tendon_wbc_training.motions.retarget.body import Body, smoothed
from tendon_wbc_training.motions.retarget.curves import Mask
from tendon_wbc_training.motions.retarget.feet import Feet, on_tiptoe
from tendon_wbc_training.motions.retarget.figure import REACH, Figure
from tendon_wbc_training.motions.retarget.ik import Targets
from tendon_wbc_training.motions.retarget.masses import PointMasses
from tendon_wbc_training.motions.retarget.trunk import Trunk
from tendon_wbc_training.motions.trajectory import continuous, normalised

SHORTEST_SWING = 5
"""A foot that would be up for fewer frames than this stays down."""
SHIFT_FRAMES = 5
"""The smoothing of the correction for a source's sliding feet and uneven floor."""
ROUNDS, PLACING_PASSES = 2, 3
"""How often the centre of mass is fitted, and the steps that then bring the hips under it."""
MOST_OFFSET_M = 0.15
"""The furthest that balance moves the centre of mass sideways or forwards."""
LEG_SHARE = 0.85
"""About how far the centre of mass rises for each metre that the hips do, over planted feet."""
BRISK_M_PER_S, BRISK_REACH = (0.8, 2.0), 0.975
"""Over this range of the hips' speed, a leg's reach falls to this share of its length. A knee that
is nearly straight would have to snap at every landing and take-off."""
LEAP_M_PER_S, LEAP_REACH = (0.3, 1.3), 0.95
"""The same for a planted leg and the vertical speed, which leaves a jumper's knee room to stop."""
SOFT_REACH_M = 0.005
"""The distance over which a swinging foot is eased into the leg's reach."""
KNEE_FORWARD = 0.15
"""Where a source's leg is bent by less than about this, in rad, the knee bends over the foot."""


def targets_for(body: Body, figure: Figure, posture: Array) -> tuple[Targets, Mask]:
    """Return the targets for the inverse kinematics, and when each foot is down, (frames, 2)."""
    still, legs = stance.planted(body), body.directions()[:, :2]
    source_quat = continuous(stance.sole_orientations(body, still))
    scaled = _scaled(body, figure, Feet(figure, source_quat, legs, still), posture)

    masses, sole_height = PointMasses(figure), figure.sole_height(scaled.foot_pos, scaled.foot_quat)
    com_height = masses.centre(masses.positions(scaled))[:, 2]
    down = flight.with_missed_contacts(still, com_height, sole_height, scaled.foot_pos)
    down |= ndimage.grey_closing(down, (SHORTEST_SWING, 1), mode="nearest")
    feet = Feet(figure, on_tiptoe(source_quat, sole_height * (down & ~still)), legs, down)
    return feasible(_scaled(body, figure, feet, posture), feet, figure), down


def feasible(free: Targets, feet: Feet, figure: Figure) -> Targets:
    """Return `free` with its feet planted, and its hips moved to where the feet can carry them."""
    masses, trunk, footprints = PointMasses(figure), Trunk(figure), feet.planted(free.foot_pos)
    velocity = np.gradient(free.hips, PERIOD_S, axis=0)
    speed = np.linalg.norm(velocity, axis=1)
    stance_reach = figure.leg_length * np.interp(
        np.abs(velocity[:, 2]), LEAP_M_PER_S, (REACH, LEAP_REACH)
    )
    reach = figure.leg_length * np.interp(smoothed(speed, 5.0), BRISK_M_PER_S, (REACH, BRISK_REACH))

    def moved_to(hips: Array) -> Targets:
        foot_pos = feet.through(footprints, free.foot_pos + (hips - free.hips)[:, None])
        moved = replace(free, hips=hips, foot_pos=foot_pos)
        return trunk.reachable(with_legs_fitted(moved, reach, figure))

    targets = moved_to(free.hips)
    if len(free.hips) < 4:  # The fits need a third derivative.
        return targets
    wanted = masses.centre(masses.positions(targets))
    support, airborne = feet.support(footprints), flight.in_the_air(feet.down)
    for _ in range(ROUNDS):
        positions = masses.positions(targets)
        room = _room_to_rise(targets, feet.down, np.minimum(reach, stance_reach)[:, None], figure)
        bounds = masses.centre(positions)[:, 2] + LEG_SHARE * room
        height = centroidal.feasible_height(wanted[:, 2], bounds, airborne)
        momentum = masses.angular_momentum(positions)
        offset = centroidal.balanced_path(wanted[:, :2], height, momentum, support) - wanted[:, :2]
        size = np.linalg.norm(offset, axis=1, keepdims=True) / MOST_OFFSET_M
        com = np.c_[wanted[:, :2] + offset / (1.0 + size**4) ** 0.25, height]
        for _ in range(PLACING_PASSES):
            targets = moved_to(targets.hips + com - masses.centre(masses.positions(targets)))
    return targets


def with_legs_fitted(targets: Targets, reach: Array, figure: Figure) -> Targets:
    """Return the targets with thighs and shanks that join the hips to the feet.

    Each knee bends the way it did. A foot in the air is kept within `reach`, (frames,), in m.
    """
    legs = _hips_to_ankles(targets, figure)
    length, axis = np.linalg.norm(legs, axis=-1, keepdims=True), normalised(legs)
    thigh, shank = figure.lengths[:2, :1], figure.lengths[:2, 1:]
    beyond = SOFT_REACH_M * np.logaddexp(0.0, (length - reach[:, None, None]) / SOFT_REACH_M)
    cramped = np.maximum(figure.folded_length - length, 0.0)
    drawn_in = (1.0 - targets.grip[..., None]) * (beyond - cramped)
    foot_pos = targets.foot_pos - drawn_in * axis
    reached = (length - drawn_in).clip(figure.folded_length, REACH * figure.leg_length)

    bend = targets.directions[:, :2, 0] - targets.directions[:, :2, 1]
    left = rotation.matrix(targets.foot_quat) + rotation.matrix(targets.pelvis_quat)[:, None]
    forward = np.cross(axis, 0.5 * left[..., 1])
    backwards = -(bend * forward).sum(axis=-1, keepdims=True)
    bend += forward * (KNEE_FORWARD + backwards.clip(0.0, 2.0 * KNEE_FORWARD))
    # A planted foot leaves no choice: the knee's axis is square to the foot's length.
    over_foot = np.cross(rotation.matrix(targets.foot_quat)[..., 0], axis)
    bend = normalised(bend)
    bend += targets.grip[..., None] * (normalised(np.cross(axis, over_foot)) - bend)
    bend = normalised(bend - axis * (bend * axis).sum(axis=-1, keepdims=True))
    along = (reached**2 + thigh**2 - shank**2) / (2.0 * reached)
    knee = along * axis + np.sqrt(np.maximum(thigh**2 - along**2, 0.0)) * bend
    directions = targets.directions.copy()
    directions[:, :2] = normalised(np.stack([knee, reached * axis - knee], axis=2))
    return replace(targets, foot_pos=foot_pos, directions=directions)


def _scaled(body: Body, figure: Figure, feet: Feet, posture: Array) -> Targets:
    """Return the robot's own segments laid along the body's, standing on the floor on average."""
    directions = body.directions()
    hips = figure.leg_length * body.legs[:, :, 0].mean(axis=1)
    hips[:, :2] -= hips[0, :2]
    legs = (figure.lengths[:2, :, None] * directions[:, :2]).sum(axis=2)
    ankles = hips[:, None] + rotation.rotate(body.pelvis_quat[:, None], figure.hip_offsets) + legs
    foot_pos = ankles - rotation.rotate(feet.quat, figure.ankle_offsets)
    sole_height = figure.sole_height(foot_pos, feet.quat)
    shift = _body_shift(feet.footprints(foot_pos), sole_height, feet.down)
    return Targets(
        hips=hips + shift,
        pelvis_quat=body.pelvis_quat,
        chest_quat=body.chest_quat,
        foot_pos=foot_pos + shift[:, None],
        foot_quat=feet.quat,
        grip=feet.grip(),
        directions=directions,
        posture=posture,
    )


def _body_shift(footprints: Array, sole_height: Array, down: Mask) -> Array:
    """Return a shift (frames, 3) of the body after which planted feet neither slide nor float."""
    held = down[1:] & down[:-1]
    slide = (np.diff(footprints, axis=0) * held[..., None]).sum(axis=1)
    shift = np.zeros((len(down), 3))
    shift[1:] = -np.cumsum(slide / np.maximum(held.sum(axis=1), 1)[:, None], axis=0)
    standing = np.flatnonzero(down.any(axis=1))
    shift[:, 2] = -sole_height.min()
    if len(standing):
        floor = np.where(down, sole_height, np.inf).min(axis=1)[standing]
        shift[:, 2] = -np.interp(np.arange(len(down)), standing, floor)
    return smoothed(shift, SHIFT_FRAMES)


def _hips_to_ankles(targets: Targets, figure: Figure) -> Array:
    """Return the vector from each hip joint to its ankle, (frames, 2, 3), in m."""
    ankles = targets.foot_pos + rotation.rotate(targets.foot_quat, figure.ankle_offsets)
    hip_joints = rotation.rotate(targets.pelvis_quat[:, None], figure.hip_offsets)
    return ankles - targets.hips[:, None] - hip_joints


def _room_to_rise(targets: Targets, down: Mask, reach: Array, figure: Figure) -> Array:
    """Return the least and the most that the hips may rise, (2, frames), in m.

    At the one a planted leg is fully folded, and at the other it is as long as `reach`.
    """
    legs = _hips_to_ankles(targets, figure)
    aside = (legs[..., :2] ** 2).sum(axis=-1)
    lowest = np.sqrt(np.maximum(figure.folded_length**2 - aside, 0.0)) + legs[..., 2]
    highest = np.sqrt(np.maximum(reach**2 - aside, 0.25 * reach**2)) + legs[..., 2]
    most = highest.min(axis=1, where=down, initial=np.inf)
    return np.array([np.minimum(lowest.max(axis=1, where=down, initial=-np.inf), most), most])
