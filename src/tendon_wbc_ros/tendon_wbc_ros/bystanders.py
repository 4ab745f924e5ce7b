"""What the bridge reports and otherwise ignores: a lost recorder, and foreign publishers."""

from collections.abc import Collection

from rclpy.node import Node

RECORDER_SILENT_NS = 1_000_000_000


class Bystanders:
    def __init__(self, node: Node, topics: Collection[str]) -> None:
        self._node = node
        self._topics = {name: node.resolve_topic_name(name) for name in sorted(topics)}
        self._looked_ns = 0
        self.warnings: list[str] = []

    def look(self, now_ns: int, recorder_heard_ns: int | None) -> list[str]:
        """Brings `warnings` up to date, and gives the new ones."""
        found = [
            f"a foreign publisher is on {name}, and is ignored"
            for name, resolved in self._topics.items()
            if self._node.count_publishers(resolved) > 1
        ]
        # Measured up to the look before, so that a stall of this process is not the recorder's.
        if recorder_heard_ns and self._looked_ns > recorder_heard_ns + RECORDER_SILENT_NS:
            found.append("the recorder is lost, or cannot write")
        self._looked_ns = now_ns
        before, self.warnings = self.warnings, found
        return [warning for warning in found if warning not in before]
