"""Who has yet to answer the probes, or a tick. The bridge and a replay's player both ask."""

from collections.abc import Callable, Collection

from rclpy.node import Node
from std_msgs.msg import Empty

from tendon_wbc.errors import TendonError
from tendon_wbc.signals import PROBE_TICK
from tendon_wbc_ros.transport import wire

START_TIMEOUT_S, TICK_TIMEOUT_S = 60.0, 10.0
PROBE_EVERY_NS = 100_000_000
LAST_DELIVERY_NS = 200_000_000
"""Time for the last message to be delivered."""


class ReadinessBarrier:
    def __init__(
        self, node: Node, topics: Collection[str], recorder: bool, clock_ns: Callable[[], int]
    ) -> None:
        """It begins with the probes, which a `recorder` must answer too."""
        self._topics, self._clock_ns = topics, clock_ns
        self.recorder_heard_ns: int | None = None
        self.ask(PROBE_TICK)
        if recorder:
            self.silent.add(wire.RECORDER_READY)
            node.create_subscription(Empty, wire.RECORDER_READY, self._hear, wire.qos(1, True))

    def ask(self, tick: int) -> None:
        self.silent = set(self._topics)
        self._tick, self._asked_ns = tick, self._clock_ns()

    def require_in_time(self) -> None:
        probes = self._tick == PROBE_TICK
        seconds = START_TIMEOUT_S if probes else TICK_TIMEOUT_S
        if self._clock_ns() - self._asked_ns > seconds * 1e9:
            question = "the probes" if probes else f"tick {self._tick}"
            silent = ", ".join(sorted(self.silent))
            raise TendonError(f"no answer to {question} on {silent} within {seconds:.0f} s")

    def _hear(self, _: Empty) -> None:
        self.recorder_heard_ns = self._clock_ns()
        self.silent.discard(wire.RECORDER_READY)
