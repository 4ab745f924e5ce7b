"""Serves the mock hardware as a lab's hardware node would, on loopback."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
import rclpy.time
from builtin_interfaces.msg import Time
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Header
from tendon_wbc_msgs.msg import DriveCommand, DriveTemperatures

from tendon_wbc.files import parse
from tendon_wbc.signals import PERIOD_S, Array, PdCommand, Sensors
from tendon_wbc.sim.mock_hardware import MockHardware
from tendon_wbc_ros.hardware.driver import TopicsConfig
from tendon_wbc_ros.hardware.protocol import (
    COMMAND,
    COMMAND_QOS,
    MOCK_FRAME_PREFIX,
    NOT_MEASURED,
    TEMPERATURES,
    TopicsEndpoint,
    sensor_topics,
)
from tendon_wbc_ros.transport import wire

TEMPERATURE_PERIOD_TICKS = 10
STALE_S = 0.1
"""In real time, a command older than this is dropped, unless it only damps."""


@contextmanager
def serve(device: MockHardware, namespace: str) -> Iterator["TopicsServer"]:
    """Publish the sensors and obey the commands in this namespace, from a thread."""
    # This refuses a namespace that the driver would refuse.
    parse(TopicsConfig, {"format": 1, "namespace": namespace}, "--namespace")
    with closing(TopicsEndpoint("tendon_serve", namespace, "loopback")) as endpoint:
        server = TopicsServer(endpoint.node, device)
        stopping = threading.Event()
        executor = SingleThreadedExecutor(context=endpoint.node.context)
        executor.add_node(endpoint.node)

        def spin() -> None:
            while not stopping.is_set():
                executor.spin_once(PERIOD_S / 2)
                server.publish()  # A new subscriber needs even an unchanged reading.

        thread = threading.Thread(target=spin, daemon=True)
        thread.start()
        try:
            yield server
        finally:
            stopping.set()
            thread.join()
            executor.shutdown()


class TopicsServer:
    """Stands in for a lab's hardware node. `config` is what a driver needs to reach it.

    Joints are served in alphabetical order, so that a driver has to match them by name.
    """

    def __init__(self, node: Any, device: MockHardware) -> None:
        self._device, self._logger = device, node.get_logger()
        self.config = {"namespace": node.get_namespace()}
        self._clock = node.get_clock()
        self._plugged = True
        self._served_order = np.argsort(device.robot.joints[: device.served_joint_count])
        self._publishers = {
            topic: node.create_publisher(message_type, topic, 1)
            for topic, message_type in sensor_topics(device.robot).items()
        }
        self._temperature_publisher = node.create_publisher(DriveTemperatures, TEMPERATURES, 1)
        node.create_subscription(DriveCommand, COMMAND, self._on_command, COMMAND_QOS)

    def plug(self) -> None:
        """Pass messages again, after `unplug`."""
        self._plugged = True

    def unplug(self) -> None:
        """Lose every message in both directions. The motors keep their last command."""
        self._plugged = False

    def publish(self) -> None:
        """Publish the device's newest reading."""
        if not self._plugged:
            return
        robot, reading = self._device.robot, self._device.reading
        sensors = reading.sensors
        seconds, nanoseconds = divmod(round(1e9 * reading.stamp_s), 10**9)
        stamp = Time(sec=seconds, nanosec=nanoseconds)
        header = Header(stamp=stamp, frame_id=MOCK_FRAME_PREFIX + self._device.pace)
        joints = self._fields(robot.joints, position=sensors.joint_pos, velocity=sensors.joint_vel)
        motors = self._fields(
            robot.motors,
            position=sensors.motor_pos,
            velocity=sensors.motor_vel,
            effort=sensors.motor_current,
        )
        if round(reading.stamp_s / PERIOD_S) % TEMPERATURE_PERIOD_TICKS == 0:
            temperatures = self._fields(robot.motors, celsius=sensors.motor_celsius)
            self._temperature_publisher.publish(DriveTemperatures(**temperatures))
        if "imu" in self._publishers:
            self._publishers["imu"].publish(self._imu_message(header, sensors))
        self._publishers["joints"].publish(JointState(header=header, **joints))
        self._publishers["motors"].publish(JointState(header=header, **motors))

    def _fields(self, names: list[str], **arrays: Array) -> dict[str, Any]:
        """Return a message's `name` and these arrays, in the order in which they are served."""
        order = self._served_order
        values = {field: wire.sequence(array[order]) for field, array in arrays.items()}
        return {"name": [names[index] for index in order], **values}

    def _imu_message(self, header: Header, sensors: Sensors) -> Imu:
        imu = Imu(header=header)
        quat, gyro, accel = imu.orientation, imu.angular_velocity, imu.linear_acceleration
        quat.w, quat.x, quat.y, quat.z = sensors.imu_quat_w.tolist()
        gyro.x, gyro.y, gyro.z = sensors.imu_gyro_b.tolist()
        accel.x, accel.y, accel.z = self._device.acceleration.tolist()
        if self._device.fault == "no-orientation":
            imu.orientation_covariance[0] = NOT_MEASURED
        return imu

    def _on_command(self, command: DriveCommand) -> None:
        age_s = (self._clock.now() - rclpy.time.Time.from_msg(command.stamp)).nanoseconds / 1e9
        is_stale = self._device.pace == "real time" and age_s > STALE_S
        # A late command that stiffens is dropped, but one that only damps is always obeyed.
        if not self._plugged or (is_stale and any(command.kp)):
            return
        motors = self._device.robot.motors
        if sorted(command.name) != sorted(motors):
            self._logger.error("a command must name each of the robot's motors once")
            return
        rows = [command.position, command.kp, command.kd]
        if any(len(row) != len(motors) for row in rows):
            self._logger.error("a command must have a position, a kp and a kd for every motor")
            return
        order = [command.name.index(name) for name in motors]
        self._device.command(PdCommand(*np.array(rows)[:, order]))
