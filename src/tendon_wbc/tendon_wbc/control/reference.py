"""The reference command generator G (equation 1): clips or a stream, and standing in between."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from tendon_wbc.control.resting_pose import RestingPose
from tendon_wbc.math import rotation
from tendon_wbc.motion.clip import Clip
from tendon_wbc.motion.clip import standing as standing_at
from tendon_wbc.motion.followed_stream import FollowedStream
from tendon_wbc.motion.stream_buffer import StreamBuffer
from tendon_wbc.motion.tracks import PlacedClip, Playhead, Track
from tendon_wbc.motion.transitions import TransitionPlanner
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import (
    Array,
    Event,
    EventKind,
    Frame,
    PlantState,
    ReferenceCommand,
    StreamSample,
)

STREAM_NAME = "the stream"
"""What an event calls the live reference, where it would otherwise name a clip."""
MAX_SAMPLES_PER_TICK = 256


class ReferenceStage:
    """Gives each tick's reference frame: of a clip, a stream, a transition, or standing.

    Requests take effect at the next tick, and each leaves an event that names that tick. When a
    motion ends for any reason, a fixed base does not return to standing, but holds where it is.
    """

    def __init__(
        self,
        kinematics: Kinematics,
        standing: Clip,
        playlist: Sequence[Clip] = (),
        lead_in: int = 0,
        steps: bool = False,
    ) -> None:
        """The playlist begins `lead_in` ticks after each activation, or at once if that is 0.

        A robot that is active at tick 0 has been set down in the playlist's first pose, and needs
        no transition, unless its base is fixed. With `steps`, transitions take steps where a blend
        would slide the feet.
        """
        self._lead_in, self._playlist = lead_in, playlist
        self._ticks_active = 0
        self._kinematics = kinematics
        self._anchor, self._is_fixed = kinematics.robot.anchor, kinematics.robot.is_fixed
        self._standing, self._last_joint_pos = standing, standing[0].joint_pos
        self._resting_pose = (
            RestingPose(kinematics.robot, self._last_joint_pos) if self._is_fixed else None
        )
        self._takes_steps, self._planner = steps, TransitionPlanner(kinematics, steps)
        self._queue = deque(() if lead_in else playlist)
        self._playhead: Playhead | None = None
        self._is_cancelled = self._is_follow_requested = False
        self._tick = self._standing_from = 0
        self._state: PlantState | None = None
        self._samples: list[StreamSample] = []
        self._followed: FollowedStream | None = None
        self.stream = StreamBuffer(kinematics)
        self.is_prepared = False
        self.current: PlacedClip | None = None
        self.events: list[Event] = []

    @property
    def is_standing(self) -> bool:
        """Whether nothing is playing or waiting, and the transition to standing has ended."""
        is_idle = self.current is None and not self._queue and not self.is_following
        return is_idle and self._tick >= self._standing_from

    @property
    def is_following(self) -> bool:
        return self._followed is not None

    def play(self, clip: Clip) -> None:
        """Play this clip next, in place of whatever is playing or waiting."""
        self.cancel()
        self._queue.append(clip)

    def cancel(self) -> None:
        """Drop whatever is playing, waiting or being followed, and return to standing."""
        self._queue.clear()
        self._is_cancelled, self._is_follow_requested = True, False

    def receive(self, sample: StreamSample) -> None:
        """Take in a frame of the stream. The next command carries it, so that a bag records it."""
        has_begun = self._state is not None and self._state.tick >= 0
        if has_begun and len(self._samples) < MAX_SAMPLES_PER_TICK:
            self._samples.append(sample)
            self.stream.add(sample)

    def prepare(self) -> None:
        """Do the stream's work for the next tick now, so that `step` answers sooner.

        `step` gives the same result with or without this, if no frame is received in between.
        """
        if not self.is_prepared:
            self.is_prepared = True
            self.stream.advance(self._tick + 1)
            if self._followed and not self.stream.problem:
                self._followed.prepare(self._tick + 1)

    def follow_refusal(self) -> str | None:
        """Return why the stream cannot be followed from now on, or None if it can."""
        state = self._state
        if state is None or state.tick < 0:
            return "the run has not begun"
        if refusal := motion_refusal(state):
            return refusal
        if self.is_following:
            return "the robot is following the stream already"
        if not self.is_standing:
            if self._is_fixed:
                return "a trajectory is playing; cancel it, or wait for its end"
            return "the robot is not standing yet; cancel the clip, or wait for its end"
        return self.stream.problem or self.stream.starting_pose_problem()

    def follow(self) -> None:
        """Follow the stream from the next tick on, unless there is a `follow_refusal` by then."""
        self._is_follow_requested = True

    def step(self, state: PlantState) -> ReferenceCommand:
        """Return the reference for this state's tick."""
        self.prepare()
        if state.tick != self._tick + 1:
            self.stream.advance(state.tick)
        self._state, self._tick, self.is_prepared = state, state.tick, False
        anchor_quat_w = self._kinematics.measured_anchor(state.sensors)
        self._ticks_active = self._ticks_active + 1 if state.mode == "active" else 0
        if self._lead_in > 0 and self._ticks_active == self._lead_in:
            self._queue.extend(self._playlist)
        is_probe = state.tick < 0
        if not is_probe and motion_refusal(state):
            self.cancel()  # An earlier request must not start playing when the robot recovers.
        samples, self._samples = self._samples, []
        if self._resting_pose:
            self._update_resting_pose(self._resting_pose, state)

        ended = self._end_clip(state) or self._end_following(state)
        self._is_cancelled = False
        frame = self._frame(state, anchor_quat_w, ended)
        self._last_joint_pos = frame.joint_pos
        current, followed = self.current, self._followed
        if followed:
            in_clip, playing = followed.is_blended_in, True
        else:
            in_clip = current is not None and state.tick >= current.start
            playing = state.mode == "active" and (
                bool(self._queue) or (current is not None and state.tick < current.last)
            )
        return ReferenceCommand(state, frame, anchor_quat_w, in_clip, playing, samples)

    def _end_clip(self, state: PlantState) -> PlacedClip | None:
        """End the present clip if it is over or cancelled, and then return it."""
        ended = self.current
        if ended is None or not (self._is_cancelled or state.tick > ended.last):
            return None
        self.current = None
        kind = EventKind.FINISH if state.tick > ended.last else EventKind.CANCEL
        self._add_event(state, kind, ended.clip.name)
        return ended

    def _end_following(self, state: PlantState) -> PlacedClip | None:
        """Stop following on request or on a problem, and then return the last frame as a clip."""
        if self._followed is None:
            return None
        if self._is_cancelled:
            self._add_event(state, EventKind.CANCEL, STREAM_NAME)
        elif self.stream.problem:
            self._add_event(state, EventKind.STREAM_LOST, self.stream.problem)
        else:
            return None
        ended, self._followed = self._followed.last_frame(), None
        self._playhead = Playhead(ended)
        return ended

    def _frame(self, state: PlantState, anchor_quat_w: Array, ended: PlacedClip | None) -> Frame:
        tick = state.tick
        if state.mode != "active":
            self._playhead, self._standing_from = None, tick
            return self._place(self._standing, tick, anchor_quat_w).frame(tick)
        if self._playhead is None or ended or (self.current is None and self._queue):
            self._playhead = Playhead(self._next_track(state, anchor_quat_w, ended))
        if self._is_follow_requested:
            self._begin_following(state, self._playhead)
        return (self._followed or self._playhead).frame(tick)

    def _update_resting_pose(self, resting_pose: RestingPose, state: PlantState) -> None:
        """Let a fixed base that is not active stand in the pose that its motors are holding."""
        joint_pos = resting_pose.update(state, self._last_joint_pos)
        if state.mode != "active" and not np.array_equal(joint_pos, self._standing[0].joint_pos):
            self._standing = standing_at(self._kinematics, joint_pos)

    def _begin_following(self, state: PlantState, standing: Playhead) -> None:
        self._is_follow_requested = False
        if refusal := self.follow_refusal():
            self._add_event(state, EventKind.STREAM_LOST, refusal)
            return
        frame = standing.frame(state.tick)
        self._followed = FollowedStream(self._kinematics, self.stream, frame, state.tick)
        self._add_event(state, EventKind.FOLLOW, STREAM_NAME)

    def _next_track(
        self, state: PlantState, anchor_quat_w: Array, ended: PlacedClip | None
    ) -> Track:
        """Return the track into the next clip or to standing, aligned with the robot's heading."""
        tick, playhead = state.tick, self._playhead
        track = playhead.track if playhead else self._place(self._standing, tick, anchor_quat_w)
        # Steps go on from the clip's last frame even if the tick after it was skipped.
        begin = min(tick, ended.last + 1) if self._takes_steps and playhead and ended else tick
        if self.current is None and self._queue:
            clip = self._queue.popleft()
            if playhead is None and tick == 0 and not self._is_fixed:
                pos_w = track.frame(tick).link_pos_w[self._anchor]
                track = self.current = PlacedClip(
                    clip, tick, self._anchor, _heading(anchor_quat_w), pos_w
                )
            else:
                track = self._planner.plan(track, clip, begin, _heading(anchor_quat_w))
                self.current = track.new
            self._add_event(state, EventKind.PLAY, clip.name)
        elif ended and self._is_fixed:
            track, self._standing_from = self._place(_held(track, tick), tick, anchor_quat_w), tick
        elif ended:
            track = self._planner.plan(track, self._standing, begin, _heading(anchor_quat_w))
            self._standing_from = track.new.start
        return track

    def _place(self, clip: Clip, start: int, anchor_quat_w: Array) -> PlacedClip:
        """Return the clip at the origin, facing the way the robot does."""
        return PlacedClip(clip, start, self._anchor, _heading(anchor_quat_w), np.zeros(3))

    def _add_event(self, state: PlantState, kind: EventKind, detail: str) -> None:
        self.events.append(Event(state.run_id, state.tick, kind, detail))


def motion_refusal(state: PlantState) -> str | None:
    """Return why the supervisor's state allows no motion to begin, or None if it allows one."""
    if state.mode != "active":
        return f"the mode is {state.mode}, not active"
    if state.fallback:
        return "the supervisor has fallen back; choose a mapping again first"
    return None


def _held(track: Track, tick: int) -> Clip:
    """Return a clip of one frame, which rests in the pose that the track has at this tick."""
    return Clip("held", track.frame(np.array([tick]))).held_at(0)


def _heading(anchor_quat_w: Array) -> float:
    """Return the robot's heading in rad, or 0 if its sensors have failed."""
    return float(np.nan_to_num(rotation.heading(anchor_quat_w)))
