"""The node `recorder`: from every topic of the run to a rosbag2 folder.

It handles bytes only, and no stage waits for it. Each wake-up takes time from the control chain, so
it collects its messages in batches, on a timer.

The bridge waits for the recorder before tick 0, and never after it. The heartbeat on
`recorder_ready` stops after a write error, and while a write or a sync has been stuck for 3 s. A
recorder that joins a run late counts the probes from before tick 0 as lost too.
"""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rclpy.clock import Clock, ClockType
from std_msgs.msg import Empty

from tendon_wbc.recording.reorder_buffer import (
    LogClock,
    ReceivedMessage,
    ReorderBuffer,
    WriterFactory,
)
from tendon_wbc.recording.writer import BagWriter
from tendon_wbc.signals import Event, EventKind, RunInfo
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.topics import Topic
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import GraphNode
from tendon_wbc_ros.settings import RECORDER, GraphSettings, RecorderParameters
from tendon_wbc_ros.transport import wire

BATCH_S = 0.05
BATCHES_PER_HEARTBEAT = 4
QUIET_S = 0.3
"""After the bridge's shutdown, the recorder ends once no message has come for this long."""
NICENESS = 5
"""The recorder's process lowers its own priority by this much."""


class RecorderNode(GraphNode[RecorderParameters]):
    """Records the run. While the bag is being written, it sends a heartbeat at 5 Hz."""

    NAME = RECORDER
    WRITER: WriterFactory = BagWriter

    def __init__(self, graph_settings: GraphSettings | None = None) -> None:
        super().__init__(graph_settings)
        self._folder = Path(self.required("record"))
        self.get_logger().info("starting")  # A first log call is slow, so it must not come mid-run.
        self._subscription_of: dict[Topic[Any], Any] = {}
        self._log_clock = LogClock()
        self._buffer: ReorderBuffer | None = None
        self._last_message_s = time.monotonic()
        self._run_has_ended = False
        self._batches = self._reported_lost = 0
        self._heartbeat = self.create_publisher(
            Empty, wire.RECORDER_READY, wire.qos(1, latched=True)
        )
        self._subscribe(topics.RUN_INFO)
        self.create_timer(BATCH_S, self._on_timer, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def lingers(self) -> bool:
        """Return whether to keep recording after a request to stop.

        Ctrl-C reaches all nodes at once, so the bridge's last command may still be on its way.
        """
        is_finished = self._run_has_ended and time.monotonic() > self._last_message_s + QUIET_S
        return bool(self._buffer and self._buffer.bag) and not is_finished

    def close(self) -> None:
        if not (self._buffer and (bag := self._buffer.bag)):
            return
        self._collect()
        self._buffer.close()
        message = f"recorded {self._folder}"
        if bag.lost:
            message += ", but lost " + ", ".join(f"{n} on {name}" for name, n in bag.lost.items())
        self.get_logger().info(message)

    def _subscribe(self, topic: Topic[Any]) -> None:
        subscription = wire.subscribe_raw(self, topic, lambda _: None, wire.RECORDING_DEPTH)
        self._subscription_of[topic] = subscription
        self.polled.append(subscription)

    def _on_timer(self) -> None:
        self._collect()
        if not (self._buffer and (bag := self._buffer.bag)):
            return
        if self._batches % BATCHES_PER_HEARTBEAT == 0:
            if bag.writing:
                self._heartbeat.publish(Empty())
            if (lost := bag.lost.total()) > self._reported_lost:
                self._reported_lost = lost
                self.get_logger().warning(f"lost {lost} messages so far", throttle_duration_sec=5)
        self._batches += 1

    def _collect(self) -> None:
        began_ns = self._log_clock.now()
        batch = [message for topic in self._subscription_of for message in self._take(topic)]
        if batch:
            self._last_message_s = time.monotonic()
            if self._buffer is None:  # Until now, `run_info` was the only subscription.
                self._buffer = self._begin(cdr.decode(batch[0].data, RunInfo))
        for message in batch:
            if message.topic is topics.EVENTS:
                self._run_has_ended |= cdr.decode(message.data, Event).kind == EventKind.SHUTDOWN
        if self._buffer:
            self._buffer.add(batch, began_ns)

    def _take(self, topic: Topic[Any]) -> Iterator[ReceivedMessage]:
        for data, info in wire.take_waiting(self._subscription_of[topic]):
            if self.settings.run_id in (0, cdr.stamp(data, topic.signal).run_id):
                number = info["publication_sequence_number"]
                yield ReceivedMessage(topic, info["source_timestamp"], number, data)

    def _begin(self, info: RunInfo) -> ReorderBuffer:
        """Subscribe to the topics that this run has, and return the buffer of its bag."""
        recorded = topics.recorded(info.sources)
        for topic in recorded:
            if topic not in self._subscription_of:
                self._subscribe(topic)
        namespace = self.get_namespace()
        return ReorderBuffer(self._folder, recorded, namespace, self._log_clock, type(self).WRITER)


def main() -> int:
    os.nice(NICENESS)  # This comes before ROS starts its threads, which inherit it.
    return process.run_alone(RecorderNode)
