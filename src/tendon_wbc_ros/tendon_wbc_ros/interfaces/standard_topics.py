"""Publishes `joint_states`, `imu/data` and `/clock`, for the usual ROS tools."""

from builtin_interfaces.msg import Time
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, JointState

from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import PlantState
from tendon_wbc_ros.transport import wire

DEPTH = 10


class StandardTopics:
    """Each state as standard messages, stamped with the time of its reading."""

    def __init__(self, node: Node, robot: Robot, lockstep: bool) -> None:
        self._robot = robot
        self._joints = node.create_publisher(JointState, "joint_states", DEPTH)
        self._imu = node.create_publisher(Imu, "imu/data", DEPTH)
        self._clock = node.create_publisher(Clock, "/clock", DEPTH) if lockstep else None

    def publish(self, state: PlantState) -> None:
        """Publish one state. A message that nobody listens to is not built."""
        sensors = state.sensors
        if self._joints.get_subscription_count():
            joints = JointState(
                name=self._robot.joints,
                position=wire.sequence(sensors.joint_pos),
                velocity=wire.sequence(sensors.joint_vel),
            )
            joints.header.stamp = _stamp(state)
            self._joints.publish(joints)
        if self._imu.get_subscription_count():
            imu = Imu()
            imu.header.stamp = _stamp(state)
            imu.header.frame_id = self._robot.description.imu.link
            quat, gyro = imu.orientation, imu.angular_velocity
            quat.w, quat.x, quat.y, quat.z = sensors.imu_quat_w.tolist()
            gyro.x, gyro.y, gyro.z = sensors.imu_gyro_b.tolist()
            imu.linear_acceleration_covariance[0] = -1.0  # ROS's mark for "not measured".
            self._imu.publish(imu)
        if self._clock:
            self._clock.publish(Clock(clock=_stamp(state)))


def _stamp(state: PlantState) -> Time:
    return Time(sec=state.time_ns // 10**9, nanosec=state.time_ns % 10**9)
