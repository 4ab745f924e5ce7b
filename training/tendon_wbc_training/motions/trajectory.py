"""A robot's trajectory at any frame rate, and its resampling to the 50 Hz of a clip."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline

from tendon_wbc.errors import InputError
from tendon_wbc.motion.clip import MAX_FRAMES, Clip, from_poses
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PERIOD_S, RATE_HZ, Array

MIN_FPS = 1.0
MAX_FPS = 2000.0


@dataclass(frozen=True)
class RobotTrajectory:
    """A robot's root position (frames, 3), root orientation (frames, 4) and joint angles."""

    fps: float
    root_pos_w: Array
    root_quat_w: Array
    joint_pos: Array

    @property
    def seconds(self) -> float:
        return (len(self.joint_pos) - 1) / self.fps

    def to_clip(self, name: str, kinematics: Kinematics) -> Clip:
        """Return the trajectory as a clip. It must already be at 50 Hz."""
        return from_poses(name, kinematics, self.root_pos_w, self.root_quat_w, self.joint_pos)

    def resampled(self, start: float = 0.0, end: float | None = None) -> "RobotTrajectory":
        """Return the part between two times, in s, at 50 Hz."""
        resampler = Resampler(len(self.joint_pos), self.fps, start, end)
        return RobotTrajectory(
            RATE_HZ,
            resampler.values(self.root_pos_w),
            resampler.orientations(self.root_quat_w),
            resampler.values(self.joint_pos),
        )


class Resampler:
    """Resamples signals to 50 Hz between two times, in s. An end past the last frame is clamped."""

    def __init__(
        self, frames: int, fps: float, start: float = 0.0, end: float | None = None
    ) -> None:
        seconds = (frames - 1) / fps
        end = seconds if end is None else min(end, seconds)
        if not 0.0 <= start <= end - PERIOD_S:
            raise InputError(
                f"nothing lies between {start:g} s and {end:g} s: it lasts {seconds:.2f} s"
            )
        count = int((end - start) * RATE_HZ + 1e-6) + 1
        if count > MAX_FRAMES:
            raise InputError(f"{end - start:.0f} s is over the limit of {MAX_FRAMES // RATE_HZ} s")
        self._source_times = np.arange(frames) / fps
        self._times = np.minimum(start + np.arange(count) * PERIOD_S, self._source_times[-1])

    def values(self, values: Array) -> Array:
        """Return `values` (frames, ...), interpolated linearly."""
        return make_interp_spline(self._source_times, values, k=1)(self._times)

    def orientations(self, quat: Array) -> Array:
        """Return quaternions (frames, ..., 4), interpolated linearly and normalised.

        Frames are close together, so the chord between two is as good as the arc.
        """
        return normalised(self.values(without_sign_flips(quat)))


def normalised(values: Array) -> Array:
    """Return the vectors along the last axis at unit length. A zero vector stays zero."""
    return values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), 1e-12)


def without_sign_flips(quat: Array) -> Array:
    """Return the same rotations (frames, ..., 4), with no flips between q and −q over time."""
    flips = np.where((quat[1:] * quat[:-1]).sum(axis=-1, keepdims=True) < 0.0, -1.0, 1.0)
    return np.concatenate([quat[:1], quat[1:] * np.cumprod(flips, axis=0)])


def frame_rate(stated: float | None, fallback: float | None, source: object) -> float:
    """Return the rate that a file states, or else the user's fallback. A rate is never guessed."""
    rate = fallback if stated is None else stated
    if rate is None:
        raise InputError(f"{source}: does not say its frame rate; give it with --fps")
    if not MIN_FPS <= rate <= MAX_FPS:
        raise InputError(f"{source}: {rate:g} fps is outside {MIN_FPS:g} to {MAX_FPS:g}")
    return rate
