"""joint_target → motor_command/off"""

from tendon_wbc import priority
from tendon_wbc.transport import topics
from tendon_wbc_ros.graph import GraphSettings
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import StageNode
from tendon_wbc_ros.transport import wire


class StaticCalibrationNode(StageNode):
    NAME = "static_calibration"
    PRIORITY = priority.SPARE
    """It wakes together with the mapper, which takes longer."""

    def __init__(self, settings: GraphSettings | None = None) -> None:
        super().__init__(settings)
        publish = wire.TickPublisher(self, topics.COMMANDS["off"])
        self.listen(topics.TARGET, lambda target: publish(self.assembly.static.step(target)))


def main() -> int:
    return process.run_alone(StaticCalibrationNode)
