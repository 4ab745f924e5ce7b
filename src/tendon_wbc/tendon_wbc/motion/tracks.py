"""References as functions of the tick: a clip placed in the world, and transitions into one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.math import rotation
from tendon_wbc.motion.clip import Clip
from tendon_wbc.signals import PERIOD_S, Array, Frame

Ticks = int | NDArray[np.integer]
"""One tick, or several, which give each array of the frame a first axis."""
Pose = tuple[Array, Array, Array]
"""The joints' angles, and the links' positions (links, 3) and orientations (links, 4)."""
AHEAD_TICKS = 50


def ease(progress: Any) -> Any:
    """Rises from 0 to 1, with no slope at either end."""
    x = np.minimum(np.maximum(progress, 0.0), 1.0)
    return x * x * (3.0 - 2.0 * x)


class PlacedClip:
    """A clip that starts at a tick, turned and shifted once. It rests before and after.

    Its first frame's anchor gets the given heading and horizontal position, and keeps its height:
    equations 8 to 11, applied once because a robot does not know where it is.
    """

    def __init__(self, clip: Clip, start: int, anchor: int, heading: float, pos_w: Array) -> None:
        self.clip = clip
        self.start = start
        self.last = start + len(clip) - 1
        first = clip[0]
        self._turn = rotation.about_z(heading - rotation.heading(first.link_quat_w[anchor]))
        self._matrix = rotation.matrix(self._turn).T
        self._shift = (pos_w - first.link_pos_w[anchor] @ self._matrix) * [1.0, 1.0, 0.0]

    def frame(self, tick: Ticks) -> Frame:
        within = np.clip(tick, self.start, self.last)
        source, speed = self.clip[within - self.start], np.equal(tick, within)[..., None]
        return Frame(
            joint_pos=source.joint_pos,
            joint_vel=speed * source.joint_vel,
            link_pos_w=source.link_pos_w @ self._matrix + self._shift,
            link_quat_w=rotation.multiply(self._turn, source.link_quat_w),
            link_lin_vel_w=speed[..., None] * source.link_lin_vel_w @ self._matrix,
            link_ang_vel_w=speed[..., None] * source.link_ang_vel_w @ self._matrix,
        )


@dataclass(frozen=True)
class Blend:
    """From one track to another, while both go on moving. Velocities include the blend's own."""

    old: "Track"
    new: PlacedClip
    start: int
    length: int

    def frame(self, tick: Ticks) -> Frame:
        progress = np.minimum(np.subtract(tick, self.start) / self.length, 1.0)[..., None]
        a, b = self.old.frame(tick), self.new.frame(tick)
        weight = ease(progress)
        rate = 6.0 * progress * (1.0 - progress) / (self.length * PERIOD_S)
        link_weight, link_rate = weight[..., None], rate[..., None]
        joint_step = b.joint_pos - a.joint_pos
        link_step = b.link_pos_w - a.link_pos_w
        link_turn = rotation.between(a.link_quat_w, b.link_quat_w)

        def velocity(old: Array, new: Array, step: Array) -> Array:
            return (1.0 - link_weight) * old + link_weight * new + link_rate * step

        turned = rotation.from_vector(link_weight * link_turn)
        return Frame(
            joint_pos=a.joint_pos + weight * joint_step,
            joint_vel=(1.0 - weight) * a.joint_vel + weight * b.joint_vel + rate * joint_step,
            link_pos_w=a.link_pos_w + link_weight * link_step,
            link_quat_w=rotation.multiply(turned, a.link_quat_w),
            link_lin_vel_w=velocity(a.link_lin_vel_w, b.link_lin_vel_w, link_step),
            link_ang_vel_w=velocity(a.link_ang_vel_w, b.link_ang_vel_w, link_turn),
        )


class SteppingTransition:
    """A stepping transition into a placed clip. Its poses are worked out when first needed.

    It lasts from the tick `start` until the clip starts. Velocities are central differences, as a
    clip's are. A frame does not depend on which frames were asked for before it.
    """

    def __init__(self, before: Frame, poses: Iterator[Pose], new: PlacedClip, start: int) -> None:
        """`before` is the frame of the tick before `start`, and `poses` yields one per tick."""
        self.new, self.start, self.length = new, start, new.start - start
        self._before, self._poses, self._solved = before, poses, 0
        ends = [(f.joint_pos, f.link_pos_w, f.link_quat_w) for f in (before, new.frame(new.start))]
        self._arrays = [np.empty((self.length + 2, *values.shape)) for values in ends[0]]
        for array, first, last in zip(self._arrays, *ends, strict=True):
            array[0], array[-1] = first, last

    def frame(self, tick: Ticks) -> Frame:
        """Return the frame of a tick from `start - 1` on, or of several within the transition."""
        if isinstance(tick, np.ndarray):
            latest = int(tick.max())
        elif tick < self.start:
            return self._before
        elif tick >= self.new.start:
            return self.new.frame(tick)
        else:
            latest = tick
        joint_pos, pos_w, quat_w = self._arrays
        while self._solved < min(latest - self.start + 2, self.length):
            self._solved = row = self._solved + 1
            joint_pos[row], pos_w[row], quat_w[row] = next(self._poses)
        now = tick - self.start + 1
        before, after, span = now - 1, now + 1, 2.0 * PERIOD_S
        return Frame(
            joint_pos=joint_pos[now],
            joint_vel=(joint_pos[after] - joint_pos[before]) / span,
            link_pos_w=pos_w[now],
            link_quat_w=quat_w[now],
            link_lin_vel_w=(pos_w[after] - pos_w[before]) / span,
            link_ang_vel_w=rotation.between(quat_w[before], quat_w[after]) / span,
        )


Track = PlacedClip | Blend | SteppingTransition


class Playhead:
    """Reads a track tick by tick. It works out some frames at once, which costs little more.

    Steps are the exception: each of their frames costs the same, so it takes one per tick.
    """

    def __init__(self, track: Track) -> None:
        self.track = track
        self._start = self._end = 0

    def frame(self, tick: int) -> Frame:
        if isinstance(self.track, SteppingTransition) and tick <= self.track.new.start:
            return self.track.frame(tick)
        if not self._start <= tick < self._end:
            self.track = settled(self.track, tick)
            self._start, self._end = tick, tick + AHEAD_TICKS
            self._ahead = Clip("ahead", self.track.frame(np.arange(self._start, self._end)))
        return self._ahead[tick - self._start]


def settled(track: Track, tick: int) -> Track:
    """Return the same track from this tick on, without the transitions that have ended."""
    if isinstance(track, PlacedClip):
        return track
    if tick >= track.start + track.length:
        return track.new
    return (
        track
        if isinstance(track, SteppingTransition)
        else replace(track, old=settled(track.old, tick))
    )
