"""The node `walking`: from `cmd_vel` and a gamepad's sticks to `reference_stream`."""

import math

import numpy as np
from geometry_msgs.msg import Twist
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Joy

from tendon_wbc.motion.walking import MAX_VELOCITY, WalkingGenerator
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.signals import PERIOD_NS, Array, StreamSample, StreamStatus, ticks
from tendon_wbc.transport import cdr, topics
from tendon_wbc_ros.console.bindings import stick_deflections
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import GraphNode
from tendon_wbc_ros.settings import WALKING, GraphSettings, WalkingParameters
from tendon_wbc_ros.transport import wire
from tendon_wbc_ros.transport.stream import StreamPublisher

COMMAND_TIMEOUT_TICKS = ticks(0.5)
"""A command holds for this long. Without another, the robot slows down and stands."""
MAX_SKIPPED_TICKS = ticks(0.5)
"""After missing some ticks, the generator catches up by at most this many."""
STANDING = np.zeros(3)
"""The command to stand: no forward, leftward or turning speed."""


class WalkingNode(GraphNode[WalkingParameters]):
    """Streams steps at the commanded velocity, or a standing pose while the robot is not following.

    It sends a frame after each tick, when no stage needs the processor.
    """

    NAME = WALKING

    def __init__(self, graph_settings: GraphSettings | None = None) -> None:
        super().__init__(graph_settings)
        robot = self.settings.load_robot()
        self._generator = WalkingGenerator(Kinematics(robot))
        self._publisher = StreamPublisher(self, robot.joints)
        self._tick = -1
        self._is_followed = self._is_from_gamepad = False
        self._command, self._command_tick = STANDING, -math.inf
        self.create_subscription(Twist, "cmd_vel", self._on_twist, qos_profile_sensor_data)
        self.create_subscription(Joy, "joy", self._on_joy, qos_profile_sensor_data)
        wire.subscribe(self, topics.STREAM_STATUS, self._on_status)
        wire.subscribe_raw(self, topics.APPLIED, self._on_tick, depth=1)

    def _on_twist(self, twist: Twist) -> None:
        if not (
            self._is_from_gamepad and self._is_command_fresh()
        ):  # The gamepad takes precedence.
            self._set_command(np.array([twist.linear.x, twist.linear.y, twist.angular.z]))

    def _on_joy(self, joy: Joy) -> None:
        deflections = stick_deflections(joy.axes, joy.buttons)
        if deflections:
            self._set_command(MAX_VELOCITY * deflections, from_gamepad=True)
        elif self._is_from_gamepad:
            self._set_command(STANDING)

    def _set_command(self, velocity: Array, from_gamepad: bool = False) -> None:
        self._command, self._command_tick, self._is_from_gamepad = (
            velocity,
            self._tick,
            from_gamepad,
        )

    def _is_command_fresh(self) -> bool:
        return 0 <= self._tick - self._command_tick <= COMMAND_TIMEOUT_TICKS

    def _on_status(self, status: StreamStatus) -> None:
        self._is_followed = status.following

    def _on_tick(self, data: bytes) -> None:
        run_id, tick = cdr.stamp(data, topics.APPLIED.signal)
        if tick < 0 or self.settings.run_id not in (0, run_id):
            return
        elapsed_ticks, self._tick = tick - self._tick, tick
        velocity = self._command if self._is_followed and self._is_command_fresh() else STANDING
        for _ in range(min(max(elapsed_ticks, 1), MAX_SKIPPED_TICKS)):
            pose = self._generator.step(velocity)
        self._publisher.publish(StreamSample(tick * PERIOD_NS, 0, *pose))


def main() -> int:
    return process.run_alone(WalkingNode)
