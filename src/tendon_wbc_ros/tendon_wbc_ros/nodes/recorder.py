"""Every topic of the run → a rosbag2 folder. It handles bytes, and no stage waits for it.

Each wake-up takes time from the control chain, so it collects its messages in batches, on a timer.
"""

import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rclpy.clock import Clock, ClockType
from std_msgs.msg import Empty

from tendon_wbc.recording.reorder_buffer import LogClock, Opener, ReceivedMessage, ReorderBuffer
from tendon_wbc.recording.writer import BagWriter
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.topics import Topic
from tendon_wbc_ros.graph import RECORDER, GraphSettings
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import GraphNode, required
from tendon_wbc_ros.transport import wire

BATCH_S = 0.05
BATCHES_A_BEAT = 4
QUIET_S = 0.3
NICENESS = 5


class RecorderNode(GraphNode):
    """It says that it is ready five times a second, for as long as the bag is being written."""

    NAME = RECORDER
    WRITER: Opener = BagWriter

    def __init__(self, settings: GraphSettings | None = None) -> None:
        super().__init__(settings)
        self._inlets: dict[Topic[Any], Any] = {}
        self._folder = Path(required(self.settings.record, "record"))
        self.get_logger().info("starting")  # A first log call is slow, so not in mid-run.
        self._timeline = LogClock()
        self._intake: ReorderBuffer | None = None
        self._heard = time.monotonic()
        self._ended = False
        self._batches = self._lost = 0
        self._ready = self.create_publisher(Empty, wire.RECORDER_READY, wire.qos(1, latched=True))
        self._listen(topics.RUN_INFO)
        self.create_timer(BATCH_S, self._on_timer, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def lingers(self) -> bool:
        """Ctrl-C reaches every node at once, and the bridge's last command belongs in the bag."""
        finished = self._ended and time.monotonic() > self._heard + QUIET_S
        return bool(self._intake and self._intake.bag) and not finished

    def close(self) -> None:
        if self._intake and (bag := self._intake.bag):
            self._collect()
            self._intake.close()
            lost = ", ".join(f"{count} on {name}" for name, count in bag.lost.items())
            self.get_logger().info(f"recorded {self._folder}{lost and f', but lost {lost}'}")

    def _listen(self, topic: Topic[Any]) -> None:
        kind, profile = wire.message_class(topic), wire.qos(wire.EVERY, topic.latched)
        self._inlets[topic] = self.create_subscription(kind, topic.name, lambda _: None, profile)
        self.polled.append(self._inlets[topic])

    def _on_timer(self) -> None:
        self._collect()
        if not (self._intake and (bag := self._intake.bag)):
            return
        if self._batches % BATCHES_A_BEAT == 0:
            if bag.writing:
                self._ready.publish(Empty())
            if (lost := bag.lost.total()) > self._lost:
                self._lost = lost
                self.get_logger().warning(f"lost {lost} messages so far", throttle_duration_sec=5)
        self._batches += 1

    def _collect(self) -> None:
        began_ns = self._timeline.now()
        batch = [heard for topic in self._inlets for heard in self._take(topic)]
        if batch:
            self._heard = time.monotonic()
            self._intake = self._intake or self._begin(batch[0].data)
        for heard in batch:
            if heard.topic is topics.EVENTS:
                self._ended |= cdr.decode(heard.data, topics.EVENTS.signal).kind == "shutdown"
        if self._intake:
            self._intake.add(batch, began_ns)

    def _take(self, topic: Topic[Any]) -> Iterator[ReceivedMessage]:
        inlet = self._inlets[topic]
        with inlet.handle:
            while taken := inlet.handle.take_message(inlet.msg_type, True):
                data, info = taken
                if self.settings.run_id in (0, cdr.stamp(data)[0]):
                    number = info["publication_sequence_number"]
                    yield ReceivedMessage(topic, info["source_timestamp"], number, data)

    def _begin(self, run_info: bytes) -> ReorderBuffer:
        """The bridge has loaded the models already, and says whether a mapper is among them."""
        settings, loaded = self.settings, cdr.decode(run_info, topics.RUN_INFO.signal).sha256_json
        has_mapper = settings.mapper_node is not None or "mapper" in json.loads(loaded)
        recorded = topics.recorded(settings.sources(has_mapper))
        for topic in recorded:
            if topic not in self._inlets:
                self._listen(topic)
        return ReorderBuffer(
            self._folder, recorded, self.get_namespace(), self._timeline, type(self).WRITER
        )


def main() -> int:
    os.nice(NICENESS)  # Before ROS starts its threads, which inherit it.
    return process.run_alone(RecorderNode)
