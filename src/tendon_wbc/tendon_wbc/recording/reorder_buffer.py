"""The recorder without ROS: batches of what it hears become a bag, in the order of sending."""

import time
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from tendon_wbc.recording.writer import BagWriter
from tendon_wbc.signals import PROBE_TICK
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.topics import Topic

UNDER_WAY_NS = 2_000_000
"""A message sent this recently waits for the next batch, since an earlier one may yet arrive."""
STEP_NS = 1_000_000


class ReceivedMessage(NamedTuple):
    """`sent_ns` is by the wall clock. A publisher numbers from 1, if its middleware can."""

    topic: Topic[Any]
    sent_ns: int
    number: int | None
    data: bytes


class MessageWriter(Protocol):
    """What is asked of `BagWriter`, or of another in its place."""

    @property
    def lost(self) -> Counter[str]: ...
    @property
    def writing(self) -> bool: ...
    def write(self, topic: Topic[Any], time_ns: int, data: bytes) -> None: ...
    def lose(self, topic: Topic[Any], count: int) -> None: ...
    def close(self) -> None: ...


Opener = Callable[[Path, Sequence[Topic[Any]], str, bool], MessageWriter]


class LossCounter:
    """Counts the numbers that one topic's publishers skip.

    rclpy does not say who published a message, so each goes to the publisher that it follows most
    closely. A wrong guess delays the count until both have published again, and never raises it.
    """

    def __init__(self) -> None:
        self._expected: list[int] = []

    def before(self, number: int) -> int:
        if not (index := bisect_right(self._expected, number)):
            self._expected.insert(0, number + 1)
            return max(number - 1, 0)
        missed, self._expected[index - 1] = number - self._expected[index - 1], number + 1
        return missed


class LogClock:
    """Log time: the wall clock as it stood at first, which from then on is never stepped."""

    def __init__(
        self,
        wall_ns: Callable[[], int] = time.time_ns,
        steady_ns: Callable[[], int] = time.monotonic_ns,
    ) -> None:
        self._wall_ns, self._steady_ns = wall_ns, steady_ns
        self._origin = wall_ns() - steady_ns()
        self._step = 0

    def now(self) -> int:
        return self._origin + self._steady_ns()

    def place(self, stamps: Sequence[int]) -> list[int]:
        """Recent times by the wall clock. If it has just been stepped, each is of either side."""
        before, wall, now = self.now(), self._wall_ns(), self.now()
        steps = [self._step]
        if not before - STEP_NS <= wall - self._step <= now + STEP_NS:
            self._step = wall - now
            steps.append(self._step)
        ages = (min((now - stamp + step for step in steps), key=abs) for stamp in stamps)
        return [now - max(age, 0) for age in ages]


class ReorderBuffer:
    """The bag opens once a probe has come on every topic, so that it starts at tick 0."""

    def __init__(
        self,
        folder: Path,
        recorded: Sequence[Topic[Any]],
        namespace: str,
        timeline: LogClock,
        opener: Opener = BagWriter,
    ) -> None:
        self._folder, self._topics, self._namespace = folder, recorded, namespace
        self._timeline, self._opener = timeline, opener
        self._unheard = {topic for topic in recorded if topic.probed}
        self._losses: dict[Topic[Any], LossCounter] = defaultdict(LossCounter)
        self._latest = dict.fromkeys(recorded, 0)
        self._held: list[tuple[int, int, ReceivedMessage]] = []
        """Each with its log time, and how many were lost just before it."""
        self.bag: MessageWriter | None = None

    def add(self, batch: Sequence[ReceivedMessage], began_ns: int) -> None:
        """`batch` has all that had arrived by `began_ns`, each topic's in the order of arrival."""
        self._unheard.difference_update(heard.topic for heard in batch)
        times = self._timeline.place([heard.sent_ns for heard in batch])
        for heard, time_ns in zip(batch, times, strict=True):
            topic, probe = heard.topic, cdr.stamp(heard.data)[1] == PROBE_TICK
            if self._unheard and not (probe or topic.latched):
                continue  # The run began without us. It shows as lost when the next one comes.
            missed = self._losses[topic].before(heard.number) if heard.number else 0
            if not probe:
                if topic.probed:  # Its one publisher's order holds, whatever the clock did.
                    self._latest[topic] = time_ns = max(time_ns, self._latest[topic])
                self._held.append((time_ns, missed, heard))
        if not self._unheard:
            self._write(began_ns - UNDER_WAY_NS)

    def close(self) -> None:
        if self.bag:
            self._write(self._timeline.now())
            self.bag.close()

    def _write(self, until_ns: int) -> None:
        held = sorted(self._held, key=lambda own: own[0])
        if self.bag is None:  # Only now, so that a graph that never starts leaves no folder.
            first = next(own for own in held if own[2].topic == topics.RUN_INFO)
            counted = bool(first[2].number)
            self.bag = self._opener(self._folder, self._topics, self._namespace, counted)
            held.remove(first)
            self.bag.write(topics.RUN_INFO, until_ns, first[2].data)
        due = bisect_right(held, until_ns, key=lambda own: own[0])
        for time_ns, missed, heard in held[:due]:
            if missed:
                self.bag.lose(heard.topic, missed)
            self.bag.write(heard.topic, time_ns, heard.data)
        self._held = held[due:]
