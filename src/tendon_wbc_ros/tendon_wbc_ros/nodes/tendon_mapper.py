"""joint_target → motor_command/on"""

from tendon_wbc.transport import topics
from tendon_wbc_ros.graph import MAPPER, GraphSettings
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import StageNode, required
from tendon_wbc_ros.transport import wire


class TendonMapperNode(StageNode):
    NAME = MAPPER

    def __init__(self, settings: GraphSettings | None = None) -> None:
        super().__init__(settings)
        stage = required(self.assembly.mapper, "mapper")
        publish = wire.TickPublisher(self, topics.COMMANDS["on"])
        self.listen(topics.TARGET, lambda target: publish(stage.step(target)))


def main() -> int:
    return process.run_alone(TendonMapperNode)
