"""A bag → run_info, plant_state, reference_command, applied_command and events.

It stands where the bridge would, and probes the stages likewise. Each tick then waits for their
answers to the last, so they miss none. What it plays has a new run id, which no bridge obeys.
"""

import json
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
from tendon_wbc.signals import PERIOD_S, PROBE_TICK, Event, RunInfo
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.topics import Topic
from tendon_wbc_ros.graph import PLAYER, GraphSettings, claim_namespace
from tendon_wbc_ros.launching import replay
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import GraphNode
from tendon_wbc_ros.transport import rosbag2, wire
from tendon_wbc_ros.transport.readiness import LAST_DELIVERY_NS, PROBE_EVERY_NS, ReadinessBarrier
from tendon_wbc_ros.transport.rosbag2 import Stored

Reader = Callable[[Path, Collection[Topic[Any]]], Generator[Stored, None, None]]

LISTEN_NS = 1_000_000_000
"""Time to discover a bridge that the lock cannot show, such as another user's."""


class PlayerNode(GraphNode):
    NAME = PLAYER

    def __init__(self, settings: GraphSettings | None = None, read: Reader = rosbag2.read) -> None:
        super().__init__(settings)
        self._closing = ExitStack()
        claimed = claim_namespace(self.get_namespace(), self.context.get_domain_id())
        self._closing.enter_context(claimed)
        assembly, bag = self.assemble(), Bag(replay.bag_path(self.settings))
        recorded = bag.info()
        self._run_id = self.settings.run_id or new_run_id()
        self._info: RunInfo | None = self._run_info(recorded, assembly.hashes)
        self._probes = replay.firsts(bag)
        stored = self._closing.enter_context(closing(read(bag.path, replay.PLAYED)))
        self._ticks = replay.by_tick(stored, recorded.run_id)
        self._outlets: dict[Topic[Any], wire.TickPublisher[Any]] = {
            topic: wire.TickPublisher(self, topic) for topic in (topics.RUN_INFO, *replay.PLAYED)
        }

        commands = [topics.COMMANDS[source] for source in assembly.sources]
        answers: list[Topic[Any]] = [topics.TARGET, *commands]
        for topic in answers:
            wire.subscribe(self, topic, partial(self._on_answer, topic.name))
        names = [topic.name for topic in answers]
        self._roll = ReadinessBarrier(self, names, bool(self.settings.record), time.monotonic_ns)

        self._tick, self._played, self._due, self._ended = PROBE_TICK, 0, False, False
        self._created_ns = self._sent_ns = time.monotonic_ns()
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._period = PERIOD_S / self.settings.rate
        self.create_timer(self._period, self._on_timer, clock=steady)

    def _run_info(self, recorded: RunInfo, hashes: dict[str, str]) -> RunInfo:
        """A bag of the replay must name the models that answered in it."""
        settings = self.settings.model_dump(include={"bag", *replay.FROM_BAG})
        models, then = replay.HASHED.values(), json.loads(recorded.sha256_json)
        now = {name: own for name, own in then.items() if name not in models}
        now |= {name: own for name, own in hashes.items() if name in models}
        return replace(
            recorded,
            run_id=self._run_id,
            settings_json=json.dumps(json.loads(recorded.settings_json) | settings),
            sha256_json=json.dumps(now),
        )

    def _on_timer(self) -> None:
        if self.done:
            return
        if self.count_publishers(topics.STATE.name) > 1:
            raise RefusedError(f"another graph is running in the namespace {self.get_namespace()}")
        if not self._roll.silent:
            self._play()
            return
        self._roll.require_in_time()
        probe_ns = max(self._created_ns + LISTEN_NS, self._sent_ns + PROBE_EVERY_NS)
        if self._played:
            self._due = True
        elif time.monotonic_ns() > probe_ns:
            self._probe()

    def _probe(self) -> None:
        self._sent_ns = time.monotonic_ns()
        if self._info:
            self._outlets[topics.RUN_INFO](self._info)
            self._info = None
        for topic, first in self._probes.items():
            self._publish(topic, first)

    def _play(self) -> None:
        self._due = False
        following = next(self._ticks, None)
        if following is None:
            self.done = True
            return
        self._tick, messages = following
        self._played += 1
        for topic, data in messages:
            signal = cdr.decode(data, topic.signal)
            self._publish(topic, signal)
            if topic == topics.REFERENCE:
                self._roll.ask(self._tick)
            elif topic == topics.EVENTS:
                self.get_logger().info(
                    printable(f"tick {signal.tick}: {signal.kind}: {signal.detail}")
                )
                self._ended |= signal.kind == "shutdown"

    def _publish(self, topic: Topic[Any], signal: Any) -> None:
        stamped = replace(getattr(signal, "state", signal), run_id=self._run_id, tick=self._tick)
        self._outlets[topic](
            replace(signal, state=stamped) if hasattr(signal, "state") else stamped
        )

    def _on_answer(self, topic: str, signal: Any) -> None:
        stamped = getattr(signal, "state", signal)
        if not self.done and (stamped.run_id, stamped.tick) == (self._run_id, self._tick):
            self._roll.silent.discard(topic)
            if self._due and not self._roll.silent:
                self._play()

    def stop(self) -> None:
        self.done, self._sent_ns = True, time.monotonic_ns()
        if self._played and not self._ended:
            self._publish(topics.EVENTS, Event(0, 0, "shutdown", "the replay ends"))

    def lingers(self) -> bool:
        return time.monotonic_ns() < self._sent_ns + LAST_DELIVERY_NS

    def close(self) -> None:
        self._closing.close()
        self.get_logger().info(f"played {self._played} ticks of {self.settings.bag}")


def main() -> int:
    return process.run_alone(PlayerNode)
