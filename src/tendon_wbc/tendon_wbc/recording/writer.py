"""Records a bag on threads of its own, so that no tick waits for the disk."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tendon_wbc.errors import InputError, TendonError
from tendon_wbc.files import require_new
from tendon_wbc.recording.output import McapOutput
from tendon_wbc.recording.records import LOST_NOTE, Channel, Record
from tendon_wbc.recording.standard_copies import StandardCopies
from tendon_wbc.transport import cdr, standard_messages
from tendon_wbc.transport.standard_messages import StandardTopic
from tendon_wbc.transport.topics import Topic

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

MAX_BACKLOG = 60_000
"""Messages that may wait for the disk, some two minutes' worth. Further ones are lost."""
WRITE_PERIOD_S = 0.02
SYNC_PERIOD_S = 1.0
STUCK_S = 3.0
"""The recording counts as stopped while one operation on the disk has lasted this long."""
GIVE_UP_S = 60.0
"""`close` stops waiting for an operation on the disk that has lasted this long."""


class BagWriter:
    """Queues messages for a bag, which one thread writes and another syncs.

    The writing thread also adds each message's standard copies. The sync has its own thread so
    that a slow one does not hold up the writes.
    """

    def __init__(
        self,
        folder: Path,
        topics: Sequence[Topic[Any]],
        namespace: str = "/",
        counted: bool = True,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`counted` promises that every published message goes to `write` or `count_lost`."""
        require_new(folder)
        self._namespace = namespace
        self._channels = {topic: signal_channel(topic, namespace, counted) for topic in topics}
        self._copies = StandardCopies(namespace)
        self._copy_channels: dict[StandardTopic, Channel] = {}
        standard_messages.typestore()  # Loading it on the writing thread would hold up a tick.
        try:
            self._output = McapOutput(folder, sealed=True)
        except OSError as error:
            raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
        for channel in self._channels.values():
            self._output.declare(channel)
        self.lost: Counter[str] = Counter()
        self._next_sequence = dict.fromkeys(topics, 0)
        self._last_time_ns = self._overflow_count = 0
        self._clock = clock
        self._busy_since: dict[str, float] = {}
        self._errors: list[Exception] = []
        self._queue: deque[tuple[Topic[Any], Record]] = deque()
        self._has_messages, self._closing = threading.Event(), threading.Event()
        self._sync_thread = threading.Thread(
            target=self._keep_syncing, name="bag sync", daemon=True
        )
        self._write_thread = threading.Thread(
            target=self._keep_writing, name="bag writer", daemon=True
        )
        self._sync_thread.start()
        self._write_thread.start()

    @property
    def writing(self) -> bool:
        """Whether messages reach the disk: false while it is stuck, and for good after an error."""
        return not self._errors and self._blocked_s() < STUCK_S

    def write(self, topic: Topic[Any], time_ns: int, data: bytes) -> None:
        """Queue a message, without blocking. A time that goes back is held at the last one."""
        if self._errors:
            return
        if len(self._queue) >= MAX_BACKLOG:
            self._overflow_count += 1
            self.count_lost(topic, 1)
            return
        self._last_time_ns = time_ns = max(time_ns, self._last_time_ns)
        sequence = self._next_sequence[topic]
        self._next_sequence[topic] = sequence + 1
        record = Record(self._channels[topic], time_ns, time_ns, sequence, data)
        self._queue.append((topic, record))
        if not self._has_messages.is_set():
            self._has_messages.set()

    def count_lost(self, topic: Topic[Any], count: int) -> None:
        """Record that `count` messages were published after the last one, and will never come."""
        self._next_sequence[topic] += count
        self.lost[self._channels[topic].name] += count

    def close(self) -> None:
        """Finish the bag, and raise `TendonError` if the disk failed to take all of it."""
        self._closing.set()
        self._has_messages.set()
        while self._write_thread.is_alive() and self._blocked_s() < GIVE_UP_S:
            self._write_thread.join(WRITE_PERIOD_S)
        path = self._output.path
        if self._errors or self._write_thread.is_alive():
            cause = self._errors[0] if self._errors else "the disk does not answer"
            raise TendonError(f"{path}: the recording is cut short: {cause}")
        if self._overflow_count:
            raise TendonError(
                f"{path}: lacks {self._overflow_count} messages: the disk was too slow"
            )

    def _keep_writing(self) -> None:
        self._write_queue()
        while not self._closing.wait(WRITE_PERIOD_S):
            self._has_messages.wait()
            self._has_messages.clear()
            self._write_queue()
        self._write_queue()
        self._sync_thread.join()
        with self._disk_operation("write"), closing(self._output):
            if not self._errors:
                lost = {name: str(count) for name, count in self.lost.items()}
                self._output.finish({LOST_NOTE: lost})

    def _write_queue(self) -> None:
        if self._errors:
            self._queue.clear()
            return
        with self._disk_operation("write"):
            for _ in range(len(self._queue)):
                self._add_with_copies(*self._queue.popleft())
            self._output.flush()

    def _add_with_copies(self, topic: Topic[Any], record: Record) -> None:
        self._output.add(record)
        for copy, data in self._copies.of(topic, record.data):
            if copy not in self._copy_channels:
                self._copy_channels[copy] = standard_channel(copy, self._namespace)
            channel = self._copy_channels[copy]
            self._output.add(Record(channel, record.time_ns, record.sent_ns, 0, data))

    def _keep_syncing(self) -> None:
        while not self._closing.wait(SYNC_PERIOD_S) and not self._errors:
            with self._disk_operation("sync"):
                self._output.sync()

    @contextmanager
    def _disk_operation(self, name: str) -> Iterator[None]:
        """Time an operation on the disk, and keep its error. Only the first error is logged."""
        self._busy_since[name] = self._clock()
        try:
            yield
        except Exception as error:  # On a thread, whatever is not caught would go unreported.
            self._errors.append(error)
            if self._errors[0] is error:
                message = "%s: recording stopped: %s"
                logging.getLogger(__name__).error(message, self._output.path, error)
        finally:
            del self._busy_since[name]

    def _blocked_s(self) -> float:
        """Return how long the oldest unfinished operation on the disk has taken."""
        now = self._clock()
        return now - min(self._busy_since.copy().values(), default=now)


def signal_channel(topic: Topic[Any], namespace: str, counted: bool = False) -> Channel:
    """Return the channel of one of our topics."""
    type_name = cdr.type_name(topic.signal)
    return _channel(namespace, topic.name, type_name, cdr.typestore(), topic.latched, counted)


def standard_channel(topic: StandardTopic, namespace: str) -> Channel:
    """Return the channel of a standard topic. Losses are counted on the topic that it copies."""
    return _channel(namespace, topic.name, topic.type, standard_messages.typestore())


def _channel(
    namespace: str,
    name: str,
    type_name: str,
    typestore: "Typestore",
    latched: bool = False,
    counted: bool = False,
) -> Channel:
    """Return a channel with its QoS in the form of rosbag2's version 8.

    The numbers mean: keep last, reliable, and transient local if the topic is latched.
    """
    unlimited = "{sec: 0, nsec: 0}"
    qos = (
        f"- {{history: 1, depth: 100, reliability: 1, durability: {1 if latched else 2}, "
        f"deadline: {unlimited}, lifespan: {unlimited}, liveliness: 1, "
        f"liveliness_lease_duration: {unlimited}, avoid_ros_namespace_conventions: false}}"
    )
    return Channel(
        name=f"{namespace.rstrip('/')}/{name}",
        type=type_name,
        definition=typestore.generate_msgdef(type_name, ros_version=2)[0].encode(),
        qos=qos,
        type_hash=typestore.hash_rihs01(type_name),
        counted=counted,
    )
