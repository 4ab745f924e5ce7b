"""Waits for every stage's answer: to the probes before a run, and to each tick in lockstep."""

from collections.abc import Callable, Collection

from rclpy.node import Node
from std_msgs.msg import Empty

from tendon_wbc.errors import TendonError
from tendon_wbc.signals import PROBE_TICK
from tendon_wbc_ros.transport import wire

START_TIMEOUT_S, TICK_TIMEOUT_S = 60.0, 10.0
PROBE_EVERY_NS = 100_000_000
LAST_DELIVERY_NS = 200_000_000
"""A node that stops waits this long for its last message to be delivered."""


class ReadinessBarrier:
    """Tracks which topics have yet to answer a tick. Their names are in the set `silent`."""

    def __init__(
        self, node: Node, topics: Collection[str], recorder: bool, clock_ns: Callable[[], int]
    ) -> None:
        """Start waiting for answers to the probes. With `recorder`, wait for the recorder too."""
        self._topics, self._clock_ns = topics, clock_ns
        self.recorder_heard_ns: int | None = None
        self.expect(PROBE_TICK)
        if recorder:
            self.silent.add(wire.RECORDER_READY)
            qos = wire.qos(depth=1, latched=True)
            node.create_subscription(Empty, wire.RECORDER_READY, self._on_ready, qos)

    def expect(self, tick: int) -> None:
        """Start waiting for every topic's answer to this tick."""
        self.silent = set(self._topics)
        self._tick, self._asked_ns = tick, self._clock_ns()

    def require_in_time(self) -> None:
        """Raise `TendonError`, naming the silent topics, if the wait has lasted too long."""
        is_probing = self._tick == PROBE_TICK
        seconds = START_TIMEOUT_S if is_probing else TICK_TIMEOUT_S
        if self._clock_ns() - self._asked_ns > seconds * 1e9:
            question = "the probes" if is_probing else f"tick {self._tick}"
            silent = ", ".join(sorted(self.silent))
            raise TendonError(f"no answer to {question} on {silent} within {seconds:.0f} s")

    def _on_ready(self, _: Empty) -> None:
        self.recorder_heard_ns = self._clock_ns()
        self.silent.discard(wire.RECORDER_READY)
