"""Plans transitions between references: a blend if no foot has to move, and steps otherwise.

A hanging robot, and one without two feet, always gets a blend. A clip starts facing the way the
robot does, unless a fast spin carries the robot further round.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.motion import poses
from tendon_wbc.motion.boundary import Boundary
from tendon_wbc.motion.clip import FIELDS, Clip
from tendon_wbc.motion.legs import Legs, leg_joints
from tendon_wbc.motion.poses import HEADING
from tendon_wbc.motion.stepping import SteppingPlan, spin_angle
from tendon_wbc.motion.tracks import (
    BLEND_JOINT_SPEED_RAD_S,
    Blend,
    PlacedClip,
    SteppingTransition,
    Track,
    without_ended_transitions,
)
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import Frame, ticks

BLEND_TICKS = ticks(1.0)

# A blend is enough if both ends move more slowly than these,
REST_SPEED_M_S = 0.15
REST_JOINT_SPEED_RAD_S = 1.5
# and if it moves no foot by more than these.
MAX_FOOT_SLIDE_M = 0.03
MAX_FOOT_TURN_RAD = 0.15

IGNORED_SPIN_RAD = 0.3
"""A clip starts facing the way the robot does, unless a spin carries it further than this."""


class TransitionPlanner:
    """Plans the way from a track to a clip. Each thread needs its own planner."""

    def __init__(self, kinematics: Kinematics, steps: bool = True) -> None:
        """Without `steps`, or for a robot that is not a biped, every transition is a blend."""
        self._robot = kinematics.robot
        joints = leg_joints(kinematics) if steps else None
        self._legs = Legs(kinematics, joints) if joints else None

    def plan(self, old: Track, clip: Clip, tick: int, heading: float) -> Blend | SteppingTransition:
        """Return a track that takes over from `old` at `tick`, and leads into the clip.

        Its `new` is the placed clip, whose first frame's anchor faces along `heading`, in rad.
        """
        if self._legs is None:
            return self._blend(old, clip, tick, heading)
        old = without_ended_transitions(old, tick - 1)
        if self._can_blend(old, clip, tick):
            return self._blend(old, clip, tick, heading)
        return self._steps(old, clip, tick, heading, self._legs)

    def after(self, old: PlacedClip, clip: Clip) -> Blend | SteppingTransition:
        """Return the track from the end of `old` into the clip, for a robot that tracks exactly."""
        heading = rotation.heading(old.frame(old.last).link_quat_w[self._robot.anchor])
        return self.plan(old, clip, old.last + 1, float(heading))

    def cycle_ticks(self, clips: Sequence[Clip]) -> int:
        """Return how many ticks it takes to play the clips in turn and come back to the first."""
        placed = PlacedClip(clips[0], 0, self._robot.anchor, 0.0, np.zeros(3))
        for clip in [*clips[1:], clips[0]]:
            placed = self.after(placed, clip).new
        return placed.start

    def _blend(self, old: Track, clip: Clip, tick: int, heading: float) -> Blend:
        anchor = self._robot.anchor
        anchor_pos_w = old.frame(tick).link_pos_w[anchor]
        length = BLEND_TICKS
        if self._robot.is_fixed:  # It may rest anywhere in its range, far from the clip's start.
            travel = abs(clip[0].joint_pos - old.frame(tick).joint_pos)
            speed = np.minimum(BLEND_JOINT_SPEED_RAD_S, 0.5 * self._robot.speed)
            length = max(length, ticks(float((travel / speed).max())))
        return Blend(
            old, PlacedClip(clip, tick + length, anchor, heading, anchor_pos_w), tick, length
        )

    def _steps(
        self, old: Track, clip: Clip, tick: int, heading: float, legs: Legs
    ) -> SteppingTransition:
        """Return a stepping transition, with the clip placed where its steps arrive."""
        anchor = self._robot.anchor
        first, last = old.frame(tick - 1), clip[0]
        start, end = Boundary.of(first, legs), Boundary.of(last, legs)
        spin = spin_angle(start) + spin_angle(end)
        # Apply a dead band: only the spin beyond `IGNORED_SPIN_RAD` counts.
        spin -= min(max(spin, -IGNORED_SPIN_RAD), IGNORED_SPIN_RAD)

        # `heading` is the anchor's, but the plan turns the root. The waist's twist is between them.
        anchor_quats = np.array([first.link_quat_w[anchor], last.link_quat_w[anchor]])
        anchor_headings = rotation.heading(anchor_quats)
        root_headings = [start.root[HEADING], end.root[HEADING]]
        start_twist, end_twist = poses.wrapped(anchor_headings - root_headings)
        turn = poses.wrapped(heading - anchor_headings[0]) + spin + start_twist - end_twist
        end_heading = start.root[HEADING] + turn
        plan = SteppingPlan(start, end.facing(end_heading), legs)

        to_anchor = (last.link_pos_w[anchor] - last.link_pos_w[self._robot.root])[:2]
        pos_w = plan.end_pos_w + poses.turned(to_anchor, end_heading - end.root[HEADING])
        new = PlacedClip(clip, tick - 1 + plan.ticks, anchor, heading + spin, np.append(pos_w, 0.0))
        return SteppingTransition(first, plan.poses(), new, tick)

    def _can_blend(self, old: Track, clip: Clip, tick: int) -> bool:
        """Return whether both ends are nearly at rest, and a blend would leave the feet in place.

        A blend lets the old track go on, so that must stay at rest for as long as it lasts.
        """
        if isinstance(old, SteppingTransition):
            return False
        robot = self._robot
        if not (self._is_at_rest(clip[0]) and self._is_at_rest(old.frame(tick - 1))):
            return False
        old_frames = old.frame(tick + np.arange(0, BLEND_TICKS, 10))
        heading = float(rotation.heading(old_frames.link_quat_w[0, robot.anchor]))
        anchor_pos_w = old_frames.link_pos_w[0, robot.anchor]
        new = PlacedClip(clip, 0, robot.anchor, heading, anchor_pos_w).frame(0)
        slide = np.linalg.norm((old_frames.link_pos_w - new.link_pos_w)[:, robot.feet], axis=-1)
        turn = rotation.angle(old_frames.link_quat_w[:, robot.feet], new.link_quat_w[robot.feet])
        return bool(slide.max() < MAX_FOOT_SLIDE_M and turn.max() < MAX_FOOT_TURN_RAD)

    def _is_at_rest(self, frame: Frame) -> bool:
        links = [self._robot.root, *self._robot.feet]
        speed = np.linalg.norm(frame.link_lin_vel_w[links], axis=-1).max()
        return bool(speed < REST_SPEED_M_S and abs(frame.joint_vel).max() < REST_JOINT_SPEED_RAD_S)


def joined(kinematics: Kinematics, clips: Sequence[Clip]) -> Clip:
    """Return the clips one after another, with the transitions that the reference stage plays.

    The first clip stays where it is. Each of the others is placed where its transition ends, as for
    a robot that faces exactly the way its reference does.
    """
    planner, anchor = _planner(kinematics), kinematics.robot.anchor
    first = clips[0][0]
    heading = float(rotation.heading(first.link_quat_w[anchor]))
    placed = PlacedClip(clips[0], 0, anchor, heading, first.link_pos_w[anchor])
    parts = [clips[0].frames]
    for clip in clips[1:]:
        track = planner.after(placed, clip)
        placed = track.new
        parts.append(track.frame(np.arange(track.start, placed.start)))
        parts.append(placed.frame(np.arange(placed.start, placed.last + 1)))
    frames = Frame(*(np.concatenate([getattr(part, name) for part in parts]) for name in FIELDS))
    return Clip("+".join(clip.name for clip in clips), frames)


@lru_cache(maxsize=1)
def _planner(kinematics: Kinematics) -> TransitionPlanner:
    """Return a planner for the robot, which is measured only once for many calls of `joined`."""
    return TransitionPlanner(kinematics)
