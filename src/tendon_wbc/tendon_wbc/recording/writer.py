"""Records a bag on threads of its own, so that no tick waits for the disk."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tendon_wbc.errors import InputError, TendonError
from tendon_wbc.files import require_new
from tendon_wbc.recording.output import McapOutput
from tendon_wbc.recording.records import LOST, Channel, Record
from tendon_wbc.transport import cdr
from tendon_wbc.transport.topics import Topic

BACKLOG = 60_000
"""Messages that may wait for the disk, some two minutes' worth. Further ones are lost."""
GATHER_S = 0.02
SYNC_S = 1.0
STUCK_S = 3.0
GIVE_UP_S = 60.0


class BagWriter:
    """One thread writes and another syncs, so a slow sync keeps nothing from the kernel."""

    def __init__(
        self,
        folder: Path,
        topics: Sequence[Topic[Any]],
        namespace: str = "/",
        counted: bool = True,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`counted` promises that each message published is either written or told to `lose`."""
        require_new(folder)
        self._channels = {topic: _channel(topic, namespace, counted) for topic in topics}
        try:
            self._output = McapOutput(folder, indexed=False)
        except OSError as error:
            raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
        for channel in self._channels.values():
            self._output.declare(channel)
        self.lost: Counter[str] = Counter()
        self._numbers = dict.fromkeys(topics, 0)
        self._time_ns = self._overflowed = 0
        self._clock = clock
        self._busy_since: dict[str, float] = {}
        self._errors: list[Exception] = []
        self._queue: deque[Record] = deque()
        self._waiting, self._closing = threading.Event(), threading.Event()
        self._syncer = threading.Thread(target=self._keep_syncing, name="bag sync", daemon=True)
        self._thread = threading.Thread(target=self._keep_writing, name="bag writer", daemon=True)
        self._syncer.start()
        self._thread.start()

    @property
    def writing(self) -> bool:
        """False for good after an error, and for as long as the disk is stuck."""
        return not self._errors and self._waited() < STUCK_S

    def write(self, topic: Topic[Any], time_ns: int, data: bytes) -> None:
        """It never blocks. A time that goes back is held at the last one."""
        if self._errors:
            return
        if len(self._queue) >= BACKLOG:
            self._overflowed += 1
            self.lose(topic, 1)
            return
        self._time_ns = time_ns = max(time_ns, self._time_ns)
        number = self._numbers[topic]
        self._numbers[topic] = number + 1
        self._queue.append(Record(self._channels[topic], time_ns, time_ns, number, data))
        if not self._waiting.is_set():
            self._waiting.set()

    def lose(self, topic: Topic[Any], count: int) -> None:
        """That many were published after the last one written, and will never come."""
        self._numbers[topic] += count
        self.lost[self._channels[topic].name] += count

    def close(self) -> None:
        self._closing.set()
        self._waiting.set()
        while self._thread.is_alive() and self._waited() < GIVE_UP_S:
            self._thread.join(GATHER_S)
        path = self._output.path
        if self._errors or self._thread.is_alive():
            cause = self._errors[0] if self._errors else "the disk does not answer"
            raise TendonError(f"{path}: the recording is cut short: {cause}")
        if self._overflowed:
            raise TendonError(f"{path}: lacks {self._overflowed} messages: the disk was too slow")

    def _keep_writing(self) -> None:
        self._write_queue()
        while not self._closing.wait(GATHER_S):
            self._waiting.wait()
            self._waiting.clear()
            self._write_queue()
        self._write_queue()
        self._syncer.join()
        with self._on_disk("write"), closing(self._output):
            if not self._errors:
                self._output.finish({LOST: {name: str(n) for name, n in self.lost.items()}})

    def _write_queue(self) -> None:
        if self._errors:
            self._queue.clear()
            return
        with self._on_disk("write"):
            for _ in range(len(self._queue)):
                self._output.add(self._queue.popleft())
            self._output.flush()

    def _keep_syncing(self) -> None:
        while not self._closing.wait(SYNC_S) and not self._errors:
            with self._on_disk("sync"):
                self._output.sync()

    @contextmanager
    def _on_disk(self, work: str) -> Iterator[None]:
        self._busy_since[work] = self._clock()
        try:
            yield
        except Exception as error:  # On a thread, whatever is not caught would go unreported.
            self._errors.append(error)
            if self._errors[0] is error:
                message = "%s: recording stopped: %s"
                logging.getLogger(__name__).error(message, self._output.path, error)
        finally:
            del self._busy_since[work]

    def _waited(self) -> float:
        now = self._clock()
        return now - min(self._busy_since.copy().values(), default=now)


def _channel(topic: Topic[Any], namespace: str, counted: bool) -> Channel:
    """Its QoS is in rosbag2's version 8 form: keep last, reliable, transient local if latched."""
    kind, unlimited = cdr.type_name(topic.signal), "{sec: 0, nsec: 0}"
    qos = (
        f"- {{history: 1, depth: 100, reliability: 1, durability: {1 if topic.latched else 2}, "
        f"deadline: {unlimited}, lifespan: {unlimited}, liveliness: 1, "
        f"liveliness_lease_duration: {unlimited}, avoid_ros_namespace_conventions: false}}"
    )
    return Channel(
        name=f"{namespace.rstrip('/')}/{topic.name}",
        type=kind,
        definition=cdr.typestore().generate_msgdef(kind, ros_version=2)[0].encode(),
        qos=qos,
        type_hash=cdr.typestore().hash_rihs01(kind),
        counted=counted,
    )
