"""What all our nodes share: their parameters, and for stages the one input."""

import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from tendon_wbc import names, priority
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.timing import TickTimer
from tendon_wbc.signals import RATE_HZ, Event, RunInfo
from tendon_wbc.transport import topics
from tendon_wbc.transport.topics import Topic
from tendon_wbc_ros import graph
from tendon_wbc_ros.graph import GraphSettings
from tendon_wbc_ros.transport import wire

Signal = TypeVar("Signal")
Stage = TypeVar("Stage")


class GraphNode(Node):
    """Every node has all the settings as parameters, and assembles the controller for itself."""

    NAME: str
    LIVE: frozenset[str] = frozenset()
    """The parameters that may change while it runs."""
    PRIORITY = 0
    """A real-time one, if the motors wait for it."""

    def __init__(self, settings: GraphSettings | None = None) -> None:
        """Without `settings`, they come from the process's ROS arguments."""
        self.polled: list[Any] = []
        """Subscriptions that the node empties itself, so that their messages do not wake it."""
        given = graph.parameters(settings) if settings else {}
        super().__init__(
            self.NAME,
            namespace=settings.namespace if settings else None,
            parameter_overrides=[Parameter(name, value=value) for name, value in given.items()],
        )
        defaults = graph.parameters(GraphSettings())
        values = {}
        for name, field in GraphSettings.model_fields.items():
            descriptor = ParameterDescriptor(
                description=field.description, read_only=name not in self.LIVE, dynamic_typing=True
            )
            values[name] = self.declare_parameter(name, defaults.get(name, ""), descriptor).value
        self.settings = graph.settings_from_text(values, f"the parameters of {self.NAME}")
        self.done = False

    @property
    def subscriptions(self) -> Iterator[Any]:
        """What an executor waits on."""
        return (own for own in super().subscriptions if own not in self.polled)

    def assemble(self) -> Assembly:
        return Assembly(self.settings, own_mapper=self.settings.mapper_node is not None)

    def stop(self) -> None:
        """The process is ending. The node can still publish."""

    def lingers(self) -> bool:
        """Whether, once stopped, it has yet to send or receive something."""
        return False

    def close(self) -> None:
        """No callback runs after this."""


class StageNode(GraphNode):
    """Fires on each arrival of its one input, once the bridge has confirmed the order of arrays."""

    PRIORITY = priority.STAGE

    def __init__(self, settings: GraphSettings | None = None) -> None:
        super().__init__(settings)
        self.assembly = self.assemble()
        self._inlet: wire.TickSubscriber[Any]
        wire.subscribe(self, topics.RUN_INFO, self._adopt)

    def listen(self, topic: Topic[Signal], callback: Callable[[Signal], None]) -> None:
        timing = TimingPublisher(self)

        def timed(signal: Any) -> None:
            began_ns = time.monotonic_ns()
            callback(signal)
            state = getattr(signal, "state", signal)
            if state.tick >= 0:
                timing.stopwatch.tick(began_ns, time.monotonic_ns())
                timing.publish(state.run_id, state.tick)

        self._inlet = wire.TickSubscriber(self, topic, timed)

    def _adopt(self, info: RunInfo) -> None:
        if self.settings.run_id not in (0, info.run_id):
            return
        robot = self.assembly.robot
        source = f"the bridge's {topics.RUN_INFO.name}"
        robot.match(info.robot, info.joint_names, source)
        names.positions(robot.links, info.link_names, source, "link")
        if (info.joint_names, info.link_names) != (robot.joints, robot.links):
            raise MismatchError(f"{source}: is in another order; give every node the same robot")
        self._inlet.follow(info.run_id)


class TimingPublisher:
    def __init__(self, node: Node, paced: bool = False) -> None:
        self.stopwatch = TickTimer(paced)
        self._name, self._publish = node.get_name(), wire.TickPublisher(node, topics.TIMING)

    def publish(self, run_id: int, tick: int, at_least: int = RATE_HZ) -> None:
        """Once that many ticks have gathered."""
        if self.stopwatch.unreported >= at_least:
            self._publish(self.stopwatch.report(run_id, tick, self._name))


class EventPublisher:
    def __init__(self, node: Node) -> None:
        self._logger = node.get_logger()
        # A first log call inspects every module, which takes longer than a tick.
        self._logger.info("starting")
        self._publish = wire.TickPublisher(node, topics.EVENTS)

    def drain(self, events: list[Event]) -> None:
        for event in events:
            self._publish(event)
            text = f"tick {event.tick}: {event.kind}: {event.detail}"
            if event.kind in ("trip", "fallback"):
                self._logger.error(text)
            elif event.kind in ("stale", "warning"):
                self._logger.warning(text)
            else:
                self._logger.info(text)
        events.clear()


def required(stage: Stage | None, parameter: str) -> Stage:
    if stage is None:
        raise InputError(f"this node has nothing to run: set its parameter `{parameter}`")
    return stage
