"""joint_target → motor_command/on"""

from tendon_wbc.recording import topics
from tendon_wbc_ros import process, wire
from tendon_wbc_ros.graph import MAPPER, GraphSettings
from tendon_wbc_ros.node import StageNode, required


class TendonMapper(StageNode):
    NAME = MAPPER

    def __init__(self, settings: GraphSettings | None = None) -> None:
        super().__init__(settings)
        stage = required(self.assembly.mapper, "mapper")
        publish = wire.Outlet(self, topics.COMMANDS["on"])
        self.listen(topics.TARGET, lambda target: publish(stage.step(target)))


def main() -> int:
    return process.run_alone(TendonMapper)
