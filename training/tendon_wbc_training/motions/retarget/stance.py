"""When a source's feet are planted, and how they are turned."""

from itertools import pairwise

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from tendon_wbc.math import rotation
from tendon_wbc.signals import PERIOD_S, Array, ticks
from tendon_wbc_training.motions.retarget.body import Body
from tendon_wbc_training.motions.retarget.curves import Mask, smoothed_in_motion
from tendon_wbc_training.motions.trajectory import normalised

STILL = 0.5
"""Leg lengths a second. Feet estimated from video slide nearly this fast."""
PACE_SHARE = 0.12
"""Of the hips' speed, on top: a runner's foot is down too briefly to look still."""
LOW = 0.1
"""Leg lengths above the floor."""
FALLING, LOW_FALLING = 7.0, 0.02
"""The feet are also still at the top of a small jump. So while the hips accelerate downwards by
that many leg lengths a second squared, a planted foot must be this close to the floor."""
FLOOR_WINDOW = ticks(1.2)
SHORTEST = 3
ANKLE_RAD = 1.3
"""The most that a foot twists with the whole leg, and the most that it tilts against the shank."""


def planted(body: Body) -> Mask:
    """Return (frames, 2): whether each foot's heel or toe is still and near the floor.

    The floor is found second by second, since in many files it drifts.
    """
    points = np.stack([body.legs[:, :, 2], body.toes], axis=2)
    lowest = points[..., 2].min(axis=2)
    height = (
        lowest - ndimage.grey_opening(lowest.min(axis=1), FLOOR_WINDOW, mode="nearest")[:, None]
    )
    speed = np.linalg.norm(_rate(smoothed_in_motion(points, 1.0)), axis=-1).min(axis=2)
    hips = body.legs[:, :, 0].mean(axis=1, keepdims=True)
    pace = np.linalg.norm(_rate(smoothed_in_motion(hips, 10.0)), axis=-1)
    falling = _rate(_rate(smoothed_in_motion(hips[..., 2], 1.5))) < -FALLING
    mask = (speed < STILL + PACE_SHARE * pace) & (height < np.where(falling, LOW_FALLING, LOW))
    mask = ndimage.grey_closing(mask, (SHORTEST, 1), mode="nearest")
    return ndimage.grey_opening(mask, (SHORTEST, 1), mode="nearest")


def spans(mask: Mask) -> list[slice]:
    edges = [0, *(np.flatnonzero(np.diff(mask)) + 1), len(mask)]
    return [slice(begin, end) for begin, end in pairwise(edges) if mask[begin]]


def sole_orientations(body: Body, down: Mask) -> Array:
    """(frames, 2, 4): the identity when a foot is flat and points along +x.

    Rest poses often have tilted feet, so flat is how each foot stands when its heel is lowest.
    """
    soles, shanks = [], body.directions()[:, :2, 1]
    for side in range(2):
        quat, toe = body.foot_quat[:, side], body.toes[:, side] - body.legs[:, side, 2]
        up = -shanks[:, side]
        chosen = np.ones(len(quat), dtype=bool)
        if down[:, side].any():
            heel = -toe[:, 2]
            chosen = down[:, side] & (heel <= np.median(heel[down[:, side]]))
            up = np.broadcast_to(-rotation.DOWN, up.shape)
        normal = normalised(rotation.unrotate(quat[chosen], up[chosen]).mean(axis=0))
        left = normalised(np.cross(normal, rotation.unrotate(quat, toe).mean(axis=0)))
        axes = Rotation.from_matrix(np.column_stack([np.cross(left, normal), left, normal]))
        soles.append(rotation.multiply(quat, axes.as_quat(scalar_first=True)))
    return _within_ankles(np.stack(soles, axis=1), body)


def _within_ankles(soles: Array, body: Body) -> Array:
    """Return the soles' orientations, less any turn against the shank that no leg can make.

    A foot with a lost marker may spin right round, and would wind the robot's hip up with it.
    """
    thigh, shank = np.moveaxis(body.directions()[:, :2], 2, 0)
    pelvis = body.pelvis_quat[:, None]
    leg = rotation.multiply(_swing(rotation.rotate(pelvis, rotation.DOWN), thigh), pelvis)
    leg = rotation.multiply(_swing(thigh, shank), leg)
    relative = rotation.multiply(rotation.inverse(leg), soles)
    twist = (rotation.heading(relative) + np.pi) % (2.0 * np.pi) - np.pi
    tilt = rotation.between(rotation.about_z(twist), relative)
    tilt = normalised(tilt) * _plausible(np.linalg.norm(tilt, axis=-1, keepdims=True))
    relative = rotation.multiply(rotation.from_vector(tilt), rotation.about_z(_plausible(twist)))
    return rotation.multiply(leg, relative)


def _plausible(angle: Array) -> Array:
    """Return the angle, limited, and falling back to zero at half a turn so that it never jumps."""
    return np.sign(angle) * np.minimum(np.abs(angle), np.pi - np.abs(angle)).clip(max=ANKLE_RAD)


def _swing(start: Array, end: Array) -> Array:
    """Return the shortest rotation from one unit vector to another."""
    cosine = (start * end).sum(axis=-1, keepdims=True)
    return normalised(np.concatenate([1.0 + cosine, np.cross(start, end)], axis=-1))


def _rate(values: Array) -> Array:
    return np.gradient(values, PERIOD_S, axis=0)
