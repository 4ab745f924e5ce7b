"""Publishers of what a node reports beside its control topic: its timing and its events."""

from rclpy.node import Node

from tendon_wbc.runtime.timing import TickTimer
from tendon_wbc.signals import RATE_HZ, Event, EventKind
from tendon_wbc.transport import topics
from tendon_wbc_ros.transport import wire


class TimingPublisher:
    """Publishes what its `timer` has gathered, about once a second."""

    def __init__(self, node: Node, paced: bool = False) -> None:
        self.timer = TickTimer(paced)
        self._node_name = node.get_name()
        self._publisher = wire.TickPublisher(node, topics.TIMING)

    def publish_if_due(self, run_id: int, tick: int, min_ticks: int = RATE_HZ) -> None:
        """Publish the timing of the ticks since the last report, once there are `min_ticks`."""
        if self.timer.unreported >= min_ticks:
            self._publisher.publish(self.timer.report(run_id, tick, self._node_name))


class EventPublisher:
    """Publishes events, and logs each at the level that its kind calls for."""

    def __init__(self, node: Node) -> None:
        self._logger = node.get_logger()
        # A first log call inspects every module, which takes longer than a tick.
        self._logger.info("starting")
        self._publisher = wire.TickPublisher(node, topics.EVENTS)

    def drain(self, events: list[Event]) -> None:
        """Publish the events, and empty the list."""
        for event in events:
            self._publisher.publish(event)
            text = f"tick {event.tick}: {event.kind}: {event.detail}"
            if event.kind in (EventKind.TRIP, EventKind.FALLBACK, EventKind.STREAM_LOST):
                self._logger.error(text)
            elif event.kind in (EventKind.STALE, EventKind.WARNING):
                self._logger.warning(text)
            else:
                self._logger.info(text)
        events.clear()
