"""A robot's root pose and joint angles at any frame rate, on the way to becoming a clip."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation, Slerp

from tendon_wbc.errors import InputError
from tendon_wbc.motion.clip import MAX_FRAMES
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

    def resampled(self, start: float = 0.0, end: float | None = None) -> "Trajectory":
        """At 50 Hz, between two times in seconds. An end past the last frame means the last."""
        end = self.seconds if end is None else min(end, self.seconds)
        if not 0.0 <= start <= end - PERIOD_S:
            raise InputError(
                f"nothing lies between {start:g} s and {end:g} s: it lasts {self.seconds:.2f} s"
            )
        count = int((end - start) * RATE_HZ + 1e-6) + 1
        if count > MAX_FRAMES:
            raise InputError(f"{end - start:.0f} s is over the limit of {MAX_FRAMES // RATE_HZ} s")
        given = np.arange(len(self.joint_pos)) / self.fps
        times = np.minimum(start + np.arange(count) * PERIOD_S, given[-1])
        turns = Slerp(given, Rotation.from_quat(self.root_quat_w, scalar_first=True))
        return Trajectory(
            fps=RATE_HZ,
            root_pos_w=make_interp_spline(given, self.root_pos_w, k=1)(times),
            root_quat_w=turns(times).as_quat(scalar_first=True),
            joint_pos=make_interp_spline(given, self.joint_pos, k=1)(times),
        )


def frame_rate(stated: float | None, given: float | None, source: object) -> float:
    """The file's own rate, or else the user's. A rate is never guessed, and never overruled."""
    rate = given if stated is None else stated
    if rate is None:
        raise InputError(f"{source}: does not say its frame rate; give it with --fps")
    if not FPS_RANGE[0] <= rate <= FPS_RANGE[1]:
        raise InputError(f"{source}: {rate:g} fps is outside {FPS_RANGE[0]:g} to {FPS_RANGE[1]:g}")
    if given is not None and abs(given - rate) > 0.01 * rate:
        raise InputError(f"{source}: says that it has {rate:g} fps, but --fps says {given:g}")
    return rate
