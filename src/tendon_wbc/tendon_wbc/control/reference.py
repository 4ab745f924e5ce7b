"""The reference command generator G (equation 1): clips on request, standing in between."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from tendon_wbc.math import rotation
from tendon_wbc.motion.clip import Clip
from tendon_wbc.motion.tracks import PlacedClip, Playhead, Track
from tendon_wbc.motion.transitions import TransitionPlanner
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import Array, Event, EventKind, PlantState, ReferenceCommand


class ReferenceStage:
    """Gives each tick's reference frame: of a clip, of a transition, or of standing.

    Requests take effect at the next tick, and each leaves an event that names that tick.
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
        no transition. With `steps`, transitions take steps where a blend would slide the feet.
        """
        self._lead_in, self._playlist = lead_in, playlist
        self._ticks_active = 0
        self._kinematics = kinematics
        self._anchor = kinematics.robot.anchor
        self._standing = standing
        self._takes_steps, self._planner = steps, TransitionPlanner(kinematics, steps)
        self._queue = deque(() if lead_in else playlist)
        self._playhead: Playhead | None = None
        self._is_cancelled = False
        self._tick = self._standing_from = 0
        self.current: PlacedClip | None = None
        self.events: list[Event] = []

    @property
    def is_standing(self) -> bool:
        """Whether no clip is playing or waiting, and the transition to standing has ended."""
        return self.current is None and not self._queue and self._tick >= self._standing_from

    def play(self, clip: Clip) -> None:
        """Play this clip next, in place of whatever is playing or waiting."""
        self.cancel()
        self._queue.append(clip)

    def cancel(self) -> None:
        """Drop whatever is playing or waiting, and return to standing."""
        self._queue.clear()
        self._is_cancelled = True

    def step(self, state: PlantState) -> ReferenceCommand:
        """Return the reference for this state's tick."""
        self._tick = tick = state.tick
        anchor_quat_w = self._kinematics.measured_anchor(state.sensors)
        self._ticks_active = self._ticks_active + 1 if state.mode == "active" else 0
        if self._lead_in > 0 and self._ticks_active == self._lead_in:
            self._queue.extend(self._playlist)
        is_probe = tick < 0
        if not is_probe and (state.mode != "active" or state.fallback):
            self.cancel()  # An earlier request must not start playing when the robot recovers.

        ended = None
        if self.current and (self._is_cancelled or tick > self.current.last):
            ended, self.current = self.current, None
            self._add_event(
                state, EventKind.FINISH if tick > ended.last else EventKind.CANCEL, ended
            )
        self._is_cancelled = False

        if state.mode != "active":
            self._playhead, self._standing_from = None, tick
            frame = self._place(self._standing, tick, anchor_quat_w).frame(tick)
            return ReferenceCommand(state, frame, anchor_quat_w, in_clip=False, playing=False)

        if self._playhead is None or ended or (self.current is None and self._queue):
            self._playhead = Playhead(self._next_track(state, anchor_quat_w, ended))
        current = self.current
        return ReferenceCommand(
            state,
            self._playhead.frame(tick),
            anchor_quat_w,
            in_clip=current is not None and tick >= current.start,
            playing=bool(self._queue) or (current is not None and tick < current.last),
        )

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
            if playhead is None and tick == 0:
                pos_w = track.frame(tick).link_pos_w[self._anchor]
                track = self.current = PlacedClip(
                    clip, tick, self._anchor, _heading(anchor_quat_w), pos_w
                )
            else:
                track = self._planner.plan(track, clip, begin, _heading(anchor_quat_w))
                self.current = track.new
            self._add_event(state, EventKind.PLAY, self.current)
        elif ended:
            track = self._planner.plan(track, self._standing, begin, _heading(anchor_quat_w))
            self._standing_from = track.new.start
        return track

    def _place(self, clip: Clip, start: int, anchor_quat_w: Array) -> PlacedClip:
        """Return the clip at the origin, facing the way the robot does."""
        return PlacedClip(clip, start, self._anchor, _heading(anchor_quat_w), np.zeros(3))

    def _add_event(self, state: PlantState, kind: EventKind, placed: PlacedClip) -> None:
        self.events.append(Event(state.run_id, state.tick, kind, placed.clip.name))


def _heading(anchor_quat_w: Array) -> float:
    """Return the robot's heading in rad, or 0 if its sensors have failed."""
    return float(np.nan_to_num(rotation.heading(anchor_quat_w)))
