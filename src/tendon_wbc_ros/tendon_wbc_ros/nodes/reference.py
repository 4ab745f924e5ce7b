"""plant_state → reference_command, and the `play_motion` action."""

from tendon_wbc.recording import topics
from tendon_wbc.signals import PlantState
from tendon_wbc_ros import process, wire
from tendon_wbc_ros.graph import GraphSettings
from tendon_wbc_ros.node import EventOutlet, StageNode
from tendon_wbc_ros.play_motion import PlayMotionServer


class Reference(StageNode):
    NAME = "reference"

    def __init__(self, settings: GraphSettings | None = None) -> None:
        super().__init__(settings)
        self._publish = wire.Outlet(self, topics.REFERENCE)
        self._events = EventOutlet(self)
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
    return process.run_alone(Reference)
