"""joint_target → motor_command/off"""

from tendon_wbc import priority
from tendon_wbc.recording import topics
from tendon_wbc_ros import process, wire
from tendon_wbc_ros.graph import GraphSettings
from tendon_wbc_ros.node import StageNode


class StaticCalibration(StageNode):
    NAME = "static_calibration"
    PRIORITY = priority.SPARE
    """It wakes together with the mapper, which takes longer."""

    def __init__(self, settings: GraphSettings | None = None) -> None:
        super().__init__(settings)
        publish = wire.Outlet(self, topics.COMMANDS["off"])
        self.listen(topics.TARGET, lambda target: publish(self.assembly.static.step(target)))


def main() -> int:
    return process.run_alone(StaticCalibration)
