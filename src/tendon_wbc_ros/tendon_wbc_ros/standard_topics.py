"""`joint_states`, `imu/data`, `/diagnostics` and `/clock`, for the usual ROS tools."""

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, JointState

from tendon_wbc.control.supervisor import Supervisor
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import PlantState, ticks
from tendon_wbc_ros import wire
from tendon_wbc_ros.timing import Timing

DEPTH, REPORT_TICKS = 10, ticks(0.2)


class StandardTopics:
    def __init__(self, node: Node, unit: Calibration, lockstep: bool) -> None:
        self._node, self._unit, self._robot = node, unit, unit.robot
        self._joints = node.create_publisher(JointState, "joint_states", DEPTH)
        self._imu = node.create_publisher(Imu, "imu/data", DEPTH)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", DEPTH)
        self._clock = node.create_publisher(Clock, "/clock", DEPTH) if lockstep else None
        self._reported = ""

    def publish(self, state: PlantState, supervisor: Supervisor, timing: Timing) -> None:
        """Diagnostics go out five times a second, and at once for a new mode or cause."""
        stamp = self._node.get_clock().now().to_msg()
        if self._clock:
            stamp = Time(sec=state.stamp_ns // 10**9, nanosec=state.stamp_ns % 10**9)
            self._clock.publish(Clock(clock=stamp))

        sensors = state.sensors
        joints = JointState(
            name=self._robot.joints,
            position=wire.sequence(sensors.joint_pos),
            velocity=wire.sequence(sensors.joint_vel),
        )
        joints.header.stamp = stamp
        self._joints.publish(joints)

        imu = Imu()
        imu.header.stamp, imu.header.frame_id = stamp, self._robot.description.imu.link
        quat, gyro = imu.orientation, imu.angular_velocity
        quat.w, quat.x, quat.y, quat.z = sensors.imu_quat_w.tolist()
        gyro.x, gyro.y, gyro.z = sensors.imu_gyro_b.tolist()
        imu.linear_acceleration_covariance[0] = -1.0  # ROS's mark for "not measured".
        self._imu.publish(imu)

        message = ": ".join(filter(None, [supervisor.mode, supervisor.cause]))
        if state.tick % REPORT_TICKS == 0 or message != self._reported:
            self._reported = message
            report = DiagnosticArray(status=[self._status(message, state, supervisor, timing)])
            report.header.stamp = stamp
            self._diagnostics.publish(report)

    def _status(
        self, message: str, state: PlantState, supervisor: Supervisor, timing: Timing
    ) -> DiagnosticStatus:
        level = DiagnosticStatus.WARN if supervisor.fallback else DiagnosticStatus.OK
        astray = np.abs(state.sensors.joint_pos - self._unit.joint_pos(state.last_command))
        values = {
            "mode": supervisor.mode,
            "source": supervisor.source,
            "worst_joint": self._robot.joints[astray.argmax()],
            "worst_joint_rad": f"{astray.max():.3f}",
            "missed_deadlines": timing.missed_deadlines,
            **{
                f"latency_ms_{key}": value and round(value, 2)
                for key, value in timing.latency_ms().items()
            },
        }
        return DiagnosticStatus(
            level=DiagnosticStatus.ERROR if supervisor.mode == "fault" else level,
            name=self._node.get_fully_qualified_name(),
            hardware_id=self._robot.name,
            message=message,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
