"""The topics, and a node for either end of them."""

import os

import rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Imu, JointState

from tendon_wbc_ros.transport import network

SENSORS = {"joints": JointState, "motors": JointState, "imu": Imu}
COMMAND, TEMPERATURES = "motor_command", "temperatures"
SENSOR_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For subscribing: it matches any publisher."""
COMMAND_QOS = QoSProfile(depth=1)
NOT_MEASURED = -1.0
"""As the first entry of a covariance, it says that an Imu message lacks that quantity."""
REHEARSAL = "tendon-wbc rehearsal, "
"""Begins the joints' `frame_id` if our own server sends them."""


class TopicsEndpoint:
    """In a ROS context of its own, so that it works inside a node's callback and without a node."""

    def __init__(self, name: str, namespace: str, reach: str) -> None:
        os.environ.update(network.environment(reach))
        self._context = context = rclpy.Context()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            name, namespace=namespace, context=context, start_parameter_services=False
        )

    def close(self) -> None:
        self.node.destroy_node()
        self._context.try_shutdown()
