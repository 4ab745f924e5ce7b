"""Builds the targets of the inverse kinematics: the source's limb directions, as physics allows."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from tendon_wbc.math import rotation
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.retarget import centroidal, flight, stance
from tendon_wbc_training.motions.retarget.body import HIP, SourceBody
from tendon_wbc_training.motions.retarget.feet import FootPlacement, on_tiptoe
from tendon_wbc_training.motions.retarget.ik_targets import IkTargets
from tendon_wbc_training.motions.retarget.masses import PointMasses
from tendon_wbc_training.motions.retarget.proportions import MAX_LEG_EXTENSION, RobotProportions
from tendon_wbc_training.motions.retarget.smoothing import Mask, smoothed, time_derivative
from tendon_wbc_training.motions.retarget.trunk import TrunkLimits
from tendon_wbc_training.motions.trajectory import normalised, without_sign_flips

MIN_SWING_FRAMES = 5
"""A foot that would be up for fewer frames than this stays down."""
SHIFT_FRAMES = 5
"""The smoothing, in frames, of the shift that corrects a source's sliding feet and uneven floor."""
COM_FITS = 2
"""How many times the centre of mass is fitted."""
PLACING_STEPS = 3
"""The iterations after each fit that move the hips to put the centre of mass on its path."""
MAX_COM_SHIFT_M = 0.15
"""The furthest that balance moves the centre of mass sideways or forwards."""
COM_RISE_SHARE = 0.85
"""About how far the centre of mass rises for each metre that the hips do, over planted feet."""
FAST_M_PER_S = (0.8, 2.0)
"""The range of the hips' speed over which a leg's reach falls to `FAST_EXTENSION`."""
SPEED_SMOOTHING_FRAMES = 5.0
FAST_EXTENSION = 0.975
"""A leg's reach in fast motion, as a share of its length.

A knee that is nearly straight would have to snap at every landing and take-off.
"""
LEAP_M_PER_S = (0.3, 1.3)
"""The range of the hips' vertical speed over which reach falls to `LEAP_EXTENSION`."""
LEAP_EXTENSION = 0.95
"""A planted leg's reach in a jump, as a share of its length.

It leaves the knee room to slow down before it is straight.
"""
SOFT_REACH_M = 0.005
"""The distance over which a swinging foot is eased into the leg's reach."""
KNEE_FORWARD_RAD = 0.15
"""Where a source's leg is bent by less than about this, in rad, the knee bends over the foot."""


def targets_for(
    body: SourceBody, proportions: RobotProportions, posture: Array
) -> tuple[IkTargets, Mask]:
    """Return the targets for the inverse kinematics, and when each foot is down, (frames, 2)."""
    leg_directions = body.limb_directions()[:, :2]
    detected = stance.detect_contacts(body)
    source_quat = without_sign_flips(stance.sole_orientations(body, detected))
    feet = FootPlacement(proportions, source_quat, leg_directions, detected)
    scaled = _scaled_targets(body, proportions, feet, posture)

    # The scaled motion shows which contacts were missed. Then it is scaled again, with them.
    masses = PointMasses(proportions)
    com_height = masses.com(masses.positions(scaled))[:, 2]
    sole_height = proportions.sole_height(scaled.foot_pos, scaled.foot_quat)
    in_contact = flight.with_missed_contacts(detected, com_height, sole_height, scaled.foot_pos)
    in_contact |= ndimage.grey_closing(in_contact, (MIN_SWING_FRAMES, 1), mode="nearest")
    gap_to_floor = np.where(in_contact & ~detected, sole_height, 0.0)
    feet = FootPlacement(
        proportions, on_tiptoe(source_quat, gap_to_floor), leg_directions, in_contact
    )
    scaled = _scaled_targets(body, proportions, feet, posture)
    return feasible_targets(scaled, feet, proportions), in_contact


def feasible_targets(
    rough: IkTargets, feet: FootPlacement, proportions: RobotProportions
) -> IkTargets:
    """Return `rough` with its feet planted, and its hips moved to where the feet can carry them."""
    masses = PointMasses(proportions)
    trunk = TrunkLimits(proportions)
    footprints = feet.planted_footprints(rough.foot_pos)
    velocity = time_derivative(rough.hips_pos)
    speed = smoothed(np.linalg.norm(velocity, axis=1), SPEED_SMOOTHING_FRAMES)
    stance_reach = proportions.leg_length * np.interp(
        np.abs(velocity[:, 2]), LEAP_M_PER_S, (MAX_LEG_EXTENSION, LEAP_EXTENSION)
    )
    reach = proportions.leg_length * np.interp(
        speed, FAST_M_PER_S, (MAX_LEG_EXTENSION, FAST_EXTENSION)
    )

    def moved_to(hips: Array) -> IkTargets:
        foot_pos = feet.positions_in(footprints, rough.foot_pos + (hips - rough.hips_pos)[:, None])
        moved = replace(rough, hips_pos=hips, foot_pos=foot_pos)
        return trunk.reachable(_with_legs_fitted(moved, reach, proportions))

    targets = moved_to(rough.hips_pos)
    if len(rough.hips_pos) < 4:  # The fits need a third derivative.
        return targets
    rough_com = masses.com(masses.positions(targets))
    support = feet.support_points(footprints)
    airborne = flight.in_the_air(feet.in_contact)
    for _ in range(COM_FITS):
        positions = masses.positions(targets)
        room = _room_to_rise(
            targets, feet.in_contact, np.minimum(reach, stance_reach)[:, None], proportions
        )
        bounds = masses.com(positions)[:, 2] + COM_RISE_SHARE * room
        height = centroidal.feasible_height(rough_com[:, 2], bounds, airborne)
        momentum = masses.angular_momentum(positions)
        path = centroidal.balanced_path(rough_com[:, :2], height, momentum, support)
        com = np.c_[rough_com[:, :2] + _softly_limited(path - rough_com[:, :2]), height]
        for _ in range(PLACING_STEPS):
            targets = moved_to(targets.hips_pos + com - masses.com(masses.positions(targets)))
    return targets


def _softly_limited(shift: Array) -> Array:
    """Return horizontal shifts (frames, 2), shortened smoothly to less than `MAX_COM_SHIFT_M`."""
    size = np.linalg.norm(shift, axis=1, keepdims=True) / MAX_COM_SHIFT_M
    return shift / (1.0 + size**4) ** 0.25


def _with_legs_fitted(targets: IkTargets, reach: Array, proportions: RobotProportions) -> IkTargets:
    """Return the targets with thighs and shanks that join the hips to the feet.

    Each knee keeps its direction. A foot in the air is kept within `reach`, (frames,), in m.
    """
    legs = _hips_to_ankles(targets, proportions)
    length = np.linalg.norm(legs, axis=-1, keepdims=True)
    axis = normalised(legs)
    too_long = SOFT_REACH_M * np.logaddexp(0.0, (length - reach[:, None, None]) / SOFT_REACH_M)
    too_short = np.maximum(proportions.folded_length - length, 0.0)
    drawn_in = (1.0 - targets.contact_weight[..., None]) * (too_long - too_short)
    foot_pos = targets.foot_pos - drawn_in * axis
    leg_span = (length - drawn_in).clip(
        proportions.folded_length, MAX_LEG_EXTENSION * proportions.leg_length
    )

    thigh = proportions.segment_lengths[:2, :1]
    shank = proportions.segment_lengths[:2, 1:]
    along = (leg_span**2 + thigh**2 - shank**2) / (2.0 * leg_span)  # The law of cosines.
    across = np.sqrt(np.maximum(thigh**2 - along**2, 0.0))
    knee = along * axis + across * _knee_directions(targets, axis)
    directions = targets.limb_directions.copy()
    directions[:, :2] = normalised(np.stack([knee, leg_span * axis - knee], axis=2))
    return replace(targets, foot_pos=foot_pos, limb_directions=directions)


def _knee_directions(targets: IkTargets, axis: Array) -> Array:
    """Return the way that each knee points, (frames, 2, 3), square to the hip-to-ankle `axis`."""
    bend = targets.limb_directions[:, :2, 0] - targets.limb_directions[:, :2, 1]
    foot_axes = rotation.matrix(targets.foot_quat)
    pelvis_axes = rotation.matrix(targets.pelvis_quat)[:, None]
    left = 0.5 * (foot_axes[..., 1] + pelvis_axes[..., 1])
    forward = np.cross(axis, left)
    backwards = -(bend * forward).sum(axis=-1, keepdims=True)
    bend += forward * (KNEE_FORWARD_RAD + backwards.clip(0.0, 2.0 * KNEE_FORWARD_RAD))
    bend = normalised(bend)
    # A planted foot leaves no choice: the knee's axis is square to the foot's length.
    knee_axis = np.cross(foot_axes[..., 0], axis)
    bend += targets.contact_weight[..., None] * (normalised(np.cross(axis, knee_axis)) - bend)
    return normalised(bend - axis * (bend * axis).sum(axis=-1, keepdims=True))


def _scaled_targets(
    body: SourceBody, proportions: RobotProportions, feet: FootPlacement, posture: Array
) -> IkTargets:
    """Return the robot's own segments laid along the body's, standing on the floor on average."""
    directions = body.limb_directions()
    hips = proportions.leg_length * body.legs[:, :, HIP].mean(axis=1)
    hips[:, :2] -= hips[0, :2]
    legs = (proportions.segment_lengths[:2, :, None] * directions[:, :2]).sum(axis=2)
    ankles = (
        hips[:, None] + rotation.rotate(body.pelvis_quat[:, None], proportions.hip_offsets) + legs
    )
    foot_pos = ankles - rotation.rotate(feet.quat, proportions.ankle_offsets)
    sole_height = proportions.sole_height(foot_pos, feet.quat)
    shift = _body_shift(feet.footprints(foot_pos), sole_height, feet.in_contact)
    return IkTargets(
        hips_pos=hips + shift,
        pelvis_quat=body.pelvis_quat,
        chest_quat=body.chest_quat,
        foot_pos=foot_pos + shift[:, None],
        foot_quat=feet.quat,
        contact_weight=feet.contact_weight(),
        limb_directions=directions,
        posture=posture,
    )


def _body_shift(footprints: Array, sole_height: Array, in_contact: Mask) -> Array:
    """Return a shift (frames, 3) of the body after which planted feet neither slide nor float."""
    stays_planted = in_contact[1:] & in_contact[:-1]
    slide = np.where(stays_planted[..., None], np.diff(footprints, axis=0), 0.0).sum(axis=1)
    shift = np.zeros((len(in_contact), 3))
    shift[1:] = -np.cumsum(slide / np.maximum(stays_planted.sum(axis=1), 1)[:, None], axis=0)
    standing = np.flatnonzero(in_contact.any(axis=1))
    shift[:, 2] = -sole_height.min()
    if len(standing):
        floor = np.where(in_contact, sole_height, np.inf).min(axis=1)[standing]
        shift[:, 2] = -np.interp(np.arange(len(in_contact)), standing, floor)
    return smoothed(shift, SHIFT_FRAMES)


def _hips_to_ankles(targets: IkTargets, proportions: RobotProportions) -> Array:
    """Return the vector from each hip joint to its ankle, (frames, 2, 3), in m."""
    ankles = targets.foot_pos + rotation.rotate(targets.foot_quat, proportions.ankle_offsets)
    hip_joints = rotation.rotate(targets.pelvis_quat[:, None], proportions.hip_offsets)
    return ankles - targets.hips_pos[:, None] - hip_joints


def _room_to_rise(
    targets: IkTargets, in_contact: Mask, reach: Array, proportions: RobotProportions
) -> Array:
    """Return the least and the most that the hips may rise, (2, frames), in m.

    At the least a planted leg is fully folded, and at the most it is as long as `reach`.
    """
    legs = _hips_to_ankles(targets, proportions)
    horizontal_squared = (legs[..., :2] ** 2).sum(axis=-1)
    lowest = (
        np.sqrt(np.maximum(proportions.folded_length**2 - horizontal_squared, 0.0)) + legs[..., 2]
    )
    highest = np.sqrt(np.maximum(reach**2 - horizontal_squared, 0.25 * reach**2)) + legs[..., 2]
    max_rise = highest.min(axis=1, where=in_contact, initial=np.inf)
    min_rise = lowest.max(axis=1, where=in_contact, initial=-np.inf)
    return np.array([np.minimum(min_rise, max_rise), max_rise])
