"""Reads a bag tick by tick.

Like the stages of the recorded run, it ignores messages from a second publisher on a topic.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import Any, NamedTuple

from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.records import Record
from tendon_wbc.signals import Event, EventKind, PlantState, Signal, ticks
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.publishers import PublisherFilter
from tendon_wbc.transport.topics import Topic

WINDOW_TICKS = ticks(10.0)
"""A message counts as lost if it is more than this many ticks behind the newest read so far."""
ENDING_TICKS = 3
"""In a bag that stops short, the events of this many last ticks may not have been written."""


@dataclass
class RecordedTick:
    """The messages that a bag holds of one tick."""

    number: int
    signals: dict[Topic[Any], Any] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    lost: set[Topic[Any]] = field(default_factory=set)
    """The topics whose message may have been published but is not in the bag.

    On any other absent topic, nothing was published at this tick.
    """
    has_all_events: bool = True

    def get(self, topic: Topic[Signal]) -> Signal | None:
        return self.signals.get(topic)

    def state(self) -> PlantState | None:
        """Return the tick's state, or if that was lost, the copy in a stage's answer."""
        answer = self.get(topics.REFERENCE) or self.get(topics.TARGET)
        return self.get(topics.STATE) or (answer.state if answer else None)

    def has(self, kind: EventKind) -> bool:
        return any(event.kind == kind for event in self.events)


class _Message(NamedTuple):
    topic: Topic[Any]
    tick: int
    record: Record
    is_consecutive: bool
    """Whether it is certain that nothing was published between the last one and this."""


class TickReader:
    """Yields each tick of which a bag holds anything.

    It reads the bag twice, since a loss shows only in the message after it.
    """

    def __init__(self, bag: Bag, run_id: int, expected: list[Topic[Any]]) -> None:
        """`expected` are the topics to read, each of which normally has a message in every tick."""
        self._bag, self._run_id, self._expected = bag, run_id, expected
        self._gaps: dict[Topic[Any], list[tuple[int, int]]] = defaultdict(list)
        """The ranges of ticks [start, stop) in which each topic may have lost messages."""
        self._last_ticks: dict[Topic[Any], int] = defaultdict(lambda: -1)
        self._has_all_events = self._is_counted = True
        self._has_shutdown = False
        for topic, tick, record, is_consecutive in self._messages():
            self._is_counted &= record.sequence is not None
            if topic is topics.EVENTS:
                self._has_all_events &= is_consecutive
                self._has_shutdown |= bag.decode(record, topics.EVENTS).kind == EventKind.SHUTDOWN
                continue
            if not is_consecutive and tick > self._last_ticks[topic] + 1:
                self._gaps[topic].append((self._last_ticks[topic] + 1, tick))
            self._last_ticks[topic] = tick
        self._last_tick = max(self._last_ticks.values(), default=-1)

    def __iter__(self) -> Iterator[RecordedTick]:
        waiting: dict[int, list[_Message]] = {}
        numbers: list[int] = []  # A heap of the ticks that are waiting.
        for message in self._messages():
            if message.tick not in waiting:
                waiting[message.tick] = []
                heappush(numbers, message.tick)
                while numbers[0] < message.tick - WINDOW_TICKS:
                    oldest = heappop(numbers)
                    yield self._tick(oldest, waiting.pop(oldest))
            waiting[message.tick].append(message)
        for number in sorted(waiting):
            yield self._tick(number, waiting.pop(number))

    def _messages(self) -> Iterator[_Message]:
        """Yield the run's messages that the graph used, unless they were recorded too late."""
        streams = {topic: _TopicStream(topic) for topic in [topics.EVENTS, *self._expected]}
        newest = 0
        for topic, (run_id, tick), record in self._bag.messages(streams):
            stream = streams[topic]
            stream.count(record.sequence)
            if run_id != self._run_id or tick < 0:
                continue
            if topic is not topics.EVENTS and not stream.accepts(record.data, tick):
                continue
            newest = max(newest, tick)
            if tick < newest - WINDOW_TICKS:
                stream.is_unbroken = False
                continue
            yield _Message(topic, tick, record, stream.is_unbroken)
            stream.is_unbroken = True

    def _tick(self, number: int, messages: list[_Message]) -> RecordedTick:
        is_near_cut = not self._has_shutdown and number > self._last_tick - ENDING_TICKS
        has_all_events = self._has_all_events and self._is_counted and not is_near_cut
        tick = RecordedTick(number, has_all_events=has_all_events)
        for topic, _, record, _ in messages:
            signal = self._bag.decode(record, topic)
            if topic is topics.EVENTS:
                tick.events.append(signal)
            else:
                tick.signals[topic] = signal
        absent = (topic for topic in self._expected if topic not in tick.signals)
        tick.lost = {topic for topic in absent if self._may_have_been_published(topic, tick)}
        return tick

    def _may_have_been_published(self, topic: Topic[Any], tick: RecordedTick) -> bool:
        """Return whether a message that the tick lacks may have been lost, and not left unsent."""
        if topic is topics.APPLIED or _was_answered(topic, tick):
            return True
        if tick.number > self._last_ticks[topic]:
            return not (tick.has(EventKind.SHUTDOWN) or (self._has_shutdown and self._is_counted))
        gaps = self._gaps[topic]
        index = bisect_right(gaps, tick.number, key=lambda gap: gap[0])
        return index > 0 and tick.number < gaps[index - 1][1]


def _was_answered(topic: Topic[Any], tick: RecordedTick) -> bool:
    """Return whether a later stage shows that it had this topic's message."""
    if topic in (topics.REFERENCE, topics.TARGET):
        later_topics = topics.TARGET, topics.COMMANDS["off"], topics.COMMANDS["on"]
        if any(later in tick.signals for later in later_topics):
            return True
    applied, state = tick.get(topics.APPLIED), tick.state()
    if not applied or applied.mode != "active" or applied.late:
        return False
    mapped_in_bridge = state is not None and state.fallback and applied.source == "off"
    obeyed = None if mapped_in_bridge else topics.COMMANDS.get(applied.source)
    return topic in (topics.STATE, topics.REFERENCE, topics.TARGET, obeyed)


class _TopicStream:
    """Follows one topic's messages, to tell whether any is missing since the last one used."""

    def __init__(self, topic: Topic[Any]) -> None:
        self._has_sender, self._filter = topic.has_sender, PublisherFilter()
        self._sender: bytes | None = None
        self._next_sequence = 0
        self.is_unbroken = True

    def count(self, sequence: int | None) -> None:
        """Take in a message's sequence number. One that is out of turn marks a break."""
        self.is_unbroken &= sequence == self._next_sequence
        self._next_sequence = (sequence or 0) + 1

    def accepts(self, data: bytes, tick: int) -> bool:
        """Return whether the graph used this message.

        A node that was started again has lost its history, so a new sender is a break too.
        """
        sender = cdr.sender(data) if self._has_sender else b""
        if not self._filter.accepts(sender, tick):
            return False
        self.is_unbroken &= self._sender in (None, sender)
        self._sender = sender
        return True
