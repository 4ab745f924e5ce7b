"""Writes a standard rosbag2 folder on a thread of its own, so no tick waits for the disk."""

import logging
import queue
import threading
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mcap.writer import Writer

from tendon_wbc.errors import InputError, TendonError
from tendon_wbc.files import require_new, write_yaml
from tendon_wbc.recording import cdr
from tendon_wbc.recording.topics import Topic

BACKLOG = 20_000
"""Messages that may wait for the disk, about a minute's worth, before `write` blocks."""


class BagWriter:
    """The MCAP file has no chunks and is flushed as it grows, so a killed process loses little."""

    def __init__(self, folder: Path, topics: Sequence[Topic[Any]], namespace: str = "/") -> None:
        require_new(folder)
        self._path = folder / f"{folder.resolve().name}_0.mcap"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._file = self._path.open("xb")
        except OSError as error:
            raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
        self._names = {topic: f"{namespace.rstrip('/')}/{topic.name}" for topic in topics}
        self._mcap = Writer(self._file, use_chunking=False)
        self._mcap.start(profile="ros2", library="tendon-wbc")
        self._channels = {topic: self._register(topic) for topic in topics}
        self._counts: Counter[Topic[Any]] = Counter()
        self._span: tuple[int, int] | None = None
        self._error: OSError | None = None
        self._queue: queue.Queue[tuple[Topic[Any], int, bytes] | None] = queue.Queue(BACKLOG)
        self._thread = threading.Thread(target=self._drain, name="bag writer", daemon=True)
        self._thread.start()

    def write(self, topic: Topic[Any], time_ns: int, data: bytes) -> None:
        self._queue.put((topic, time_ns, data))

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join()
        try:
            with self._file:
                if self._error:
                    raise self._error
                self._mcap.finish()
            write_yaml(self._metadata(), self._path.with_name("metadata.yaml"))
        except OSError as error:
            raise TendonError(f"{self._path}: the recording is cut short: {error}") from None

    def _register(self, topic: Topic[Any]) -> int:
        name = cdr.type_name(topic.signal)
        definition, _ = cdr.typestore().generate_msgdef(name, ros_version=2)
        schema = self._mcap.register_schema(name, "ros2msg", definition.encode())
        metadata = {"offered_qos_profiles": _offered_qos(topic)}
        return self._mcap.register_channel(self._names[topic], "cdr", schema, metadata)

    def _drain(self) -> None:
        while item := self._queue.get():
            if self._error:
                continue
            topic, time_ns, data = item
            first, last = self._span or (time_ns, time_ns)
            self._span = min(first, time_ns), max(last, time_ns)
            try:
                self._mcap.add_message(
                    self._channels[topic], time_ns, data, time_ns, self._counts[topic]
                )
                self._counts[topic] += 1
                if self._queue.empty():
                    self._file.flush()
            except OSError as error:
                self._error = error
                logging.getLogger(__name__).error("%s: recording stopped: %s", self._path, error)

    def _metadata(self) -> dict[str, Any]:
        first, last = self._span or (0, 0)

        def extent() -> dict[str, Any]:
            return {
                "starting_time": {"nanoseconds_since_epoch": first},
                "duration": {"nanoseconds": last - first},
                "message_count": self._counts.total(),
            }

        topics = [
            {
                "topic_metadata": {
                    "name": name,
                    "type": cdr.type_name(topic.signal),
                    "serialization_format": "cdr",
                    "offered_qos_profiles": _offered_qos(topic),
                    "type_description_hash": cdr.typestore().hash_rihs01(
                        cdr.type_name(topic.signal)
                    ),
                },
                "message_count": self._counts[topic],
            }
            for topic, name in self._names.items()
        ]
        information = {
            "version": 8,
            "storage_identifier": "mcap",
            **extent(),
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name, **extent()}],
            "custom_data": None,
            "ros_distro": "jazzy",
        }
        return {"rosbag2_bagfile_information": information}


def _offered_qos(topic: Topic[Any]) -> str:
    """In rosbag2's version 8 form: keep last, reliable, and transient local if latched."""
    unlimited = "{sec: 0, nsec: 0}"
    return (
        f"- {{history: 1, depth: 100, reliability: 1, durability: {1 if topic.latched else 2}, "
        f"deadline: {unlimited}, lifespan: {unlimited}, liveliness: 1, "
        f"liveliness_lease_duration: {unlimited}, avoid_ros_namespace_conventions: false}}"
    )
