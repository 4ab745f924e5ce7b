"""Brings a source's motion into a standard form, free of its file's unit, axes, pose and rate."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.lead_in import count_lead_in, with_start_replaced
from tendon_wbc_training.motions.retarget.smoothing import smoothed_keeping_end_speed
from tendon_wbc_training.motions.skeleton import BonePoses
from tendon_wbc_training.motions.trajectory import Resampler, normalised, without_sign_flips

LANDMARKS = ("hip", "knee", "ankle", "shoulder", "elbow", "wrist", "toe")
HIP, KNEE, ANKLE, SHOULDER, ELBOW, WRIST, TOE = range(len(LANDMARKS))
SMOOTHING_S = 0.02
MIN_SEGMENT_SHARE = 0.05
"""A limb's segment has no length if it is under this share of the longest one."""
LEAD_IN_S = 0.2
"""The longest stretch at the start of a file that can be taken for a T-pose or a stray pose."""
MIN_LEAD_IN_FRAMES = 2
"""At a low frame rate, that stretch still has this many frames."""
TO_Z_UP = {"y": np.array([0.5, 0.5, 0.5, 0.5]), "z": rotation.IDENTITY}
"""The quaternion that turns each up axis into z."""
MIN_UPRIGHTNESS = 0.7
"""The least mean cosine between the body and an axis for that axis to count as up."""


@dataclass(frozen=True)
class SourceBody:
    """A source's motion at 50 Hz, with z up and lengths in leg lengths.

    The orientations of pelvis and chest, (frames, 4), are the identity when upright and facing +x.
    """

    legs: Array
    """The positions of each side's hip, knee and ankle, (frames, 2, 3, 3)."""
    arms: Array
    """The positions of each side's shoulder, elbow and wrist, (frames, 2, 3, 3)."""
    toes: Array
    """The positions of the toes, (frames, 2, 3)."""
    pelvis_quat: Array
    chest_quat: Array
    foot_quat: Array
    """The orientations of the feet's bones, (frames, 2, 4), whichever way their axes point."""
    lead_in_frames: int = 0
    """How many of the file's first frames were replaced."""

    def limb_directions(self) -> Array:
        """Return unit vectors (frames, 4, 2, 3) along the two segments of each leg and each arm."""
        return normalised(np.diff(np.concatenate([self.legs, self.arms], axis=1), axis=2))


def extract_body(poses: BonePoses, part_bones: dict[str, list[int]], up: str | None) -> SourceBody:
    """Return the body that these bones describe. Without `up`, the up axis is detected."""
    # The points are (frames, 2, landmarks, 3). The quaternions are of pelvis, chest and both feet.
    points = np.stack([poses.pos_w[:, part_bones[part]] for part in LANDMARKS], axis=2)
    points = points / _leg_length(points)
    oriented_bones = [part_bones["pelvis"][0], part_bones["chest"][0], *part_bones["ankle"]]
    quat = without_sign_flips(poses.quat_w[:, oriented_bones])

    max_lead_in = max(round(LEAD_IN_S * poses.fps), MIN_LEAD_IN_FRAMES)
    lead_in = count_lead_in(points.reshape(len(points), -1, 3), poses.fps, max_lead_in)
    points = with_start_replaced(points, lead_in)
    quat = normalised(with_start_replaced(quat, lead_in))

    to_z_up = TO_Z_UP[up] if up else _detect_to_z_up(points)
    spine_w = (points[:, :, SHOULDER] - points[:, :, HIP]).mean(axis=1)
    for bone, landmark in enumerate((HIP, SHOULDER)):
        left_w = points[:, 0, landmark] - points[:, 1, landmark]
        axes_quat = _anatomical_axes(quat[:, bone], left_w, spine_w)
        quat[:, bone] = rotation.multiply(quat[:, bone], axes_quat)

    resampler = Resampler(len(points), poses.fps)
    smoothing_frames = SMOOTHING_S * poses.fps
    points = smoothed_keeping_end_speed(rotation.rotate(to_z_up, points), smoothing_frames)
    points = resampler.values(points)
    quat = smoothed_keeping_end_speed(rotation.multiply(to_z_up, quat), smoothing_frames)
    quat = resampler.orientations(quat)
    return SourceBody(
        legs=points[:, :, HIP : ANKLE + 1],
        arms=points[:, :, SHOULDER : WRIST + 1],
        toes=points[:, :, TOE],
        pelvis_quat=quat[:, 0],
        chest_quat=quat[:, 1],
        foot_quat=quat[:, 2:],
        lead_in_frames=lead_in,
    )


def _leg_length(points: Array) -> float:
    """Return the length of thigh plus shank, in the file's unit. Every limb must have a length."""
    to_next_landmark = np.median(np.linalg.norm(np.diff(points, axis=2), axis=-1), axis=0)
    segments = to_next_landmark[:, [HIP, KNEE, SHOULDER, ELBOW]]
    if not segments.min() > MIN_SEGMENT_SHARE * segments.max():
        raise InputError("a limb has no length; the skeleton map names the wrong bones")
    return segments[:, :2].sum(axis=1).mean()


def _detect_to_z_up(points: Array) -> Array:
    """Return the rotation to z up. Up is the axis along which shoulders are mostly above feet."""
    upwards = normalised((points[:, :, SHOULDER] - points[:, :, ANKLE]).mean(axis=1)).mean(axis=0)
    axis = _nearest_axis(upwards)
    if upwards @ axis < MIN_UPRIGHTNESS:
        raise InputError("the body is seldom upright, so which axis is up is unclear; give --up")
    if axis[2] < 0.0:
        return np.array([0.0, 1.0, 0.0, 0.0])  # Half a turn about x.
    return rotation.from_vector(np.pi / 2 * np.cross(axis, [0.0, 0.0, 1.0]))


def _anatomical_axes(quat: Array, left_w: Array, up_w: Array) -> Array:
    """Return the orientation, in a bone's frame, of its axes that point forward, left and up.

    They are found from the motion, since rest poses cannot be trusted to tell.
    """
    left = _nearest_axis(rotation.unrotate(quat, left_w).mean(axis=0))
    up = rotation.unrotate(quat, up_w).mean(axis=0)
    up = _nearest_axis(up - left * (up @ left))
    if left @ up != 0.0:
        raise InputError("the shoulders are not above the hips; the skeleton map is wrong")
    axes = np.column_stack([np.cross(left, up), left, up])
    return Rotation.from_matrix(axes).as_quat(scalar_first=True)


def _nearest_axis(vector: Array) -> Array:
    """Return whichever of ±x, ±y and ±z is nearest to the vector."""
    index = np.abs(vector).argmax()
    return np.copysign(1.0, vector[index]) * np.eye(3)[index]
