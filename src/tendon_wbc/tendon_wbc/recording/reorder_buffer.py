"""The part of the recorder that needs no ROS: it writes messages in the order of their sending."""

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

IN_FLIGHT_NS = 2_000_000
"""A message sent this recently waits for the next batch, since an earlier one may yet arrive."""
CLOCK_STEP_NS = 1_000_000
"""The wall clock has been stepped if it has moved by this much against the monotonic one."""


class ReceivedMessage(NamedTuple):
    """A message with its time of sending on the wall clock.

    `number` counts a publisher's messages from 1, and is None if the middleware does not count.
    """

    topic: Topic[Any]
    sent_ns: int
    number: int | None
    data: bytes


class MessageWriter(Protocol):
    """The interface of `BagWriter`, which the rosbag2 recorder also implements."""

    @property
    def lost(self) -> Counter[str]: ...
    @property
    def writing(self) -> bool: ...
    def write(self, topic: Topic[Any], time_ns: int, data: bytes) -> None: ...
    def count_lost(self, topic: Topic[Any], count: int) -> None: ...
    def close(self) -> None: ...


WriterFactory = Callable[[Path, Sequence[Topic[Any]], str, bool], MessageWriter]
"""Takes the folder, the topics, the namespace, and whether losses are counted."""


class LossCounter:
    """Counts the sequence numbers that one topic's publishers skip.

    rclpy does not say who published a message, so each is credited to the publisher whose last
    number is nearest below its own. A wrong guess delays the count until both publishers have sent
    again, and never makes it too high.
    """

    def __init__(self) -> None:
        self._next_numbers: list[int] = []

    def lost_before(self, number: int) -> int:
        """Return how many messages were lost just before the one with this number."""
        publisher = bisect_right(self._next_numbers, number) - 1
        if publisher < 0:
            self._next_numbers.insert(0, number + 1)
            return max(number - 1, 0)
        lost = number - self._next_numbers[publisher]
        self._next_numbers[publisher] = number + 1
        return lost


class LogClock:
    """The clock of a bag: it starts at the wall clock's time, and is never stepped."""

    def __init__(
        self,
        wall_ns: Callable[[], int] = time.time_ns,
        steady_ns: Callable[[], int] = time.monotonic_ns,
    ) -> None:
        self._wall_ns, self._steady_ns = wall_ns, steady_ns
        self._origin_ns = wall_ns() - steady_ns()
        self._wall_offset_ns = 0

    def now(self) -> int:
        return self._origin_ns + self._steady_ns()

    def from_wall_clock(self, stamps_ns: Sequence[int]) -> list[int]:
        """Return the log times of recent stamps of the wall clock.

        If the wall clock has just been stepped, a stamp may be from before or after the step. It
        is converted with the old offset or the new one, whichever puts it nearer to the present.
        """
        before, wall, now = self.now(), self._wall_ns(), self.now()
        offsets = [self._wall_offset_ns]
        if not before - CLOCK_STEP_NS <= wall - self._wall_offset_ns <= now + CLOCK_STEP_NS:
            self._wall_offset_ns = wall - now
            offsets.append(self._wall_offset_ns)
        ages = (min((now - stamp + offset for offset in offsets), key=abs) for stamp in stamps_ns)
        return [now - max(age, 0) for age in ages]


class _HeldMessage(NamedTuple):
    log_time_ns: int
    lost_before: int
    message: ReceivedMessage


class ReorderBuffer:
    """Takes messages in batches, topic by topic, and writes them to a bag in order of time.

    The bag opens once a probe has come on every topic, so that it starts at tick 0, and a graph
    that never starts leaves no folder.
    """

    def __init__(
        self,
        folder: Path,
        recorded: Sequence[Topic[Any]],
        namespace: str,
        clock: LogClock,
        open_writer: WriterFactory = BagWriter,
    ) -> None:
        self._folder, self._topics, self._namespace = folder, recorded, namespace
        self._clock, self._open_writer = clock, open_writer
        self._silent_topics = {topic for topic in recorded if topic.probed}
        self._losses: dict[Topic[Any], LossCounter] = defaultdict(LossCounter)
        self._latest_ns = dict.fromkeys(recorded, 0)
        self._held: list[_HeldMessage] = []
        self.bag: MessageWriter | None = None

    def add(self, batch: Sequence[ReceivedMessage], began_ns: int) -> None:
        """Add a batch of messages, and write those that no earlier message can still precede.

        The batch holds all that had arrived by the log time `began_ns`, and the messages of each
        topic are in their order of arrival.
        """
        self._silent_topics.difference_update(message.topic for message in batch)
        times = self._clock.from_wall_clock([message.sent_ns for message in batch])
        for message, time_ns in zip(batch, times, strict=True):
            topic = message.topic
            is_probe = cdr.stamp(message.data, topic.signal).tick == PROBE_TICK
            if self._silent_topics and not (is_probe or topic.latched):
                continue  # The run began without us. It shows as lost when the next one comes.
            lost = self._losses[topic].lost_before(message.number) if message.number else 0
            if is_probe:
                continue
            if topic.probed:  # It has one publisher, whose order holds whatever the clock did.
                self._latest_ns[topic] = time_ns = max(time_ns, self._latest_ns[topic])
            self._held.append(_HeldMessage(time_ns, lost, message))
        if not self._silent_topics:
            self._write(began_ns - IN_FLIGHT_NS)

    def close(self) -> None:
        if self.bag:
            self._write(self._clock.now())
            self.bag.close()

    def _write(self, until_ns: int) -> None:
        held = sorted(self._held, key=lambda entry: entry.log_time_ns)
        if self.bag is None:
            run_info = next(entry for entry in held if entry.message.topic == topics.RUN_INFO)
            is_counted = bool(run_info.message.number)
            self.bag = self._open_writer(self._folder, self._topics, self._namespace, is_counted)
            held.remove(run_info)
            self.bag.write(topics.RUN_INFO, until_ns, run_info.message.data)
        due = bisect_right(held, until_ns, key=lambda entry: entry.log_time_ns)
        for time_ns, lost, message in held[:due]:
            if lost:
                self.bag.count_lost(message.topic, lost)
            self.bag.write(message.topic, time_ns, message.data)
        self._held = held[due:]
