"""A body's motion with all that was particular to its file removed: unit, axes, rest pose, rate."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.signals import Array
from tendon_wbc_training.motions.retarget.curves import smoothed_in_motion
from tendon_wbc_training.motions.skeleton import Posed
from tendon_wbc_training.motions.trajectory import Resampler, continuous, normalised

SMOOTHING_S = 0.02
LEAD_IN_S = 0.2
LEAP = 4.0
"""Leg lengths a second, on top of twice the pace that follows, that mark a frame as lead-in."""
UP_AXES = {"y": np.array([0.5, 0.5, 0.5, 0.5]), "z": rotation.IDENTITY}
UPRIGHT = 0.7


@dataclass(frozen=True)
class Body:
    """At 50 Hz, z up, in leg lengths. Axes are time, then left and right.

    The orientations of pelvis and chest are the identity when upright and facing +x.
    """

    legs: Array
    """(frames, 2, 3, 3): hip, knee, ankle."""
    arms: Array
    """(frames, 2, 3, 3): shoulder, elbow, wrist."""
    toes: Array
    pelvis_quat: Array
    chest_quat: Array
    foot_quat: Array
    """Of the foot's bone, whichever way its axes point."""

    def directions(self) -> Array:
        """(frames, 4, 2, 3): for each leg and each arm, along its upper and its lower segment."""
        return normalised(np.diff(np.concatenate([self.legs, self.arms], axis=1), axis=2))


def body_of(posed: Posed, parts: dict[str, list[int]], up: str | None) -> Body:
    order = ("hip", "knee", "ankle", "shoulder", "elbow", "wrist", "toe")
    points = np.stack([posed.pos_w[:, parts[part]] for part in order], axis=2)
    quat = posed.quat_w[:, [parts["pelvis"][0], parts["chest"][0], *parts["ankle"]]]
    segments = np.median(np.linalg.norm(np.diff(points, axis=2), axis=-1), axis=0)[:, [0, 1, 3, 4]]
    if not segments.min() > 0.05 * segments.max():
        raise InputError("a limb has no length; the skeleton map names the wrong bones")
    points = points / segments[:, :2].sum(axis=1).mean()

    # The lead-in is replaced by carrying the motion on backwards, and not cut, so that times in the
    # clip stay those of the file.
    first, quat = _lead_in(points, posed.fps), continuous(quat)
    for values in (points, quat):
        values[:first] = 2.0 * values[first] - values[2 * first : first : -1]
    quat = normalised(quat)
    spine = (points[:, :, 3] - points[:, :, 0]).mean(axis=1)
    to_z_up = UP_AXES[up] if up else _upright(points)
    for bone, across in enumerate((points[:, :, 0], points[:, :, 3])):
        axes = _own_axes(quat[:, bone], across[:, 0] - across[:, 1], spine)
        quat[:, bone] = rotation.multiply(quat[:, bone], axes)

    clock = Resampler(len(points), posed.fps)
    blur = SMOOTHING_S * posed.fps
    points = clock.values(smoothed_in_motion(rotation.rotate(to_z_up, points), blur))
    quat = clock.orientations(smoothed_in_motion(rotation.multiply(to_z_up, quat), blur))
    return Body(
        points[:, :, :3], points[:, :, 3:6], points[:, :, 6], quat[:, 0], quat[:, 1], quat[:, 2:]
    )


def smoothed(values: Array, frames: float) -> Array:
    return gaussian_filter1d(values, frames, axis=0, mode="nearest")


def _lead_in(points: Array, fps: float) -> int:
    """The first frame after a T-pose, a blend out of one, or a stray first pose."""
    speed = np.linalg.norm(np.diff(points, axis=0), axis=-1).max(axis=(1, 2)) * fps
    early = max(round(LEAD_IN_S * fps), 2)
    following = speed[early : 3 * early]
    if len(following) < early:
        return 0
    leaps = np.flatnonzero(speed[:early] > LEAP + 2.0 * following.max())
    if not len(leaps):
        return 0
    frame = int(leaps[-1]) + 1
    while frame < early and speed[frame] > 1.2 * speed[frame + 1]:
        frame += 1  # A blend dies away gradually.
    return frame


def _upright(points: Array) -> Array:
    """The turn to z up, from the axis along which the shoulders mostly are above the feet."""
    rise = normalised((points[:, :, 3] - points[:, :, 2]).mean(axis=1)).mean(axis=0)
    axis = _nearest_axis(rise)
    if rise @ axis < UPRIGHT:
        raise InputError("the body is seldom upright, so which axis is up is unclear; give --up")
    if axis[2] < 0.0:
        return np.array([0.0, 1.0, 0.0, 0.0])
    return rotation.from_vector(np.pi / 2 * np.cross(axis, [0.0, 0.0, 1.0]))


def _own_axes(quat: Array, left_w: Array, up_w: Array) -> Array:
    """Which of a bone's axes are forward, left and up. Rest poses cannot be trusted to tell."""
    left = _nearest_axis(rotation.unrotate(quat, left_w).mean(axis=0))
    up = rotation.unrotate(quat, up_w).mean(axis=0)
    up = _nearest_axis(up - left * (up @ left))
    if left @ up:
        raise InputError("the shoulders are not above the hips; the skeleton map is wrong")
    axes = np.column_stack([np.cross(left, up), left, up])
    return Rotation.from_matrix(axes).as_quat(scalar_first=True)


def _nearest_axis(vector: Array) -> Array:
    index = np.abs(vector).argmax()
    return np.copysign(1.0, vector[index]) * np.eye(3)[index]
