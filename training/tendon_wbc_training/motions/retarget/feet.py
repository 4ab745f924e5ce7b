"""The robot's feet: still on the floor in stance, rolling over heel and toe, and clear in swing."""

import numpy as np
from scipy import ndimage

from tendon_wbc.math import rotation
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc_training.motions.retarget.body import smoothed
from tendon_wbc_training.motions.retarget.curves import Fade, Mask, with_backlash
from tendon_wbc_training.motions.retarget.figure import Figure
from tendon_wbc_training.motions.retarget.stance import spans

FLAT_RAD = 0.15
"""A source's planted foot that pitches by less than this is flat."""
PITCH_GAIN, PITCH_RANGE = 0.8, (-0.25, 0.7)
"""The share of the remaining pitch that is kept, and its range in rad. Heel up is positive. A rigid
foot rolls over its tip, and so lifts the ankle further than a human's, which bends at the ball."""
LANDING_FRAMES, PUSH_OFF_FRAMES = 5, 14
"""For how long after landing, and before lifting, the robot may stand on its toes alone."""
TIPTOE_RAD_PER_M = 11.0
"""The pitch that is added to a source's foot for each metre by which it misses the floor."""
SLIDE_M, TWIST_RAD = 0.06, 0.3
"""How far a source's planted foot may creep and turn before the robot's follows it."""
KNEE_TWIST_RAD, SLIGHT_BEND = 0.4, 0.1
"""The most that a foot is turned towards its knee, and 1 − cos of the knee's angle at which it is
turned half of the way."""
ROLL_MARGIN_RAD, EDGE_RAD = 0.03, 0.4
"""How near its limit an ankle rolls before the sole tips sideways, and how far the sole may tip."""
FADE_S = 0.06
"""The time constant with which a lifted foot returns to the source's path."""
SWING_CLEARANCE_M, CLEARANCE_S = 0.025, 0.025
"""A swinging sole clears the floor by the distance it travels in that time, up to that height."""
SUPPORT_SHARE = 0.55
"""The middle part of a sole's length in which the weight is meant to lie."""
GRIP_FRAMES = 6
"""The frames over which the inverse kinematics loosens its hold on a lifted foot."""


class Feet:
    """Both feet over one clip. Arrays are (frames, 2, ...), left then right.

    A foot's footprint is where the middle of its toe edge would be if it were rolled flat. Holding
    that still makes a foot roll without slipping, and pivot about its toe.
    """

    def __init__(self, figure: Figure, source_quat: Array, legs: Array, down: Mask) -> None:
        """`legs` (frames, 2, 2, 3) holds the directions of the source's thighs and shanks."""
        self._figure, self.down = figure, down
        self._heel, self._toe = figure.soles[:, :2].mean(axis=1), figure.soles[:, 2:].mean(axis=1)
        self._fades = [Fade(down[:, side], FADE_S) for side in range(2)]
        axes = rotation.matrix(source_quat)
        heading = _under_knees(np.unwrap(_heading_of(axes[..., 1]), axis=0), legs, down)
        heading = _held(heading[..., None], down, TWIST_RAD)[..., 0]
        self._flat_quat = rotation.about_z(heading)
        self._pitch = _stance_pitch(np.arctan2(-axes[..., 2, 0], axes[..., 2, 2]), down)
        rolled = rotation.from_vector(self._pitch[..., None] * [0.0, 1.0, 0.0])
        planted_quat = _on_edge(rotation.multiply(self._flat_quat, rolled), legs, figure)
        turn = rotation.between(source_quat, planted_quat)
        self.quat = rotation.multiply(rotation.from_vector(self._faded(turn)), source_quat)

        edge = np.where(self._pitch[..., None] < 0.0, self._heel, self._toe)
        self._to_footprint = rotation.rotate(self.quat, edge)
        self._to_footprint += rotation.rotate(self._flat_quat, self._toe - edge)

    def footprints(self, foot_pos: Array) -> Array:
        """Return the footprints (frames, 2, 3) of feet at `foot_pos`. Only stance has any."""
        return foot_pos + self._to_footprint

    def planted(self, foot_pos: Array) -> Array:
        """Return the footprints of feet at `foot_pos`, held still on the floor in each stance."""
        footprints = _held(self.footprints(foot_pos), self.down, SLIDE_M)
        footprints[..., 2] = 0.0
        return footprints

    def through(self, footprints: Array, foot_pos: Array) -> Array:
        """Return positions that stand in `footprints`, and follow `foot_pos` above the floor."""
        pos = foot_pos + self._faded(footprints - self.footprints(foot_pos))
        toes = pos + rotation.rotate(self.quat, self._toe)
        speed = np.linalg.norm(np.gradient(toes[..., :2], PERIOD_S, axis=0), axis=-1)
        wanted = np.minimum(CLEARANCE_S * speed, SWING_CLEARANCE_M * _ramp(self.down, 5))
        lacking = np.maximum(wanted - self._figure.sole_height(pos, self.quat), 0.0)
        lift = smoothed(ndimage.maximum_filter1d(lacking, 3, axis=0), 1.5)
        pos[..., 2] += lift * _ramp(self.down, 3)
        pos[..., 2] -= np.minimum(self._figure.sole_height(pos, self.quat), 0.0)
        return pos

    def support(self, footprints: Array) -> Array:
        """Return four points (frames, 4, 2) whose convex hull should bear the weight.

        They are the ends of a line along each planted sole, which shrinks to one end as the other
        lifts. A foot in the air repeats the other's points.
        """
        tipped = (self._pitch / FLAT_RAD).clip(-1.0, 1.0)[..., None]
        from_middle = (np.array([-1.0, 1.0]) + 2.0 * tipped).clip(-1.0, 1.0)
        from_toe = 0.5 - 0.5 * SUPPORT_SHARE * from_middle
        backwards = rotation.rotate(self._flat_quat, self._heel - self._toe)
        points = footprints[:, :, None] + from_toe[..., None] * backwards[:, :, None]
        points = np.where(self.down[..., None, None], points, points[:, ::-1])
        return points[..., :2].reshape(-1, 4, 2)

    def grip(self) -> Array:
        """Return (frames, 2): 1 where a foot is planted, falling to 0 in its swing."""
        return 1.0 - _ramp(self.down, GRIP_FRAMES + 1)

    def _faded(self, values: Array) -> Array:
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


def _under_knees(heading: Array, legs: Array, down: Mask) -> Array:
    """Return the feet's headings (frames, 2), turned in each stance towards where the knee points.

    A human's foot can twist under the shank. The robot's cannot, so its knee follows its foot.
    """
    thigh, shank = legs[:, :, 0], legs[:, :, 1]
    twist = np.sin(_heading_of(np.cross(thigh, shank)) - heading)
    bend = 1.0 - (thigh * shank).sum(axis=-1)
    heading, moment = heading.copy(), bend * twist
    for side in range(2):
        for span in spans(down[:, side]):
            mean = moment[span, side].mean() / (bend[span, side].mean() + SLIGHT_BEND)
            heading[span, side] += mean.clip(-KNEE_TWIST_RAD, KNEE_TWIST_RAD)
    return heading


def _on_edge(foot_quat: Array, legs: Array, figure: Figure) -> Array:
    """Return the feet tipped on to their sides where a leg leans further than its ankle rolls."""
    up_leg_b = rotation.unrotate(foot_quat, -legs.sum(axis=2))
    lean = np.arctan2(-up_leg_b[..., 1], np.abs(up_leg_b[..., 2]))
    most = figure.ankle_roll - ROLL_MARGIN_RAD
    roll = (lean - lean.clip(-most, most)).clip(-EDGE_RAD, EDGE_RAD)
    return rotation.multiply(foot_quat, rotation.from_vector(roll[..., None] * [1.0, 0.0, 0.0]))


def _stance_pitch(source_pitch: Array, down: Mask) -> Array:
    """Return the pitch (frames, 2) of planted feet, in rad.

    The robot cannot balance on an edge. So except in landing and pushing off, the pitch that all
    planted feet share is removed, which leaves one of them flat.
    """
    beyond_flat = source_pitch - source_pitch.clip(-FLAT_RAD, FLAT_RAD)
    pitch = (PITCH_GAIN * beyond_flat).clip(*PITCH_RANGE)
    shared = np.where(down, pitch, PITCH_RANGE[1]).min(axis=1).clip(min=0.0)
    frames = np.arange(len(down))
    for side in range(2):
        for span in spans(down[:, side]):
            settled = np.ones(span.stop - span.start)
            if span.start > 0:
                settled *= _eased((frames[span] - span.start) / LANDING_FRAMES)
            if span.stop < len(down):
                settled *= _eased((span.stop - 1 - frames[span]) / PUSH_OFF_FRAMES)
            lowering = smoothed(settled * shared[span], 2.0)
            pitch[span, side] -= np.minimum(lowering, pitch[span, side].clip(min=0.0))
            pitch[span, side] = smoothed(pitch[span, side], 1.0)
    return pitch


def _held(values: Array, down: Mask, play: float) -> Array:
    """Return `values` (frames, 2, n), constant in each stance unless they stray by `play`."""
    held = values.copy()
    for side in range(2):
        for span in spans(down[:, side]):
            held[span, side] = with_backlash(values[span, side], play)
    return held


def _ramp(down: Mask, frames: int) -> Array:
    """Return (frames, 2): 0 in stance, rising to 1 at that many frames from the nearest stance."""
    away = np.full(down.shape, float(frames))
    for distance in reversed(range(frames)):
        away[ndimage.maximum_filter1d(down, 2 * distance + 1, axis=0)] = distance
    return _eased(away / frames)


def _eased(share: Array) -> Array:
    return 0.5 - 0.5 * np.cos(np.pi * share.clip(0.0, 1.0))
