"""The node `tendon_mapper`: from `joint_target` to `motor_command/on`."""

from tendon_wbc.runtime.networks import build_mapper, find_mapper
from tendon_wbc.signals import JointTarget, MotorCommand
from tendon_wbc.transport import topics
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import StageNode
from tendon_wbc_ros.settings import GraphSettings, MapperParameters


class TendonMapperNode(StageNode[MapperParameters]):
    """Runs the learned mapper, which is Mapping ON."""

    NAME = topics.MAPPER_STAGE.node

    def __init__(self, graph_settings: GraphSettings | None = None) -> None:
        super().__init__(graph_settings)
        robot = self.settings.load_robot()
        self._stage = build_mapper(find_mapper(self.settings, robot), robot, self.settings.backend)
        self.connect(topics.MAPPER_STAGE, robot)

    def step(self, signal: JointTarget) -> MotorCommand:
        return self._stage.step(signal)


def main() -> int:
    return process.run_alone(TendonMapperNode)
