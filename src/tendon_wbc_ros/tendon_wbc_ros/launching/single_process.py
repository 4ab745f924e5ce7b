"""The nodes of the graph on one executor."""

from tendon_wbc_ros.graph import GraphSettings
from tendon_wbc_ros.launching.plan import plan
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.excitation import ExcitationNode
from tendon_wbc_ros.nodes.motor_bridge import MotorBridgeNode
from tendon_wbc_ros.nodes.policy import PolicyNode
from tendon_wbc_ros.nodes.recorder import RecorderNode
from tendon_wbc_ros.nodes.reference import ReferenceNode
from tendon_wbc_ros.nodes.rosbag2_recorder import Rosbag2RecorderNode
from tendon_wbc_ros.nodes.static_calibration import StaticCalibrationNode
from tendon_wbc_ros.nodes.tendon_mapper import TendonMapperNode

KINDS = (
    RecorderNode,
    Rosbag2RecorderNode,
    ReferenceNode,
    PolicyNode,
    StaticCalibrationNode,
    TendonMapperNode,
    ExcitationNode,
)
STAGES = {kind.NAME: kind for kind in KINDS}


def run_graph(settings: GraphSettings, keep_frames: bool = False) -> tuple[MotorBridgeNode, bool]:
    """The stopped bridge, and whether the user cut the run short."""
    planned = plan(settings)
    with process.ros(settings.network, []) as interrupted:
        bridge = MotorBridgeNode(planned.settings, keep_frames=keep_frames)
        others = [STAGES[name](planned.settings) for name in planned.nodes if name != bridge.NAME]
        process.spin([*others, bridge], interrupted)
    return bridge, interrupted()
