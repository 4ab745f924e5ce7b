"""reference_command → joint_target"""

from tendon_wbc.transport import topics
from tendon_wbc_ros.graph import GraphSettings
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import StageNode, required
from tendon_wbc_ros.transport import wire


class PolicyNode(StageNode):
    NAME = "policy"

    def __init__(self, settings: GraphSettings | None = None) -> None:
        super().__init__(settings)
        stage = required(self.assembly.policy, "policy")
        publish = wire.TickPublisher(self, topics.TARGET)
        self.listen(topics.REFERENCE, lambda command: publish(stage.step(command)))


def main() -> int:
    return process.run_alone(PolicyNode)
