"""Runs all the nodes of a graph on one executor."""

from typing import Any

from tendon_wbc_ros.launching.plan import plan
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import GraphNode
from tendon_wbc_ros.nodes.excitation import ExcitationNode
from tendon_wbc_ros.nodes.motor_bridge import MotorBridgeNode
from tendon_wbc_ros.nodes.policy import PolicyNode
from tendon_wbc_ros.nodes.recorder import RecorderNode
from tendon_wbc_ros.nodes.reference import ReferenceNode
from tendon_wbc_ros.nodes.rosbag2_recorder import Rosbag2RecorderNode
from tendon_wbc_ros.nodes.static_calibration import StaticCalibrationNode
from tendon_wbc_ros.nodes.tendon_mapper import TendonMapperNode
from tendon_wbc_ros.nodes.walking import WalkingNode
from tendon_wbc_ros.settings import GraphSettings

NODE_CLASSES: list[type[GraphNode[Any]]] = [
    ReferenceNode,
    PolicyNode,
    StaticCalibrationNode,
    TendonMapperNode,
    ExcitationNode,
    WalkingNode,
    RecorderNode,
    Rosbag2RecorderNode,
]


def run_graph(settings: GraphSettings, keep_frames: bool = False) -> tuple[MotorBridgeNode, bool]:
    """Run the graph to its end. Return the stopped bridge, and whether the user cut it short."""
    graph = plan(settings)
    with process.ros_context(settings.network, []) as interrupted:
        bridge = MotorBridgeNode(graph.settings, keep_frames=keep_frames)
        others = [node(graph.settings) for node in NODE_CLASSES if node.NAME in graph.nodes]
        process.spin([*others, bridge], interrupted)
    return bridge, interrupted()
