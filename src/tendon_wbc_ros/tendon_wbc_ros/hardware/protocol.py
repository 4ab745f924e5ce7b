"""The topics between the driver `topics` and a hardware node, and a ROS node for either end."""

import os

import rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Imu, JointState

from tendon_wbc.robot.description import Robot
from tendon_wbc_ros.transport import network

COMMAND, TEMPERATURES = "motor_command", "temperatures"
SENSOR_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""The subscribers' QoS, which matches any publisher's."""
COMMAND_QOS = QoSProfile(depth=1)
NOT_MEASURED = -1.0
"""As the first entry of a covariance, it says that an Imu message lacks that quantity."""
MOCK_FRAME_PREFIX = "tendon-wbc rehearsal, "
"""The mock server sends this as the joints' `frame_id`, followed by its pace, as in "real time"."""


def sensor_topics(robot: Robot) -> dict[str, type]:
    """Return the type of each topic that a hardware node must publish for this robot."""
    encoders = {"joints": JointState, "motors": JointState}
    return encoders if robot.is_fixed else encoders | {"imu": Imu}


class TopicsEndpoint:
    """A ROS node in its own context, so that it works with or without another node around it."""

    def __init__(self, name: str, namespace: str, network_mode: str) -> None:
        os.environ.update(network.environment(network_mode))
        self._context = context = rclpy.Context()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            name, namespace=namespace, context=context, start_parameter_services=False
        )

    def close(self) -> None:
        self.node.destroy_node()
        self._context.try_shutdown()
