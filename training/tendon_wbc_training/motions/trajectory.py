"""A robot's root pose and joint angles at any frame rate, on the way to becoming a clip."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline

from tendon_wbc.errors import InputError
from tendon_wbc.motion.clip import MAX_FRAMES, Clip, from_poses
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PERIOD_S, RATE_HZ, Array

FPS_RANGE = (1.0, 2000.0)


@dataclass(frozen=True)
class Trajectory:
    fps: float
    root_pos_w: Array
    root_quat_w: Array
    joint_pos: Array

    @property
    def seconds(self) -> float:
        return (len(self.joint_pos) - 1) / self.fps

    def clip(self, name: str, kinematics: Kinematics) -> Clip:
        """Of a trajectory that is at 50 Hz."""
        return from_poses(name, kinematics, self.root_pos_w, self.root_quat_w, self.joint_pos)

    def resampled(self, start: float = 0.0, end: float | None = None) -> "Trajectory":
        clock = Resampler(len(self.joint_pos), self.fps, start, end)
        return Trajectory(
            RATE_HZ,
            clock.values(self.root_pos_w),
            clock.orientations(self.root_quat_w),
            clock.values(self.joint_pos),
        )


class Resampler:
    """To 50 Hz, between two times in seconds. An end past the last frame means the last."""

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
        self._given = np.arange(frames) / fps
        self._times = np.minimum(start + np.arange(count) * PERIOD_S, self._given[-1])

    def values(self, values: Array) -> Array:
        return make_interp_spline(self._given, values, k=1)(self._times)

    def orientations(self, quat: Array) -> Array:
        """Frames are close together, so the chord between two is as good as the arc."""
        return normalised(self.values(continuous(quat)))


def normalised(values: Array) -> Array:
    return values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), 1e-12)


def continuous(quat: Array) -> Array:
    """The same rotations over time, with no flips between q and −q."""
    flips = np.where((quat[1:] * quat[:-1]).sum(axis=-1, keepdims=True) < 0.0, -1.0, 1.0)
    return np.concatenate([quat[:1], quat[1:] * np.cumprod(flips, axis=0)])


def frame_rate(stated: float | None, given: float | None, source: object) -> float:
    """The file's own rate, or else the user's. A rate is never guessed."""
    rate = given if stated is None else stated
    if rate is None:
        raise InputError(f"{source}: does not say its frame rate; give it with --fps")
    if not FPS_RANGE[0] <= rate <= FPS_RANGE[1]:
        raise InputError(f"{source}: {rate:g} fps is outside {FPS_RANGE[0]:g} to {FPS_RANGE[1]:g}")
    return rate
