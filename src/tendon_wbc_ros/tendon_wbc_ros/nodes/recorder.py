"""Every topic of the run → a rosbag2 folder. It handles bytes, and no stage waits for it."""

import time
from functools import partial
from pathlib import Path
from typing import Any

from std_msgs.msg import Empty

from tendon_wbc.recording import cdr, topics
from tendon_wbc.recording.topics import Topic
from tendon_wbc.recording.writer import BagWriter
from tendon_wbc.signals import PROBE_TICK
from tendon_wbc_ros import process, wire
from tendon_wbc_ros.graph import RECORDER, GraphSettings
from tendon_wbc_ros.node import GraphNode, required

QUIET_S = 0.3


class Recorder(GraphNode):
    """It reports ready once a probe has reached it on every topic, so the bag starts at tick 0."""

    NAME = RECORDER

    def __init__(self, settings: GraphSettings | None = None) -> None:
        super().__init__(settings)
        self._folder = Path(required(self.settings.record, "record"))
        self._topics = topics.recorded(self.assemble().sources)
        self._unheard = {topic for topic in self._topics if topic.probed}
        self._info: bytes | None = None
        self._bag: BagWriter | None = None
        self._heard = time.monotonic()
        self._ended = False
        self._ready = self.create_publisher(Empty, wire.RECORDER_READY, wire.qos(1, latched=True))
        for topic in self._topics:
            profile = wire.qos(wire.EVERY, topic.latched)
            callback = partial(self._take, topic)
            self.create_subscription(
                wire.message_class(topic), topic.name, callback, profile, raw=True
            )

    def _take(self, topic: Topic[Any], data: bytes) -> None:
        self._heard = time.monotonic()
        run_id, tick = cdr.stamp(data)
        if self.settings.run_id not in (0, run_id):
            return
        if self._bag is None:
            self._prepare(topic, data)
        elif tick != PROBE_TICK:
            self._bag.write(topic, time.time_ns(), data)
            if topic == topics.EVENTS and cdr.decode(data, topics.EVENTS.signal).kind == "shutdown":
                self._ended = True

    def _prepare(self, topic: Topic[Any], data: bytes) -> None:
        """The folder is made last, so a graph that never starts leaves none behind."""
        self._unheard.discard(topic)
        if topic == topics.RUN_INFO:
            self._info = data
        if self._info and not self._unheard:
            self._bag = BagWriter(self._folder, self._topics, self.get_namespace())
            self._bag.write(topics.RUN_INFO, time.time_ns(), self._info)
            self._ready.publish(Empty())

    def lingers(self) -> bool:
        """Ctrl-C reaches every node at once, and the bridge's last command belongs in the bag."""
        finished = self._ended and time.monotonic() > self._heard + QUIET_S
        return self._bag is not None and not finished

    def close(self) -> None:
        if self._bag:
            self._bag.close()
            self.get_logger().info(f"recorded {self._folder}")


def main() -> int:
    return process.run_alone(Recorder)
