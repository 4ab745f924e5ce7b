"""plant_state → motor_command/excitation"""

from tendon_wbc.recording import topics
from tendon_wbc.signals import PlantState
from tendon_wbc_ros import process, wire
from tendon_wbc_ros.graph import GraphSettings
from tendon_wbc_ros.node import EventOutlet, StageNode, required


class Excitation(StageNode):
    NAME = "excitation"

    def __init__(self, settings: GraphSettings | None = None) -> None:
        super().__init__(settings)
        self._stage = required(self.assembly.excitation, "excite")
        self._publish = wire.Outlet(self, topics.COMMANDS["excitation"])
        self._events = EventOutlet(self)
        self.listen(topics.STATE, self._step)

    def _step(self, state: PlantState) -> None:
        self._publish(self._stage.step(state))
        self._events.drain(self._stage.events)


def main() -> int:
    return process.run_alone(Excitation)
