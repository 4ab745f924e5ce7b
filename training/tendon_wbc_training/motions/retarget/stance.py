"""When a source's feet are planted, and how they are turned."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.transform import Rotation

from tendon_wbc import rotation
from tendon_wbc.signals import RATE_HZ, Array, ticks
from tendon_wbc_training.motions.retarget.body import Body, smoothed
from tendon_wbc_training.motions.trajectory import normalised

Mask = NDArray[np.bool_]

STILL = 0.5
"""Leg lengths a second. Feet estimated from video slide nearly this fast."""
PACE_SHARE = 0.12
"""Of the hips' speed, on top: a runner's foot is down too briefly to look still."""
LOW = 0.1
"""Leg lengths above the floor."""
FLOOR_WINDOW = ticks(1.2)
SHORTEST = 3


def planted(body: Body) -> Mask:
    """(frames, 2). The floor is found second by second, since in many files it drifts."""
    ankles = body.legs[:, :, 2]
    lowest = np.minimum(ankles[..., 2], body.toes[..., 2])
    floor = ndimage.grey_opening(lowest.min(axis=1), FLOOR_WINDOW, mode="nearest")
    speed = np.linalg.norm(np.gradient(smoothed(ankles, 1.0), axis=0), axis=-1) * RATE_HZ
    pace = np.linalg.norm(np.gradient(smoothed(body.legs[:, :, 0], 10.0), axis=0), axis=-1)
    mask = (speed < STILL + PACE_SHARE * pace * RATE_HZ) & (lowest - floor[:, None] < LOW)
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
    return np.stack(soles, axis=1)
