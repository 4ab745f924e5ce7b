"""Publishes what RViz needs to draw the robot and its reference: their URDFs and TF."""

from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import String

from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PlantState, ReferenceCommand
from tendon_wbc.transport.frames import RobotFrames
from tendon_wbc_ros.transport import wire

TF_DEPTH = 100


class RobotModelPublisher:
    """Latches the descriptions and the fixed transforms once, and publishes the moving ones."""

    def __init__(self, node: Node, kinematics: Kinematics) -> None:
        self._frames = RobotFrames(kinematics, node.get_namespace())
        latched = wire.qos(1, latched=True)
        for topic, urdf in self._frames.descriptions().items():
            node.create_publisher(String, topic, latched).publish(String(data=urdf))
        self._tf: Publisher | None = None
        try:
            from tf2_msgs.msg import TFMessage
        except ImportError:  # Only a viewer needs TF, so the robot runs without it.
            node.get_logger().warning(
                "no TF, since tf2_msgs is missing: install ros-jazzy-tf2-msgs, or with the "
                "community wheels run `make setup`"
            )
            return
        if fixed := self._frames.fixed():
            node.create_publisher(TFMessage, "/tf_static", latched).publish(fixed)
        self._tf = node.create_publisher(TFMessage, "/tf", TF_DEPTH)

    def publish(self, state: PlantState, reference: ReferenceCommand | None) -> None:
        """Publish the robot's and the reference's transforms, if `/tf` has a subscriber."""
        if not (self._tf and self._tf.get_subscription_count()):
            return
        if message := self._frames.measured(state):
            self._tf.publish(message)
        if reference and (message := self._frames.reference(reference)):
            self._tf.publish(message)
