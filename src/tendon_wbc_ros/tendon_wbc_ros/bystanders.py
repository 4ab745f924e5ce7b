"""What the bridge reports and otherwise ignores: a lost recorder, and foreign publishers."""

from collections.abc import Callable, Collection

from rclpy.node import Node
from std_msgs.msg import Empty

from tendon_wbc_ros import wire

RECORDER_SILENT_NS = 1_000_000_000


class Bystanders:
    def __init__(
        self, node: Node, topics: Collection[str], recorder: bool, clock_ns: Callable[[], int]
    ) -> None:
        self._node, self._clock_ns = node, clock_ns
        self._topics = {name: node.resolve_topic_name(name) for name in sorted(topics)}
        self._heard_ns: int | None = None
        self._looked_ns = 0
        self.awaits_recorder = recorder
        self.warnings: list[str] = []
        if recorder:
            node.create_subscription(Empty, wire.RECORDER_READY, self._hear, wire.qos(1, True))

    def look(self) -> list[str]:
        """Brings `warnings` up to date, and gives the new ones."""
        found = [
            f"a foreign publisher is on {name}, and is ignored"
            for name, resolved in self._topics.items()
            if self._node.count_publishers(resolved) > 1
        ]
        # Measured up to the look before, so that a stall of this process is not the recorder's.
        if self._heard_ns is not None and self._looked_ns > self._heard_ns + RECORDER_SILENT_NS:
            found.append("the recorder is lost, or cannot write")
        self._looked_ns = self._clock_ns()
        before, self.warnings = self.warnings, found
        return [warning for warning in found if warning not in before]

    def _hear(self, _: Empty) -> None:
        self._heard_ns, self.awaits_recorder = self._clock_ns(), False
