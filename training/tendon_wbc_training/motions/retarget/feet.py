"""Places the robot's feet: still in stance, rolling over heel and toe, and clear in swing."""

import numpy as np
from scipy import ndimage

from tendon_wbc.math import rotation
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.retarget.proportions import RobotProportions
from tendon_wbc_training.motions.retarget.smoothing import (
    FadeToZero,
    Mask,
    smoothed,
    time_derivative,
    true_spans,
    with_backlash,
)

FLAT_RAD = 0.15
"""A source's planted foot that pitches by less than this is flat."""
PITCH_GAIN = 0.8
"""The share of a planted foot's pitch beyond `FLAT_RAD` that is kept. A rigid foot rolls over its
tip, and so lifts the ankle further than a human's, which bends at the ball."""
PITCH_RANGE = (-0.25, 0.7)
"""The range of a planted foot's pitch, in rad. Heel up is positive."""
LANDING_FRAMES, PUSH_OFF_FRAMES = 5, 14
"""For how long after landing, and before lifting, the robot may stand on its toes alone."""
TIPTOE_RAD_PER_M = 11.0
"""The pitch that is added to a source's foot for each metre by which it misses the floor."""
SLIDE_M, TWIST_RAD = 0.06, 0.3
"""How far a source's planted foot may creep and turn before the robot's follows it."""
KNEE_TWIST_RAD = 0.4
"""The most that a foot is turned towards its knee."""
SLIGHT_BEND = 0.1
"""A nearly straight knee points nowhere in particular, so the foot is turned less towards it.

At this bend, measured as 1 − cos of the knee's angle, the turn is halved.
"""
ROLL_MARGIN_RAD = 0.03
"""How near its limit an ankle rolls before the sole tips sideways."""
EDGE_RAD = 0.4
"""How far the sole may tip sideways."""
FADE_S = 0.06
"""The time constant with which a lifted foot returns to the source's path."""
CLEARANCE_S = 0.025
SWING_CLEARANCE_M = 0.025
"""A swinging sole clears the floor by the distance it travels in `CLEARANCE_S`, up to this."""
CLEARANCE_RAMP_FRAMES, LIFT_RAMP_FRAMES = 5, 3
"""The frames from a stance over which that clearance, and the lift that gives it, come in."""
SUPPORT_SHARE = 0.55
"""The middle part of a sole's length in which the weight is meant to lie."""
RELEASE_FRAMES = 6
"""The frames over which the inverse kinematics loosens its hold on a lifted foot."""


class FootPlacement:
    """The placement of both feet over one clip. Arrays are (frames, 2, ...), left then right.

    A foot's footprint is where the middle of its toe edge would be if it were rolled flat. Holding
    that still makes a foot roll without slipping, and pivot about its toe.
    """

    def __init__(
        self,
        proportions: RobotProportions,
        source_quat: Array,
        leg_directions: Array,
        in_contact: Mask,
    ) -> None:
        """`leg_directions` (frames, 2, 2, 3) runs along the source's thighs and shanks."""
        self._proportions = proportions
        self.in_contact = in_contact
        self._heel_offsets = proportions.heel_offsets
        self._toe_offsets = proportions.toe_offsets
        self._fades = [FadeToZero(in_contact[:, side], FADE_S) for side in range(2)]
        axes = rotation.matrix(source_quat)
        heading = np.unwrap(_heading_of(axes[..., 1]), axis=0)
        heading = _turned_towards_knees(heading, leg_directions, in_contact)
        heading = _held_in_stance(heading[..., None], in_contact, TWIST_RAD)[..., 0]
        self._flat_quat = rotation.about_z(heading)
        self._pitch = _stance_pitch(np.arctan2(-axes[..., 2, 0], axes[..., 2, 2]), in_contact)
        pitch_quat = rotation.from_vector(self._pitch[..., None] * [0.0, 1.0, 0.0])
        planted_quat = rotation.multiply(self._flat_quat, pitch_quat)
        planted_quat = _tipped_sideways(planted_quat, leg_directions, proportions)
        correction = rotation.between(source_quat, planted_quat)
        self.quat = rotation.multiply(rotation.from_vector(self._faded(correction)), source_quat)
        """The feet's orientations, (frames, 2, 4): planted in stance, and the source's in swing."""

        edge = np.where(self._pitch[..., None] < 0.0, self._heel_offsets, self._toe_offsets)
        self._to_footprint = rotation.rotate(self.quat, edge)
        self._to_footprint += rotation.rotate(self._flat_quat, self._toe_offsets - edge)

    def footprints(self, foot_pos: Array) -> Array:
        """Return the footprints (frames, 2, 3) of feet at `foot_pos`, valid only in stance."""
        return foot_pos + self._to_footprint

    def planted_footprints(self, foot_pos: Array) -> Array:
        """Return the footprints of feet at `foot_pos`, held still on the floor in each stance."""
        footprints = _held_in_stance(self.footprints(foot_pos), self.in_contact, SLIDE_M)
        footprints[..., 2] = 0.0
        return footprints

    def positions_in(self, footprints: Array, foot_pos: Array) -> Array:
        """Return positions that stand in `footprints`, and follow `foot_pos` above the floor."""
        pos = foot_pos + self._faded(footprints - self.footprints(foot_pos))
        toes = pos + rotation.rotate(self.quat, self._toe_offsets)
        speed = np.linalg.norm(time_derivative(toes[..., :2]), axis=-1)
        max_clearance = SWING_CLEARANCE_M * _swing_ramp(self.in_contact, CLEARANCE_RAMP_FRAMES)
        clearance = np.minimum(CLEARANCE_S * speed, max_clearance)
        shortfall = np.maximum(clearance - self._proportions.sole_height(pos, self.quat), 0.0)
        lift = smoothed(ndimage.maximum_filter1d(shortfall, 3, axis=0), 1.5)
        pos[..., 2] += lift * _swing_ramp(self.in_contact, LIFT_RAMP_FRAMES)
        pos[..., 2] -= np.minimum(self._proportions.sole_height(pos, self.quat), 0.0)
        return pos

    def support_points(self, footprints: Array) -> Array:
        """Return four points (frames, 4, 2) whose convex hull should bear the weight.

        Each planted sole gives the two ends of a line along it. As the heel lifts, the line shrinks
        to its toe end, and the reverse. A foot in the air repeats the other foot's points.
        """
        tipped = (self._pitch / FLAT_RAD).clip(-1.0, 1.0)[..., None]
        from_middle = (np.array([-1.0, 1.0]) + 2.0 * tipped).clip(-1.0, 1.0)
        from_toe = 0.5 - 0.5 * SUPPORT_SHARE * from_middle
        backwards = rotation.rotate(self._flat_quat, self._heel_offsets - self._toe_offsets)
        points = footprints[:, :, None] + from_toe[..., None] * backwards[:, :, None]
        points = np.where(self.in_contact[..., None, None], points, points[:, ::-1])
        return points[..., :2].reshape(-1, 4, 2)

    def contact_weight(self) -> Array:
        """Return a weight (frames, 2) that is 1 for a planted foot, and falls to 0 in swing."""
        return 1.0 - _swing_ramp(self.in_contact, RELEASE_FRAMES + 1)

    def _faded(self, values: Array) -> Array:
        """Return `values` (frames, 2, n) as they are in stance, and fading to zero in swing."""
        return np.stack([fade(values[:, side]) for side, fade in enumerate(self._fades)], axis=1)


def on_tiptoe(source_quat: Array, gap: Array) -> Array:
    """Return a source's feet with their heels raised, so that the toes close a gap to the floor.

    `gap` is (frames, 2), in m. Some captures keep the feet flat however far the heels rise.
    """
    pitch = (TIPTOE_RAD_PER_M * gap).clip(0.0, PITCH_RANGE[1] / PITCH_GAIN)
    pitch = smoothed(ndimage.maximum_filter1d(pitch, 3, axis=0), 1.0)
    return rotation.multiply(source_quat, rotation.from_vector(pitch[..., None] * [0.0, 1.0, 0.0]))


def _heading_of(left_w: Array) -> Array:
    """Return the heading of something whose left is this vector, whatever its pitch."""
    return np.arctan2(-left_w[..., 0], left_w[..., 1])


def _turned_towards_knees(heading: Array, leg_directions: Array, in_contact: Mask) -> Array:
    """Return the feet's headings (frames, 2), turned in each stance towards where the knee points.

    A human's foot can twist under the shank. The robot's cannot, so its knee follows its foot.
    """
    thigh, shank = leg_directions[:, :, 0], leg_directions[:, :, 1]
    twist = np.sin(_heading_of(np.cross(thigh, shank)) - heading)
    bend = 1.0 - (thigh * shank).sum(axis=-1)
    weighted_twist = bend * twist
    heading = heading.copy()
    for side in range(2):
        for span in true_spans(in_contact[:, side]):
            mean_twist = weighted_twist[span, side].mean() / (bend[span, side].mean() + SLIGHT_BEND)
            heading[span, side] += mean_twist.clip(-KNEE_TWIST_RAD, KNEE_TWIST_RAD)
    return heading


def _tipped_sideways(
    foot_quat: Array, leg_directions: Array, proportions: RobotProportions
) -> Array:
    """Return the feet tipped on to their sides where a leg leans further than its ankle rolls."""
    up_leg_b = rotation.unrotate(foot_quat, -leg_directions.sum(axis=2))
    lean = np.arctan2(-up_leg_b[..., 1], np.abs(up_leg_b[..., 2]))
    max_roll = proportions.max_ankle_roll - ROLL_MARGIN_RAD
    roll = (lean - lean.clip(-max_roll, max_roll)).clip(-EDGE_RAD, EDGE_RAD)
    return rotation.multiply(foot_quat, rotation.from_vector(roll[..., None] * [1.0, 0.0, 0.0]))


def _stance_pitch(source_pitch: Array, in_contact: Mask) -> Array:
    """Return the pitch (frames, 2) of planted feet, in rad.

    The robot cannot balance on an edge. So except in landing and pushing off, the pitch that all
    planted feet share is removed, which leaves one of them flat.
    """
    beyond_flat = source_pitch - source_pitch.clip(-FLAT_RAD, FLAT_RAD)
    pitch = (PITCH_GAIN * beyond_flat).clip(*PITCH_RANGE)
    shared = np.where(in_contact, pitch, PITCH_RANGE[1]).min(axis=1).clip(min=0.0)
    frames = np.arange(len(in_contact))
    for side in range(2):
        for span in true_spans(in_contact[:, side]):
            settled = np.ones(span.stop - span.start)
            if span.start > 0:
                settled *= _cosine_ease((frames[span] - span.start) / LANDING_FRAMES)
            if span.stop < len(in_contact):
                settled *= _cosine_ease((span.stop - 1 - frames[span]) / PUSH_OFF_FRAMES)
            lowering = smoothed(settled * shared[span], 2.0)
            pitch[span, side] -= np.minimum(lowering, pitch[span, side].clip(min=0.0))
            pitch[span, side] = smoothed(pitch[span, side], 1.0)
    return pitch


def _held_in_stance(values: Array, in_contact: Mask, backlash: float) -> Array:
    """Return `values` (frames, 2, n), constant in each stance unless they stray by `backlash`."""
    held = values.copy()
    for side in range(2):
        for span in true_spans(in_contact[:, side]):
            held[span, side] = with_backlash(values[span, side], backlash)
    return held


def _swing_ramp(in_contact: Mask, frames: int) -> Array:
    """Return a ramp (frames, 2) that is 0 in stance, and 1 that many frames from any stance."""
    from_stance = np.full(in_contact.shape, float(frames))
    for distance in reversed(range(frames)):
        is_near = ndimage.maximum_filter1d(in_contact, 2 * distance + 1, axis=0)
        from_stance[is_near] = distance
    return _cosine_ease(from_stance / frames)


def _cosine_ease(share: Array) -> Array:
    """Return half a cosine that rises from 0 to 1 as `share` does, and is flat outside."""
    return 0.5 - 0.5 * np.cos(np.pi * share.clip(0.0, 1.0))
