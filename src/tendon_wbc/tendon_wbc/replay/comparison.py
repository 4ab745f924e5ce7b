"""Compares one topic's replayed and recorded messages, and lists the ticks that are unverified."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tendon_wbc.math.arrays import HUGE
from tendon_wbc.signals import AppliedCommand, Array, JointTarget, ReferenceCommand


@dataclass
class UnverifiedSpan:
    """The ticks of a topic that could not be compared, and why. Both ends are included."""

    topic: str
    first_tick: int
    last_tick: int
    reason: str


class TopicComparison:
    """Counts the ticks at which a stage agrees with the bag, and finds its largest difference.

    After a loss, the stage's history may not be the recorded one. It is then in `doubt`, and its
    ticks are only listed, until it has agreed with the bag for as many ticks as it remembers.
    """

    def __init__(
        self,
        topic: str,
        names: list[str],
        history_ticks: int,
        tolerance: float,
        is_replaced: bool,
        max_doubt_ticks: float = math.inf,
    ) -> None:
        """`names` are those of the joints or the motors.

        `is_replaced` means that the user has overridden the stage, as with another policy. It is
        not expected to agree with the bag, so its doubt simply ends after `history_ticks`. A doubt
        also ends after `max_doubt_ticks`, and later disagreements then count as real differences.
        """
        self.topic, self.is_replaced = topic, is_replaced
        self._names, self._tolerance = names, tolerance
        self._history_ticks, self._max_doubt_ticks = history_ticks, max_doubt_ticks
        self.doubt: str | None = None
        self.spans: list[UnverifiedSpan] = []
        self.ticks_compared = self.ticks_differing = 0
        self._ticks_in_doubt = self._ticks_agreed = 0
        self.max_difference = -1.0  # It is negative until a tick has been compared.
        self._max_difference_at: tuple[int, str] | None = None
        self._first_differing_tick: int | None = None

    def mark_unverified(self, first: int, last: int, reason: str) -> None:
        """List these ticks as unverified, and put the stage in doubt if it has a history."""
        span = self.spans[-1] if self.spans else None
        if span and (self.doubt or span.last_tick + 1 >= first) and span.reason == reason:
            span.last_tick = last
        else:
            self.spans.append(UnverifiedSpan(self.topic, first, last, reason))
        self.doubt = reason if self._history_ticks else None
        self._ticks_in_doubt = self._ticks_agreed = 0

    def compare(
        self, tick: int, replayed: Any, recorded: Any, mismatch_reason: str | None = None
    ) -> bool:
        """Compare one tick, and return whether it counted.

        `mismatch_reason` is a known reason why the two may differ. With one, a difference marks the
        tick as unverified and puts the stage in doubt.
        """
        arrays, labels = _compared_values(replayed)
        recorded_arrays, recorded_labels = _compared_values(recorded)
        agrees, worst, difference = labels == recorded_labels, 0, 0.0
        if [array.tobytes() for array in arrays] != [array.tobytes() for array in recorded_arrays]:
            differences = [*map(_absolute_difference, arrays, recorded_arrays)]
            worst, difference = int(differences[0].argmax()), float(differences[0].max())
            agrees = agrees and all(part.max() <= self._tolerance for part in differences)
        if self.doubt:
            self._pass_tick_in_doubt(tick, agrees or self.is_replaced)
            return False
        if mismatch_reason and not agrees and not self.is_replaced:
            self.mark_unverified(tick, tick, mismatch_reason)
            return False
        self.ticks_compared += 1
        if not agrees:
            if not self.ticks_differing:
                self._first_differing_tick = tick
            self.ticks_differing += 1
        if difference > self.max_difference:
            self.max_difference, self._max_difference_at = difference, (tick, self._names[worst])
        return True

    def pass_unrecorded(self, tick: int) -> bool:
        """Count a tick of a stage that the recorded run lacked. Return whether it is trusted."""
        if self.doubt is None:
            return True
        self._pass_tick_in_doubt(tick, agrees=True)
        return False

    def content(self) -> dict[str, Any]:
        """Return this topic's entry in the report."""
        tick, name = self._max_difference_at or (None, None)
        return {
            "topic": self.topic,
            "ticks_compared": self.ticks_compared,
            "ticks_differing": self.ticks_differing,
            "first_differing_tick": self._first_differing_tick,
            "max_difference": self.max_difference if self.ticks_compared else None,
            "tick": tick,
            "name": name,
        }

    def _pass_tick_in_doubt(self, tick: int, agrees: bool) -> None:
        self.spans[-1].last_tick = tick
        self._ticks_agreed = self._ticks_agreed + 1 if agrees else 0
        self._ticks_in_doubt += 1
        if (
            self._ticks_agreed >= self._history_ticks
            or self._ticks_in_doubt > self._max_doubt_ticks
        ):
            self.doubt = None


def _compared_values(signal: Any) -> tuple[tuple[Array, ...], tuple[object, ...]]:
    """Return a signal's arrays, of which the first is the position, and its other fields."""
    if isinstance(signal, ReferenceCommand):
        frame = signal.frame
        links = frame.link_pos_w, frame.link_quat_w, frame.link_lin_vel_w, frame.link_ang_vel_w
        return (frame.joint_pos, frame.joint_vel, *links, signal.anchor_quat_w), (signal.in_clip,)
    servo = signal if isinstance(signal, JointTarget) else signal.servo
    labels = (signal.mode, signal.source, signal.late) if isinstance(signal, AppliedCommand) else ()
    return (servo.position, servo.kp, servo.kd), labels


def _absolute_difference(replayed: Array, recorded: Array) -> Array:
    """Return |replayed − recorded|. NaN equals NaN, and differs from any number by `HUGE`."""
    if replayed.shape != recorded.shape:
        return np.full(max(len(replayed), 1), HUGE)
    difference = abs(replayed - recorded)
    if not difference.max() < HUGE:
        same = (replayed == recorded) | (np.isnan(replayed) & np.isnan(recorded))
        difference = np.where(same, 0.0, np.fmin(difference, HUGE))
    return difference
