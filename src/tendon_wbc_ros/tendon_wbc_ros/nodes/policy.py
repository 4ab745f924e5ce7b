"""reference_command → joint_target"""

from tendon_wbc.recording import topics
from tendon_wbc_ros import process, wire
from tendon_wbc_ros.graph import GraphSettings
from tendon_wbc_ros.node import StageNode, required


class Policy(StageNode):
    NAME = "policy"

    def __init__(self, settings: GraphSettings | None = None) -> None:
        super().__init__(settings)
        stage = required(self.assembly.policy, "policy")
        publish = wire.Outlet(self, topics.TARGET)
        self.listen(topics.REFERENCE, lambda command: publish(stage.step(command)))


def main() -> int:
    return process.run_alone(Policy)
