"""Detects when a source's feet are on the floor, and how their soles are oriented."""

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from tendon_wbc.math import rotation
from tendon_wbc.motion.poses import wrapped
from tendon_wbc.signals import Array, ticks
from tendon_wbc_training.motions.retarget.body import ANKLE, HIP, SourceBody
from tendon_wbc_training.motions.retarget.smoothing import (
    Mask,
    smoothed_keeping_end_speed,
    time_derivative,
)
from tendon_wbc_training.motions.trajectory import normalised

STILL_SPEED = 0.5
"""The speed below which a foot counts as still, in leg lengths per second.

In motions from video, a foot on the floor slides nearly this fast.
"""
HIP_SPEED_SHARE = 0.12
"""The share of the hips' speed that is added to `STILL_SPEED`.

Without it, a runner's foot would be on the floor too briefly to count as still.
"""
CONTACT_HEIGHT = 0.1
"""How far above the floor a foot in contact may be, in leg lengths."""
FALLING_ACCELERATION = 7.0
"""The hips are falling if they accelerate downwards by this many leg lengths a second squared."""
FALLING_CONTACT_HEIGHT = 0.02
"""Replaces `CONTACT_HEIGHT` while the hips fall, since feet are also still at a jump's top."""
FOOT_SMOOTHING_FRAMES, CLIMB_SMOOTHING_FRAMES, TRAVEL_SMOOTHING_FRAMES = 1.0, 1.5, 10.0
"""How much the feet, the hips' height and the hips' path are smoothed before differentiation."""
FLOOR_WINDOW_FRAMES = ticks(1.2)
"""The floor is the lowest that the feet come in a window of this length."""
MIN_PHASE_FRAMES = 3
"""Shorter stances and swings are noise."""
MAX_ANKLE_RAD = 1.3
"""The most that a foot twists with the whole leg, and the most that it tilts against the shank."""


def detect_contacts(body: SourceBody) -> Mask:
    """Return whether each foot's heel or toe is still and near the floor, (frames, 2).

    The floor is found second by second, since in many files it drifts.
    """
    heel_and_toe = np.stack([body.legs[:, :, ANKLE], body.toes], axis=2)
    lowest = heel_and_toe[..., 2].min(axis=2)
    floor = ndimage.grey_opening(lowest.min(axis=1), FLOOR_WINDOW_FRAMES, mode="nearest")
    height = lowest - floor[:, None]
    velocity = time_derivative(smoothed_keeping_end_speed(heel_and_toe, FOOT_SMOOTHING_FRAMES))
    speed = np.linalg.norm(velocity, axis=-1).min(axis=2)
    hips = body.legs[:, :, HIP].mean(axis=1, keepdims=True)
    hip_velocity = time_derivative(smoothed_keeping_end_speed(hips, TRAVEL_SMOOTHING_FRAMES))
    hip_speed = np.linalg.norm(hip_velocity, axis=-1)
    climb_rate = time_derivative(smoothed_keeping_end_speed(hips[..., 2], CLIMB_SMOOTHING_FRAMES))
    falling = time_derivative(climb_rate) < -FALLING_ACCELERATION
    max_height = np.where(falling, FALLING_CONTACT_HEIGHT, CONTACT_HEIGHT)
    mask = (speed < STILL_SPEED + HIP_SPEED_SHARE * hip_speed) & (height < max_height)
    mask = ndimage.grey_closing(mask, (MIN_PHASE_FRAMES, 1), mode="nearest")
    return ndimage.grey_opening(mask, (MIN_PHASE_FRAMES, 1), mode="nearest")


def sole_orientations(body: SourceBody, in_contact: Mask) -> Array:
    """Return orientations (frames, 2, 4) that are the identity for a flat foot pointing along +x.

    Rest poses often have tilted feet, so a foot is taken to be flat in the frames of its stance in
    which its heel is lowest.
    """
    shanks = body.limb_directions()[:, :2, 1]
    sole_quats = []
    for side in range(2):
        quat = body.foot_quat[:, side]
        ankle_to_toe = body.toes[:, side] - body.legs[:, side, ANKLE]
        stance = in_contact[:, side]
        if stance.any():
            heel_height = -ankle_to_toe[:, 2]
            flat_frames = stance & (heel_height <= np.median(heel_height[stance]))
            up = np.broadcast_to(-rotation.DOWN, ankle_to_toe.shape)
        else:  # A foot that never lands is taken to be square to its shank, on average.
            flat_frames = np.ones(len(quat), dtype=bool)
            up = -shanks[:, side]
        normal = normalised(rotation.unrotate(quat[flat_frames], up[flat_frames]).mean(axis=0))
        left = normalised(np.cross(normal, rotation.unrotate(quat, ankle_to_toe).mean(axis=0)))
        axes = Rotation.from_matrix(np.column_stack([np.cross(left, normal), left, normal]))
        sole_quats.append(rotation.multiply(quat, axes.as_quat(scalar_first=True)))
    return _limited_to_ankle_range(np.stack(sole_quats, axis=1), body)


def _limited_to_ankle_range(sole_quats: Array, body: SourceBody) -> Array:
    """Return the soles' orientations, with their rotation from the shank limited to a leg's range.

    A foot with a lost marker may spin right round, and would wind the robot's hip up with it.
    """
    thigh, shank = np.moveaxis(body.limb_directions()[:, :2], 2, 0)
    pelvis_quat = body.pelvis_quat[:, None]
    leg_quat = rotation.multiply(
        _shortest_rotation(rotation.rotate(pelvis_quat, rotation.DOWN), thigh), pelvis_quat
    )
    leg_quat = rotation.multiply(_shortest_rotation(thigh, shank), leg_quat)
    relative = rotation.multiply(rotation.inverse(leg_quat), sole_quats)
    twist = wrapped(rotation.heading(relative))
    tilt = rotation.between(rotation.about_z(twist), relative)
    tilt = normalised(tilt) * _limited_angle(np.linalg.norm(tilt, axis=-1, keepdims=True))
    relative = rotation.multiply(
        rotation.from_vector(tilt), rotation.about_z(_limited_angle(twist))
    )
    return rotation.multiply(leg_quat, relative)


def _limited_angle(angle: Array) -> Array:
    """Return the angle, limited, and falling back to zero at half a turn so that it never jumps."""
    return np.sign(angle) * np.minimum(np.abs(angle), np.pi - np.abs(angle)).clip(max=MAX_ANKLE_RAD)


def _shortest_rotation(start: Array, end: Array) -> Array:
    """Return the shortest rotation from one unit vector to another."""
    normal = np.cross(start, end)
    angle = np.arctan2(np.linalg.norm(normal, axis=-1), (start * end).sum(axis=-1))
    return rotation.from_vector(angle[..., None] * normalised(normal))
