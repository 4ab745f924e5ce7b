"""The node `reference`: from `plant_state` to `reference_command`."""

from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.runtime.networks import find_policy
from tendon_wbc.runtime.reference import configure_reference, stream_refusal
from tendon_wbc.signals import PlantState, ReferenceCommand
from tendon_wbc.transport import topics
from tendon_wbc_ros.interfaces.follow_stream import FollowStreamServer
from tendon_wbc_ros.interfaces.play_motion import PlayMotionServer
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import StageNode
from tendon_wbc_ros.settings import GraphSettings, ReferenceParameters
from tendon_wbc_ros.transport.reporting import EventPublisher


class ReferenceNode(StageNode[ReferenceParameters]):
    """Gives the policy its reference: clips through `play_motion`, or a stream after `follow`."""

    NAME = topics.REFERENCE_STAGE.node

    def __init__(self, graph_settings: GraphSettings | None = None) -> None:
        super().__init__(graph_settings)
        robot = self.settings.load_robot()
        policy = find_policy(self.settings, robot)
        config = configure_reference(self.settings, policy, Kinematics(robot))
        self._stage = config.build_stage()
        self._events = EventPublisher(self)
        self._goals = PlayMotionServer(self, self.settings, config, self._stage)
        self._settings_refusal = stream_refusal(self.settings, policy)
        self._stream = FollowStreamServer(self, robot, self._stage, self._follow_refusal)
        self.connect(topics.REFERENCE_STAGE, robot)

    def step(self, signal: PlantState) -> ReferenceCommand:
        self._stream.receive(signal.tick)
        return self._stage.step(signal)

    def after_step(self, output: ReferenceCommand) -> None:
        self._events.drain(self._stage.events)
        self._goals.update(output)
        self._stream.update(output.state)

    def stop(self) -> None:
        self._goals.stop()

    def lingers(self) -> bool:
        return self._goals.is_sending_result()

    def _follow_refusal(self) -> str | None:
        if self._goals.is_busy:
            return "a goal of play_motion is under way; cancel it, or wait for its end"
        return self._settings_refusal


def main() -> int:
    return process.run_alone(ReferenceNode)
