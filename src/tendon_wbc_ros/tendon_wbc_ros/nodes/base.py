"""The base classes of our nodes."""

import time
from collections.abc import Iterator
from typing import Any, ClassVar, Generic, TypeVar, cast

from rclpy.node import Node
from rclpy.parameter import Parameter

from tendon_wbc import names, priority
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import RunInfo, plant_state_of
from tendon_wbc.transport import topics
from tendon_wbc.transport.run_metadata import RunMetadata
from tendon_wbc.transport.topics import StageWiring
from tendon_wbc_ros.nodes.parameters import declare_parameters
from tendon_wbc_ros.settings import (
    NODE_PARAMETERS,
    ControlParameters,
    GraphSettings,
    NodeParameters,
    parameter_values,
)
from tendon_wbc_ros.transport import wire
from tendon_wbc_ros.transport.reporting import TimingPublisher

Parameters = TypeVar("Parameters", bound=NodeParameters)
StageParameters = TypeVar("StageParameters", bound=ControlParameters)
RUN_INFO_SOURCE = f"the bridge's {topics.RUN_INFO.name}"


class GraphNode(Node, Generic[Parameters]):
    """A node with typed parameters in `settings`, which `process.spin` can stop in good order."""

    NAME: ClassVar[str]
    WRITABLE: ClassVar[frozenset[str]] = frozenset()
    """The parameters that may change while the node runs."""

    def __init__(self, graph_settings: GraphSettings | None = None) -> None:
        """Without `graph_settings`, the parameters come from the process's ROS arguments."""
        self.polled: list[Any] = []
        """The subscriptions that the node empties itself, so that their messages do not wake it."""
        values = parameter_values(graph_settings, self.NAME) if graph_settings else {}
        super().__init__(
            self.NAME,
            namespace=graph_settings.namespace if graph_settings else None,
            parameter_overrides=[Parameter(name, value=value) for name, value in values.items()],
        )
        schema = NODE_PARAMETERS[self.NAME]
        self.settings = cast(Parameters, declare_parameters(self, schema, self.WRITABLE))
        self.real_time_priority = 0
        """The priority that its process should take, or 0 if no motor waits for it."""
        self.done = False
        """Setting this ends the process."""

    @property
    def subscriptions(self) -> Iterator[Any]:
        """The subscriptions that an executor waits on."""
        return (each for each in super().subscriptions if each not in self.polled)

    def priority_was_refused(self) -> None:
        """Respond to the system's refusal of `real_time_priority`."""

    def stop(self) -> None:
        """Prepare for the end of the process. The node can still publish."""

    def lingers(self) -> bool:
        """Return whether the stopped node has yet to send or receive something."""
        return False

    def close(self) -> None:
        """Release what the node holds. No callback runs after this."""

    def required(self, name: str) -> str:
        """Return a parameter that has no default."""
        if (value := getattr(self.settings, name)) is None:
            raise InputError(f"this node has nothing to run: set its parameter `{name}`")
        return value


class StageNode(GraphNode[StageParameters]):
    """Runs one stage: each message on its input gives one on its output.

    It begins once the bridge's `run_info` has confirmed the order of the arrays.
    """

    PRIORITY = priority.STAGE

    def connect(self, wiring: StageWiring, robot: Robot | None = None) -> None:
        """Subscribe and publish as `wiring` says. Pass `robot` if the node has loaded one."""
        self.real_time_priority = 0 if self.settings.lockstep else self.PRIORITY
        self.robot = robot
        self._publisher = wire.TickPublisher(self, wiring.output)
        self._timing = TimingPublisher(self)
        self._subscriber = wire.TickSubscriber(self, wiring.input, self._on_input)
        wire.subscribe(self, topics.RUN_INFO, self._on_run_info)

    def begin_run(self, run: RunMetadata) -> None:
        """Take what the stage needs from the bridge's description of a new run."""

    def step(self, signal: Any) -> Any:
        """Return the stage's output for one input."""
        raise NotImplementedError

    def after_step(self, output: Any) -> None:
        """Do the work that the next stage need not wait for."""

    def _on_input(self, signal: Any) -> None:
        began_ns = time.monotonic_ns()
        output = self.step(signal)
        self._publisher.publish(output)
        self.after_step(output)
        state = plant_state_of(signal)
        if state.tick >= 0:  # Start-up probes have a negative tick, and are not timed.
            self._timing.timer.tick(began_ns, time.monotonic_ns())
            self._timing.publish_if_due(state.run_id, state.tick)

    def _on_run_info(self, info: RunInfo) -> None:
        if self.settings.run_id not in (0, info.run_id):  # A node with 0 follows any run.
            return
        if self.robot:
            _require_same_order(self.robot, info)
        self.begin_run(RunMetadata(info, RUN_INFO_SOURCE))
        self._subscriber.follow(info.run_id)


def _require_same_order(robot: Robot, info: RunInfo) -> None:
    """Raise unless the run has this robot's joints and links, in the same order."""
    robot.match(info.robot, info.joint_names, RUN_INFO_SOURCE)
    names.indices_of(robot.links, info.link_names, RUN_INFO_SOURCE, "link")
    if (info.joint_names, info.link_names) != (robot.joints, robot.links):
        raise MismatchError(
            f"{RUN_INFO_SOURCE}: is in another order; give every node the same robot"
        )
