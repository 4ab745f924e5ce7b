"""Detects a lost recorder and foreign publishers. The bridge only warns of these faults."""

from collections.abc import Collection

from rclpy.node import Node

from tendon_wbc.safety.faults import Fault, FaultKind

RECORDER_SILENT_NS = 1_000_000_000


class GraphMonitor:
    """Watches the control topics and the recorder. `faults` are those of the last `update`."""

    def __init__(self, node: Node, topics: Collection[str]) -> None:
        self._node = node
        self._topics = {name: node.resolve_topic_name(name) for name in sorted(topics)}
        self._updated_ns = 0
        self.faults: list[Fault] = []

    def update(self, now_ns: int, recorder_heard_ns: int | None) -> None:
        """Look for faults. `recorder_heard_ns` is when a recorder was last heard, if ever."""
        self.faults = [
            Fault(FaultKind.FOREIGN_PUBLISHER, f"a foreign publisher is on {name}, and is ignored")
            for name, resolved in self._topics.items()
            if self._node.count_publishers(resolved) > 1
        ]
        # Silence counts only up to the last update, so our own stall is not blamed on the recorder.
        if recorder_heard_ns and self._updated_ns > recorder_heard_ns + RECORDER_SILENT_NS:
            message = "the recorder is lost, or cannot write"
            self.faults.append(Fault(FaultKind.RECORDER_LOST, message))
        self._updated_ns = now_ns
