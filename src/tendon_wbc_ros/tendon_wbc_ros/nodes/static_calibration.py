"""The node `static_calibration`: from `joint_target` to `motor_command/off`."""

from tendon_wbc import priority
from tendon_wbc.control.static import StaticStage
from tendon_wbc.signals import JointTarget, MotorCommand
from tendon_wbc.transport import topics
from tendon_wbc.transport.run_metadata import RunMetadata
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import StageNode
from tendon_wbc_ros.settings import ControlParameters, GraphSettings


class StaticCalibrationNode(StageNode[ControlParameters]):
    """Runs Mapping OFF. It takes the bridge's calibration from `run_info`, and reads no file."""

    NAME = topics.STATIC_STAGE.node
    PRIORITY = priority.STATIC_STAGE
    """The priority is below the mapper's: both wake at once, and the mapper takes longer."""

    def __init__(self, graph_settings: GraphSettings | None = None) -> None:
        super().__init__(graph_settings)
        self.connect(topics.STATIC_STAGE)

    def begin_run(self, run: RunMetadata) -> None:
        self._stage = StaticStage(run.calibration())

    def step(self, signal: JointTarget) -> MotorCommand:
        return self._stage.step(signal)


def main() -> int:
    return process.run_alone(StaticCalibrationNode)
