"""plant_state, or joint_target if the robot stands → motor_command/excitation"""

from typing import Any

from tendon_wbc.cli import text
from tendon_wbc.transport import topics
from tendon_wbc.transport.topics import Topic
from tendon_wbc_ros.graph import GraphSettings
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import EventPublisher, StageNode, required
from tendon_wbc_ros.transport import wire


class ExcitationNode(StageNode):
    NAME = "excitation"

    def __init__(self, settings: GraphSettings | None = None) -> None:
        super().__init__(settings)
        self._stage = required(self.assembly.excitation, "excite")
        self._publish = wire.TickPublisher(self, topics.COMMANDS["excitation"])
        self._events = EventPublisher(self)
        self.get_logger().info(text.excitation(self._stage.summary(), self.settings.loaded))
        source: Topic[Any] = topics.TARGET if self.settings.loaded else topics.STATE
        self.listen(source, self._step)

    def _step(self, signal: Any) -> None:
        self._publish(self._stage.step(signal))
        self._events.drain(self._stage.events)


def main() -> int:
    return process.run_alone(ExcitationNode)
