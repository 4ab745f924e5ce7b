"""The reference command generator G (equation 1): clips on request, standing in between."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from tendon_wbc import rotation
from tendon_wbc.motion.clip import Clip
from tendon_wbc.motion.tracks import Blend, Placed, Playhead
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import Array, Event, Frame, PlantState, ReferenceCommand, ticks

BLEND_TICKS = ticks(1.0)


class ReferenceStage:
    """Requests take effect at the next tick, and each leaves an event that names that tick."""

    def __init__(
        self,
        kinematics: Kinematics,
        standing: Clip,
        playlist: Sequence[Clip] = (),
        lead_in: int = 0,
    ) -> None:
        """A robot that is active from its first tick was put there in the playlist's first pose.

        With a `lead_in`, the playlist instead begins that many ticks after each activation.
        """
        self._lead_in, self._playlist, self._active = lead_in, playlist, 0
        self._kinematics = kinematics
        self._anchor = kinematics.robot.anchor
        self._standing = standing
        self._queue = deque(() if lead_in else playlist)
        self._playhead: Playhead | None = None
        self._interrupt = False
        self._tick = self._standing_from = 0
        self.current: Placed | None = None
        self.events: list[Event] = []

    @property
    def is_standing(self) -> bool:
        """Whether no clip is playing or waiting, and the way out of the last one has ended."""
        returning = self._playhead is not None and self._tick < self._standing_from
        return self.current is None and not self._queue and not returning

    def play(self, clip: Clip) -> None:
        """In place of whatever is playing or waiting."""
        self.cancel()
        self._queue.append(clip)

    def cancel(self) -> None:
        self._queue.clear()
        self._interrupt = True

    def step(self, state: PlantState) -> ReferenceCommand:
        self._tick = tick = state.tick
        anchor_quat_w = self._kinematics.measured_anchor(state.sensors)
        self._active = self._active + 1 if state.mode == "active" else 0
        if 0 < self._active == self._lead_in:
            self._queue.extend(self._playlist)
        if tick >= 0 and (state.mode != "active" or state.fallback):
            self.cancel()  # What was asked for before must not start by itself later.

        ended = self.current is not None and (self._interrupt or tick > self.current.last)
        if self.current and ended:
            self._note(state, "finish" if tick > self.current.last else "cancel", self.current)
            self.current = None
        self._interrupt = False

        if state.mode != "active":
            self._playhead = None
            frame = self._place(self._standing, tick, anchor_quat_w, None).frame(tick)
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

    def _next_track(self, state: PlantState, facing: Array, ended: bool) -> Placed | Blend:
        tick, playhead = state.tick, self._playhead
        track = playhead.track if playhead else self._place(self._standing, tick, facing, None)
        if self.current is None and self._queue:
            spawned = playhead is None and tick == 0
            start = tick if spawned else tick + BLEND_TICKS
            self.current = self._place(self._queue.popleft(), start, facing, track.frame(tick))
            self._note(state, "play", self.current)
            return self.current if spawned else Blend(track, self.current, tick, BLEND_TICKS)
        if not ended:
            return track
        stand = self._place(self._standing, tick, facing, track.frame(tick))
        self._standing_from = tick + BLEND_TICKS
        return Blend(track, stand, tick, BLEND_TICKS)

    def _place(self, clip: Clip, start: int, anchor_quat_w: Array, after: Frame | None) -> Placed:
        """Facing the way the robot does, and going on from where the last reference was."""
        heading = float(np.nan_to_num(rotation.heading(anchor_quat_w)))
        pos_w = np.zeros(3) if after is None else after.link_pos_w[self._anchor]
        return Placed(clip, start, self._anchor, heading, pos_w)

    def _note(self, state: PlantState, kind: str, placed: Placed) -> None:
        self.events.append(Event(state.run_id, state.tick, kind, placed.clip.name))
