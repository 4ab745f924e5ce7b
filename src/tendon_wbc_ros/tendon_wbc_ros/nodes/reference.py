"""plant_state → reference_command, and the `play_motion` action."""

from tendon_wbc.signals import PlantState
from tendon_wbc.transport import topics
from tendon_wbc_ros.graph import GraphSettings
from tendon_wbc_ros.interfaces.play_motion import PlayMotionServer
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import EventPublisher, StageNode
from tendon_wbc_ros.transport import wire


class ReferenceNode(StageNode):
    NAME = "reference"

    def __init__(self, settings: GraphSettings | None = None) -> None:
        super().__init__(settings)
        self._publish = wire.TickPublisher(self, topics.REFERENCE)
        self._events = EventPublisher(self)
        self._goals = PlayMotionServer(self, self.assembly)
        self.listen(topics.STATE, self._step)

    def _step(self, state: PlantState) -> None:
        stage = self.assembly.reference
        command = stage.step(state)
        self._publish(command)
        self._events.drain(stage.events)
        self._goals.follow(command)

    def stop(self) -> None:
        self._goals.stop()

    def lingers(self) -> bool:
        return self._goals.answering()


def main() -> int:
    return process.run_alone(ReferenceNode)
