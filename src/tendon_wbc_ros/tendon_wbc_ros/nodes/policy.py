"""The node `policy`: from `reference_command` to `joint_target`."""

from tendon_wbc.runtime.networks import build_policy, find_policy
from tendon_wbc.signals import JointTarget, ReferenceCommand
from tendon_wbc.transport import topics
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import StageNode
from tendon_wbc_ros.settings import GraphSettings, PolicyParameters


class PolicyNode(StageNode[PolicyParameters]):
    """Runs the tracking policy. For a fixed base with no policy, the reference is the target."""

    NAME = topics.POLICY_STAGE.node

    def __init__(self, graph_settings: GraphSettings | None = None) -> None:
        super().__init__(graph_settings)
        robot = self.settings.load_robot()
        self._stage = build_policy(find_policy(self.settings, robot), robot, self.settings.backend)
        self.connect(topics.POLICY_STAGE, robot)

    def step(self, signal: ReferenceCommand) -> JointTarget:
        return self._stage.step(signal)


def main() -> int:
    return process.run_alone(PolicyNode)
