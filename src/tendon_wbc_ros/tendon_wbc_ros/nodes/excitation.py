"""The node `excitation`, which publishes `motor_command/excitation`.

Its input is `plant_state` if the robot hangs, and `joint_target` if it stands.
"""

from typing import Any

from tendon_wbc.cli import text
from tendon_wbc.runtime.excitation import plan_excitation
from tendon_wbc.runtime.networks import find_policy_of_run
from tendon_wbc.signals import MotorCommand
from tendon_wbc.transport import topics
from tendon_wbc.transport.run_metadata import RunMetadata
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import StageNode
from tendon_wbc_ros.settings import ExcitationParameters, GraphSettings
from tendon_wbc_ros.transport.reporting import EventPublisher


class ExcitationNode(StageNode[ExcitationParameters]):
    """Plays the sines of equation 21, planned around the bridge's calibration."""

    NAME = topics.HANGING_EXCITATION_STAGE.node

    def __init__(self, graph_settings: GraphSettings | None = None) -> None:
        super().__init__(graph_settings)
        robot = self.settings.load_robot()
        self._policy = find_policy_of_run(self.settings, robot)
        self._events = EventPublisher(self)
        if self.settings.loaded:
            self.connect(topics.LOADED_EXCITATION_STAGE, robot)
        else:
            self.connect(topics.HANGING_EXCITATION_STAGE, robot)

    def begin_run(self, run: RunMetadata) -> None:
        settings, calibration = self.settings, run.calibration(self.robot)
        excitation = plan_excitation(settings, settings.seed, calibration, self._policy)
        self._stage = excitation.build_stage()
        self.get_logger().info(
            text.excitation_plan(self._stage.summary(), settings.loaded, calibration.robot.is_fixed)
        )

    def step(self, signal: Any) -> MotorCommand:
        return self._stage.step(signal)

    def after_step(self, output: MotorCommand) -> None:
        self._events.drain(self._stage.events)


def main() -> int:
    return process.run_alone(ExcitationNode)
