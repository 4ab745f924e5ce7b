"""Publishes named joint and motor states, the IMU, TF and `/clock`, for the usual ROS tools."""

from typing import Any

from builtin_interfaces.msg import Time
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, JointState

from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PlantState, plant_state_of
from tendon_wbc.transport import topics
from tendon_wbc.transport.standard_messages import IMU, JOINT_STATE, standard_topics
from tendon_wbc.transport.topics import Topic
from tendon_wbc_ros.interfaces.robot_model import RobotModelPublisher

DEPTH = 10
MESSAGE_CLASSES = {JOINT_STATE: JointState, IMU: Imu}


class StandardTopics:
    """Publishes each tick's signals as standard messages, stamped with the time of its reading.

    The work waits for the end of the tick, and a message that nobody listens to is not built.
    """

    def __init__(self, node: Node, kinematics: Kinematics, lockstep: bool) -> None:
        self._publishers = [
            (topic, node.create_publisher(MESSAGE_CLASSES[topic.type], topic.name, DEPTH))
            for topic in standard_topics(kinematics.robot, node.get_namespace())
        ]
        self._robot_model = RobotModelPublisher(node, kinematics)
        self._clock = node.create_publisher(Clock, "/clock", DEPTH) if lockstep else None
        self._unpublished: dict[Topic[Any], Any] = {}

    def keep(self, topic: Topic[Any], signal: Any) -> None:
        """Keep a stage's output, or the applied command, for the next `publish`."""
        self._unpublished[topic] = signal

    def publish(self, state: PlantState) -> None:
        """Publish the state of the tick that ends, and the signals that were kept during it."""
        signals, self._unpublished = self._unpublished, {}
        signals[topics.STATE] = state
        if self._clock and self._clock.get_subscription_count():
            seconds, nanoseconds = divmod(state.time_ns, 10**9)
            self._clock.publish(Clock(clock=Time(sec=seconds, nanosec=nanoseconds)))
        for topic, publisher in self._publishers:
            if publisher.get_subscription_count() and (signal := signals.get(topic.source)):
                # A stage that was late has answered an earlier state.
                answered = state if topic.source is topics.APPLIED else plant_state_of(signal)
                publisher.publish(topic.encode(signal, answered.time_ns))
        self._robot_model.publish(state, signals.get(topics.REFERENCE))
