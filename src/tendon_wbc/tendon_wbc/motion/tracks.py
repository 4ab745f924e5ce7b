"""Tracks: references as functions of the tick.

A track is a clip placed in the world, or a transition that leads into one.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.math import alignment, rotation
from tendon_wbc.motion.clip import Clip, RobotPose, frame_between
from tendon_wbc.signals import PERIOD_S, Array, Frame

Ticks = int | NDArray[np.integer]
"""One tick, or several, which give each array of the frame a first axis."""
BLEND_JOINT_SPEED_RAD_S = 1.5
"""A blend from far away lasts longer, so that no joint moves faster than this on average."""
AHEAD_TICKS = 50
"""How many frames a `Playhead` computes at once."""

_TWO_TICKS_S = np.array([2.0 * PERIOD_S])


def ease(progress: Any) -> Any:
    """Return the smoothstep of a progress: it rises from 0 to 1, and is level at both ends."""
    x = np.minimum(np.maximum(progress, 0.0), 1.0)
    return x * x * (3.0 - 2.0 * x)


class PlacedClip:
    """A clip placed in the world, which plays from the tick `start` to the tick `last`.

    Its first frame's anchor gets the given heading and horizontal position, and keeps its height:
    equations 8 to 11, applied once because a robot does not know where it is. Before and after
    those ticks, it rests in its first and its last pose.
    """

    def __init__(self, clip: Clip, start: int, anchor: int, heading: float, pos_w: Array) -> None:
        self.clip = clip
        self.start = start
        self.last = start + len(clip) - 1
        first = clip[0]
        ref_heading = float(rotation.heading(first.link_quat_w[anchor]))
        turn = alignment.yaw_offset(_half_angle(heading), _half_angle(ref_heading))
        self._turn = np.array(turn)
        # Equation 10 is affine, so every point is turned and then shifted as far as the origin is.
        self._matrix = rotation.matrix(self._turn).T
        ref_anchor_w = first.link_pos_w[anchor].tolist()
        shift = alignment.aligned_position(turn, pos_w.tolist(), ref_anchor_w, (0.0, 0.0, 0.0))
        self._shift = np.array(shift)

    def frame(self, tick: Ticks) -> Frame:
        """Return the frame of one tick or of several."""
        nearest = np.clip(tick, self.start, self.last)
        source = self.clip[nearest - self.start]
        is_playing = np.equal(tick, nearest)[..., None]
        return Frame(
            joint_pos=source.joint_pos,
            joint_vel=is_playing * source.joint_vel,
            link_pos_w=source.link_pos_w @ self._matrix + self._shift,
            link_quat_w=rotation.multiply(self._turn, source.link_quat_w),
            link_lin_vel_w=is_playing[..., None] * source.link_lin_vel_w @ self._matrix,
            link_ang_vel_w=is_playing[..., None] * source.link_ang_vel_w @ self._matrix,
        )


def _half_angle(heading: float) -> tuple[float, float]:
    """Return a heading in rad in the form that `alignment` takes."""
    return math.cos(0.5 * heading), math.sin(0.5 * heading)


@dataclass(frozen=True)
class Blend:
    """A cross-fade from one track to another, over `length` ticks from the tick `start`.

    Both tracks go on moving meanwhile. The velocities include the motion of the blend itself.
    """

    old: "Track"
    new: PlacedClip
    start: int
    length: int

    def frame(self, tick: Ticks) -> Frame:
        """Return the frame of one tick or of several, from `start` on."""
        old, new = self.old.frame(tick), self.new.frame(tick)
        progress = np.minimum(np.subtract(tick, self.start) / self.length, 1.0)[..., None]
        weight = ease(progress)
        weight_rate = 6.0 * progress * (1.0 - progress) / (self.length * PERIOD_S)
        link_weight, link_weight_rate = weight[..., None], weight_rate[..., None]
        joint_gap = new.joint_pos - old.joint_pos
        link_gap = new.link_pos_w - old.link_pos_w
        link_turn = rotation.between(old.link_quat_w, new.link_quat_w)

        def link_velocity(old_vel: Array, new_vel: Array, gap: Array) -> Array:
            return (1.0 - link_weight) * old_vel + link_weight * new_vel + link_weight_rate * gap

        joint_vel = (1.0 - weight) * old.joint_vel + weight * new.joint_vel
        turn_so_far = rotation.from_vector(link_weight * link_turn)
        return Frame(
            joint_pos=old.joint_pos + weight * joint_gap,
            joint_vel=joint_vel + weight_rate * joint_gap,
            link_pos_w=old.link_pos_w + link_weight * link_gap,
            link_quat_w=rotation.multiply(turn_so_far, old.link_quat_w),
            link_lin_vel_w=link_velocity(old.link_lin_vel_w, new.link_lin_vel_w, link_gap),
            link_ang_vel_w=link_velocity(old.link_ang_vel_w, new.link_ang_vel_w, link_turn),
        )


class SteppingTransition:
    """A stepping transition into a placed clip. Its poses are worked out when first needed.

    It lasts from the tick `start` until the clip starts. Velocities are central differences, as a
    clip's are. A frame does not depend on which frames were asked for before it.
    """

    def __init__(
        self, before: Frame, poses: Iterator[RobotPose], new: PlacedClip, start: int
    ) -> None:
        """`before` is the frame of the tick before `start`, and `poses` yields one per tick."""
        self.new = new
        self.start = start
        self.length = new.start - start
        self._before = before
        self._unsolved = poses
        self._solved_count = 0
        # Row 0 is the tick before `start`, and the last row is the clip's first frame.
        first = RobotPose.of(before)
        self._rows = RobotPose(*(np.empty((self.length + 2, *array.shape)) for array in first))
        self._store(0, first)
        self._store(-1, RobotPose.of(new.frame(new.start)))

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
        # A frame's velocities need the pose of the tick after it too.
        while self._solved_count < min(latest - self.start + 2, self.length):
            self._solved_count += 1
            self._store(self._solved_count, next(self._unsolved))
        rows, row = self._rows, tick - self.start + 1
        return frame_between(rows.at(row - 1), rows.at(row), rows.at(row + 1), _TWO_TICKS_S)

    def _store(self, row: int, pose: RobotPose) -> None:
        rows = self._rows
        rows.joint_pos[row], rows.link_pos_w[row], rows.link_quat_w[row] = pose


Track = PlacedClip | Blend | SteppingTransition


class Playhead:
    """Reads a track tick by tick.

    It computes `AHEAD_TICKS` frames at once, which costs little more than one. A stepping
    transition is the exception: each of its frames costs the same, so it computes one per tick.
    """

    def __init__(self, track: Track) -> None:
        self.track = track
        self._start = self._end = 0

    def frame(self, tick: int) -> Frame:
        """Return the frame of a tick. Transitions that have ended are dropped from `track`."""
        if isinstance(self.track, SteppingTransition) and tick <= self.track.new.start:
            return self.track.frame(tick)
        if not self._start <= tick < self._end:
            self.track = without_ended_transitions(self.track, tick)
            self._start, self._end = tick, tick + AHEAD_TICKS
            self._ahead = Clip("ahead", self.track.frame(np.arange(self._start, self._end)))
        return self._ahead[tick - self._start]


def without_ended_transitions(track: Track, tick: int) -> Track:
    """Return a simpler track that gives the same frames from this tick on."""
    if isinstance(track, PlacedClip):
        return track
    if tick >= track.start + track.length:
        return track.new
    if isinstance(track, SteppingTransition):
        return track
    return replace(track, old=without_ended_transitions(track.old, tick))
