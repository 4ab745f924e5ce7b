"""The nodes of the graph on one executor."""

from tendon_wbc_ros import process
from tendon_wbc_ros.graph import GraphSettings
from tendon_wbc_ros.nodes.excitation import Excitation
from tendon_wbc_ros.nodes.motor_bridge import MotorBridge
from tendon_wbc_ros.nodes.policy import Policy
from tendon_wbc_ros.nodes.recorder import Recorder
from tendon_wbc_ros.nodes.reference import Reference
from tendon_wbc_ros.nodes.rosbag2_recorder import Rosbag2Recorder
from tendon_wbc_ros.nodes.static_calibration import StaticCalibration
from tendon_wbc_ros.nodes.tendon_mapper import TendonMapper
from tendon_wbc_ros.plan import plan

KINDS = Recorder, Rosbag2Recorder, Reference, Policy, StaticCalibration, TendonMapper, Excitation
STAGES = {kind.NAME: kind for kind in KINDS}


def run_graph(settings: GraphSettings, keep_frames: bool = False) -> tuple[MotorBridge, bool]:
    """The stopped bridge, and whether the user cut the run short."""
    planned = plan(settings)
    with process.ros(settings.network, []) as interrupted:
        bridge = MotorBridge(planned.settings, keep_frames=keep_frames)
        others = [STAGES[name](planned.settings) for name in planned.nodes if name != bridge.NAME]
        process.spin([*others, bridge], interrupted)
    return bridge, interrupted()
