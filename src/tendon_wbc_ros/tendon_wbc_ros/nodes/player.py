"""The node `player`: from a bag to the topics of the bridge and of `reference`.

It takes the bridge's place in the graph, and probes the stages as the bridge does. It plays a tick
only after they have answered the one before, so they miss none. Its messages carry a new run id, so
no bridge acts on them.
"""

import time
from collections.abc import Callable, Collection, Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.clock import Clock, ClockType

from tendon_wbc.cli.program import printable
from tendon_wbc.errors import RefusedError
from tendon_wbc.recording.reader import Bag
from tendon_wbc.runtime.run import new_run_id
from tendon_wbc.signals import PERIOD_S, PROBE_TICK, Event, EventKind, RunInfo
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.topics import Topic
from tendon_wbc_ros.launching import replay
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import GraphNode
from tendon_wbc_ros.settings import PLAYER, GraphSettings, PlayerParameters
from tendon_wbc_ros.transport import rosbag2, wire
from tendon_wbc_ros.transport.network import claim_namespace
from tendon_wbc_ros.transport.readiness import LAST_DELIVERY_NS, PROBE_EVERY_NS, ReadinessBarrier
from tendon_wbc_ros.transport.rosbag2 import StoredMessage

BagReader = Callable[[Path, Collection[Topic[Any]]], Generator[StoredMessage, None, None]]

DISCOVERY_NS = 1_000_000_000
"""The wait before the first probe, so that discovery can find another user's bridge.

The namespace lock detects only the graphs of this user.
"""


class PlayerNode(GraphNode[PlayerParameters]):
    """Plays a bag into the policy and the mappings."""

    NAME = PLAYER

    def __init__(
        self, graph_settings: GraphSettings | None = None, read: BagReader = rosbag2.read
    ) -> None:
        super().__init__(graph_settings)
        self._closing = ExitStack()
        namespace_lock = claim_namespace(self.get_namespace(), self.context.get_domain_id())
        self._closing.enter_context(namespace_lock)
        bag = Bag(replay.bag_path(self.settings))
        recorded = bag.metadata()
        self._run_id = self.settings.run_id or new_run_id()
        run_info = replay.run_info(self.settings, recorded, self._run_id)
        self._unsent_run_info: RunInfo | None = run_info
        self._probes = replay.first_signals(bag)
        messages = self._closing.enter_context(closing(read(bag.path, replay.PLAYED)))
        self._ticks = replay.by_tick(messages, recorded.run_id)
        self._tick_publishers: dict[Topic[Any], wire.TickPublisher[Any]] = {
            topic: wire.TickPublisher(self, topic) for topic in (topics.RUN_INFO, *replay.PLAYED)
        }

        answers = [wiring.output for wiring in replay.stages(run_info.sources)]
        for topic in answers:
            wire.subscribe(self, topic, partial(self._on_answer, topic.name))
        names = [topic.name for topic in answers]
        self._barrier = ReadinessBarrier(self, names, bool(self.settings.record), time.monotonic_ns)

        self._tick, self._ticks_played = PROBE_TICK, 0
        self._next_tick_is_due = self._has_played_shutdown = False
        self._created_ns = self._last_sent_ns = time.monotonic_ns()
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(PERIOD_S / self.settings.rate, self._on_timer, clock=steady)

    def stop(self) -> None:
        self.done, self._last_sent_ns = True, time.monotonic_ns()
        if self._ticks_played and not self._has_played_shutdown:
            self._publish(topics.EVENTS, Event(0, 0, EventKind.SHUTDOWN, "the replay ends"))

    def lingers(self) -> bool:
        return time.monotonic_ns() < self._last_sent_ns + LAST_DELIVERY_NS

    def close(self) -> None:
        self._closing.close()
        self.get_logger().info(f"played {self._ticks_played} ticks of {self.settings.bag}")

    def _on_timer(self) -> None:
        if self.done:
            return
        if self.count_publishers(topics.STATE.name) > 1:
            raise RefusedError(f"another graph is running in the namespace {self.get_namespace()}")
        if not self._barrier.silent:
            self._play_tick()
            return
        self._barrier.require_in_time()
        next_probe_ns = max(self._created_ns + DISCOVERY_NS, self._last_sent_ns + PROBE_EVERY_NS)
        if self._ticks_played:
            self._next_tick_is_due = True
        elif time.monotonic_ns() > next_probe_ns:
            self._probe()

    def _on_answer(self, topic_name: str, signal: Any) -> None:
        stamped = getattr(signal, "state", signal)
        if not self.done and (stamped.run_id, stamped.tick) == (self._run_id, self._tick):
            self._barrier.silent.discard(topic_name)
            if self._next_tick_is_due and not self._barrier.silent:
                self._play_tick()

    def _probe(self) -> None:
        self._last_sent_ns = time.monotonic_ns()
        if self._unsent_run_info:
            self._tick_publishers[topics.RUN_INFO].publish(self._unsent_run_info)
            self._unsent_run_info = None
        for topic, signal in self._probes.items():
            self._publish(topic, signal)

    def _play_tick(self) -> None:
        self._next_tick_is_due = False
        next_tick = next(self._ticks, None)
        if next_tick is None:
            self.done = True
            return
        self._tick, messages = next_tick
        self._ticks_played += 1
        for topic, data in messages:
            signal = cdr.decode(data, topic.signal)
            self._publish(topic, signal)
            if topic == topics.REFERENCE:
                self._barrier.expect(self._tick)
            elif topic == topics.EVENTS:
                text = f"tick {signal.tick}: {signal.kind}: {signal.detail}"
                self.get_logger().info(printable(text))
                self._has_played_shutdown |= signal.kind == EventKind.SHUTDOWN

    def _publish(self, topic: Topic[Any], signal: Any) -> None:
        """Publish a recorded signal with this replay's run id and present tick."""
        stamp = {"run_id": self._run_id, "tick": self._tick}
        if hasattr(signal, "state"):
            restamped = replace(signal, state=replace(signal.state, **stamp))
        else:
            restamped = replace(signal, **stamp)
        self._tick_publishers[topic].publish(restamped)


def main() -> int:
    return process.run_alone(PlayerNode)
