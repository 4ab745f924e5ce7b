"""A bag as the stages met it: tick by tick, and with each topic's own publisher only."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import Any, NamedTuple, TypeVar

from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.records import Record
from tendon_wbc.signals import Event, PlantState, ticks
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.publishers import SENDER_BYTES, PublisherFilter
from tendon_wbc.transport.topics import Topic

Signal = TypeVar("Signal")

WINDOW_TICKS = ticks(10.0)
"""A message that lies further behind the newest in the bag counts as lost."""
ENDING_TICKS = 3
"""Of a bag that stops short: the ticks whose events may not have been written."""
STAMP_BYTES = len(cdr.HEADER) + 16


@dataclass
class RecordedTick:
    number: int
    signals: dict[Topic[Any], Any] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    lost: set[Topic[Any]] = field(default_factory=set)
    """Absent, and perhaps published. Any other absent topic's stage skipped this tick."""
    all_events: bool = True

    def get(self, topic: Topic[Signal]) -> Signal | None:
        return self.signals.get(topic)

    def state(self) -> PlantState | None:
        """If its own message was lost, the copy that a stage carried forward."""
        carrier = self.get(topics.REFERENCE) or self.get(topics.TARGET)
        return self.get(topics.STATE) or (carrier.state if carrier else None)

    def has(self, kind: str) -> bool:
        return any(event.kind == kind for event in self.events)


class _Message(NamedTuple):
    topic: Topic[Any]
    tick: int
    record: Record
    follows: bool
    """Whether it is certain that nothing was published between the last one and this."""


class TickReader:
    """It reads the bag twice, since a loss shows only in the message after it."""

    def __init__(self, bag: Bag, run_id: int, expected: list[Topic[Any]]) -> None:
        self._bag, self._run_id, self._expected = bag, run_id, expected
        self._gaps: dict[Topic[Any], list[tuple[int, int]]] = defaultdict(list)
        self._last: dict[Topic[Any], int] = defaultdict(lambda: -1)
        self._all_events, self._shut_down, self._counted = True, False, True
        for topic, tick, record, follows in self._messages():
            self._counted &= record.sequence is not None
            if topic is topics.EVENTS:
                self._all_events &= follows
                self._shut_down |= bag.decode(record, topics.EVENTS).kind == "shutdown"
                continue
            if not follows and tick > self._last[topic] + 1:
                self._gaps[topic].append((self._last[topic] + 1, tick))
            self._last[topic] = tick
        self._end = max(self._last.values(), default=-1)

    def __iter__(self) -> Iterator[RecordedTick]:
        """Those of which the bag holds anything."""
        waiting: dict[int, list[_Message]] = {}
        numbers: list[int] = []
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
        channels = {
            topic: _Channel(hasattr(topic.signal, "sender"))
            for topic in [topics.EVENTS, *self._expected]
        }
        newest = 0
        for record in self._bag.records():
            if not (topic := record.topic) or not (channel := channels.get(topic)):
                continue
            channel.count(record.sequence)
            if len(record.data) < STAMP_BYTES:
                self._bag.decode(record, topic)  # To be refused.
            run_id, tick = cdr.stamp(record.data)
            if run_id != self._run_id or tick < 0:
                continue
            if topic is not topics.EVENTS and not channel.is_news(record.data, tick):
                continue
            newest = max(newest, tick)
            if tick < newest - WINDOW_TICKS:
                channel.unbroken = False
                continue
            yield _Message(topic, tick, record, channel.unbroken)
            channel.unbroken = True

    def _tick(self, number: int, messages: list[_Message]) -> RecordedTick:
        ending = not self._shut_down and number > self._end - ENDING_TICKS
        tick = RecordedTick(number, all_events=self._all_events and self._counted and not ending)
        for topic, _, record, _ in messages:
            signal = self._bag.decode(record, topic)
            if topic is topics.EVENTS:
                tick.events.append(signal)
            else:
                tick.signals[topic] = signal
        absent = (topic for topic in self._expected if topic not in tick.signals)
        tick.lost = {topic for topic in absent if self._perhaps_published(topic, tick)}
        return tick

    def _perhaps_published(self, topic: Topic[Any], tick: RecordedTick) -> bool:
        if topic is topics.APPLIED or _was_answered(topic, tick):
            return True
        if tick.number > self._last[topic]:
            return not (tick.has("shutdown") or (self._shut_down and self._counted))
        gaps = self._gaps[topic]
        index = bisect_right(gaps, tick.number, key=lambda gap: gap[0])
        return index > 0 and tick.number < gaps[index - 1][1]


def _was_answered(topic: Topic[Any], tick: RecordedTick) -> bool:
    """Whether a later stage shows that it had this topic's message."""
    if topic in (topics.REFERENCE, topics.TARGET):
        later = topics.TARGET, topics.COMMANDS["off"], topics.COMMANDS["on"]
        if any(own in tick.signals for own in later):
            return True
    applied, state = tick.get(topics.APPLIED), tick.state()
    if not applied or applied.mode != "active" or applied.late:
        return False
    own = state is not None and state.fallback and applied.source == "off"
    obeyed = None if own else topics.COMMANDS.get(applied.source)
    return topic in (topics.STATE, topics.REFERENCE, topics.TARGET, obeyed)


class _Channel:
    def __init__(self, signed: bool) -> None:
        self._signed, self._own = signed, PublisherFilter()
        self._sender: bytes | None = None
        self._next = 0
        self.unbroken = True

    def count(self, sequence: int | None) -> None:
        self.unbroken &= sequence == self._next
        self._next = (sequence or 0) + 1

    def is_news(self, data: bytes, tick: int) -> bool:
        """A node that was started again has forgotten its history, which breaks the topic too."""
        sender = data[-SENDER_BYTES:] if self._signed else b""
        if not self._own.is_news(sender, tick):
            return False
        self.unbroken &= self._sender in (None, sender)
        self._sender = sender
        return True
