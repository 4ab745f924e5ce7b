"""One topic's comparison: the largest difference, and the ticks of which nothing can be said."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tendon_wbc.math.arrays import HUGE
from tendon_wbc.signals import AppliedCommand, Array, JointTarget, ReferenceCommand


@dataclass
class UnverifiedSpan:
    """Both ends are included."""

    topic: str
    first_tick: int
    last_tick: int
    reason: str


class TopicComparison:
    """A stage whose memory may not be the recorded one is in doubt, and its ticks are only listed.

    The doubt ends when it has agreed with the bag for as many ticks as it remembers. A stage that
    was `changed` cannot agree, so its doubt ends when that many ticks have passed. One that
    goes on disagreeing for longer than its `patience` really differs.
    """

    def __init__(
        self, topic: str, names: list[str], memory: int, tolerance: float, changed: bool
    ) -> None:
        self.topic, self.changed = topic, changed
        self._names, self._memory, self._tolerance = names, memory, tolerance
        self.doubt: str | None = None
        self.patience, self._doubted = math.inf, 0
        self.spans: list[UnverifiedSpan] = []
        self.compared = self.differing = self._agreed = 0
        self.largest = -1.0
        self._where: tuple[int, str] | None = None
        self._first_differing: int | None = None

    def lose(self, first: int, last: int, reason: str) -> None:
        span = self.spans[-1] if self.spans else None
        if span and (self.doubt or span.last_tick + 1 >= first) and span.reason == reason:
            span.last_tick = last
        else:
            self.spans.append(UnverifiedSpan(self.topic, first, last, reason))
        self.doubt, self._agreed, self._doubted = reason if self._memory else None, 0, 0

    def compare(self, tick: int, ours: Any, recorded: Any, excuse: str | None = None) -> bool:
        """Whether the tick counted. With an `excuse`, a difference begins a doubt."""
        (arrays, words), theirs = _parts(ours), _parts(recorded)
        agrees, worst, largest = words == theirs[1], 0, 0.0
        if [own.tobytes() for own in arrays] != [own.tobytes() for own in theirs[0]]:
            apart = [*map(_apart, arrays, theirs[0])]
            worst, largest = int(apart[0].argmax()), float(apart[0].max())
            agrees = agrees and max(own.max() for own in apart) <= self._tolerance
        if self.doubt:
            self._settle(tick, agrees or self.changed)
            return False
        if excuse and not agrees and not self.changed:
            self.lose(tick, tick, excuse)
            return False
        self.compared += 1
        if not agrees:
            self._first_differing = self._first_differing if self.differing else tick
            self.differing += 1
        if largest > self.largest:
            self.largest, self._where = largest, (tick, self._names[worst])
        return True

    def unmatched(self, tick: int) -> bool:
        """The same for a stage that the recorded run did not have."""
        sure = self.doubt is None
        if not sure:
            self._settle(tick, True)
        return sure

    def content(self) -> dict[str, Any]:
        tick, name = self._where or (None, None)
        return {
            "topic": self.topic,
            "ticks_compared": self.compared,
            "ticks_differing": self.differing,
            "first_differing_tick": self._first_differing,
            "max_difference": self.largest if self.compared else None,
            "tick": tick,
            "name": name,
        }

    def _settle(self, tick: int, agrees: bool) -> None:
        self.spans[-1].last_tick = tick
        self._agreed = self._agreed + 1 if agrees else 0
        self._doubted += 1
        if self._agreed >= self._memory or self._doubted > self.patience:
            self.doubt = None


def _parts(signal: Any) -> tuple[tuple[Array, ...], tuple[object, ...]]:
    """Its arrays, of which the first is the position, and what is not a number."""
    if isinstance(signal, ReferenceCommand):
        own = signal.frame
        links = own.link_pos_w, own.link_quat_w, own.link_lin_vel_w, own.link_ang_vel_w
        return (own.joint_pos, own.joint_vel, *links, signal.anchor_quat_w), (signal.in_clip,)
    servo = signal if isinstance(signal, JointTarget) else signal.servo
    words = (signal.mode, signal.source, signal.late) if isinstance(signal, AppliedCommand) else ()
    return (servo.position, servo.kp, servo.kd), words


def _apart(ours: Array, theirs: Array) -> Array:
    """NaN agrees with NaN only. Against a number, it is `HUGE` away."""
    if ours.shape != theirs.shape:
        return np.full(max(len(ours), 1), HUGE)
    apart = abs(ours - theirs)
    if not apart.max() < HUGE:
        same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
        apart = np.where(same, 0.0, np.fmin(apart, HUGE))
    return apart
