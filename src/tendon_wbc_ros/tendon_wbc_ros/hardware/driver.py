"""The driver `topics`, which reads a robot's sensor_msgs and publishes its motor commands."""

import os
import time
from pathlib import Path
from typing import Any, Literal

import numpy as np
from tendon_wbc_msgs.msg import DriveCommand, DriveTemperatures

from tendon_wbc import names
from tendon_wbc.errors import InputError, LinkError, MismatchError, TendonError
from tendon_wbc.files import Schema, read_yaml
from tendon_wbc.plant.hardware import Hardware, Reading, require_gravity
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, PdCommand, Sensors
from tendon_wbc_ros.hardware.protocol import (
    COMMAND,
    COMMAND_QOS,
    MOCK_FRAME_PREFIX,
    NOT_MEASURED,
    SENSOR_QOS,
    TEMPERATURES,
    TopicsEndpoint,
    sensor_topics,
)
from tendon_wbc_ros.settings import Namespace
from tendon_wbc_ros.transport import wire

CONNECT_TIMEOUT_S = 10.0
TEMPERATURE_LIFETIME_S = 5.0
"""A motor's temperature counts as unknown once it has not been reported for this long."""


class TopicsConfig(Schema):
    """The `--driver-config` of the driver `topics`."""

    format: Literal[1]
    namespace: Namespace = "/hardware"
    network: Literal["loopback", "open"] = "loopback"


class TopicsHardware(Hardware):
    """A robot behind a lab's own ROS node, which publishes `joints`, `motors` and `imu`.

    A robot with a fixed base needs no `imu`.
    """

    allows_second_connection = True

    def __init__(self, robot: Robot, config: Path | None) -> None:
        settings = read_yaml(TopicsConfig, config) if config else TopicsConfig(format=1)
        self._names = {"joints": robot.joints, "motors": robot.motors}
        self._sensor_topics = sensor_topics(robot)
        self._endpoint = TopicsEndpoint(
            f"tendon_driver_{os.getpid()}", settings.namespace, settings.network
        )
        node = self._endpoint.node
        self.address = f"{node.get_namespace()} of ROS domain {node.context.get_domain_id()}"
        self._newest: dict[str, Any] = {}
        self._orders: dict[str, tuple[list[str], names.Indices]] = {}
        """For each topic, the names in its last message, and the robot's names' indices in them."""
        self._celsius: dict[str, tuple[float, float]] = {}
        """For each motor, its temperature and the time at which that expires."""
        self._stamps: dict[str, float] = {}
        subscribed = self._sensor_topics | {TEMPERATURES: DriveTemperatures}
        self._subscriptions = {
            topic: node.create_subscription(message_type, topic, lambda _: None, SENSOR_QOS)
            for topic, message_type in subscribed.items()
        }
        self._sequence = 0
        self._command_publisher = node.create_publisher(DriveCommand, COMMAND, COMMAND_QOS)
        try:
            self._connect()
        except TendonError:
            self.close()
            raise

    def read(self) -> Reading:
        self._take_messages()
        stamps = {
            topic: message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec
            for topic, message in self._newest.items()
        }
        # Time advances only when all the stamps have, so a topic that stops is a lost connection.
        if all(stamp != self._stamps.get(topic) for topic, stamp in stamps.items()):
            self._stamps = stamps
        joint_pos, joint_vel = self._values("joints", "position", "velocity")
        motor_pos, motor_vel, current = self._values("motors", "position", "velocity", "effort")
        imu_quat_w = imu_gyro_b = np.empty(0)
        if "imu" in self._sensor_topics:
            imu_quat_w, imu_gyro_b = _imu_values(self._newest["imu"])
        sensors = Sensors(
            joint_pos=joint_pos,
            joint_vel=joint_vel,
            motor_pos=motor_pos,
            motor_vel=motor_vel,
            motor_current=current,
            imu_quat_w=imu_quat_w,
            imu_gyro_b=imu_gyro_b,
            root_pos_w=np.empty(0),
            motor_celsius=self._temperatures(),
        )
        return Reading(self._stamps["joints"], sensors)

    def write(self, servo: PdCommand) -> None:
        if not self._command_publisher.get_subscription_count():
            raise LinkError(f"{self.address}: nothing listens to {COMMAND}")
        values = {name: wire.sequence(getattr(servo, name)) for name in ("position", "kp", "kd")}
        self._sequence += 1
        stamp = self._endpoint.node.get_clock().now().to_msg()
        self._command_publisher.publish(
            DriveCommand(name=self._names["motors"], stamp=stamp, sequence=self._sequence, **values)
        )

    def close(self) -> None:
        self._endpoint.close()

    def _take_messages(self) -> None:
        """Take each topic's newest message. An executor would leave some for the next tick."""
        for topic, subscription in self._subscriptions.items():
            with subscription.handle:
                if taken := subscription.handle.take_message(subscription.msg_type, False):
                    self._store(topic, taken[0])

    def _store(self, topic: str, message: Any) -> None:
        if topic != TEMPERATURES:
            self._newest[topic] = message
            return
        for name, celsius in zip(message.name, message.celsius, strict=False):
            if name in self._names["motors"]:
                self._celsius[name] = celsius, time.monotonic() + TEMPERATURE_LIFETIME_S

    def _temperatures(self) -> Array:
        """Return the motors' temperatures in °C, with NaN for those not reported lately.

        The array is empty if none has been.
        """
        now = time.monotonic()
        recent = {
            name: celsius for name, (celsius, expiry) in self._celsius.items() if expiry > now
        }
        if not recent:
            return np.empty(0)
        return np.array([recent.get(name, np.nan) for name in self._names["motors"]])

    def _missing_peers(self) -> list[str]:
        """Return a phrase for each topic that has nobody at its other end."""
        silent = [topic for topic in self._sensor_topics if topic not in self._newest]
        missing = [f"{topic} is not published" for topic in silent]
        if not self._command_publisher.get_subscription_count():
            missing.append(f"nothing listens to {COMMAND}")
        return missing

    def _connect(self) -> None:
        """Wait for the hardware node, note whether it is a mock, and check any IMU."""
        deadline = time.monotonic() + CONNECT_TIMEOUT_S
        while missing := self._missing_peers():
            if time.monotonic() > deadline:
                raise LinkError(
                    f"{self.address}: {', '.join(missing)}; is the hardware node running?"
                )
            time.sleep(0.02)
            self._take_messages()
        frame = self._newest["joints"].header.frame_id
        if frame.startswith(MOCK_FRAME_PREFIX):
            self.rehearsal = frame.removeprefix(MOCK_FRAME_PREFIX)
        sensors = self.read().sensors
        if "imu" in self._sensor_topics:
            self._check_imu(sensors.imu_quat_w, self._newest["imu"])

    def _check_imu(self, quat: Array, imu: Any) -> None:
        accel = imu.linear_acceleration
        if not abs(np.linalg.norm(quat) - 1.0) < 0.01:
            raise InputError(f"{self.address}: imu has no orientation; run it through a filter")
        if imu.linear_acceleration_covariance[0] != NOT_MEASURED:
            require_gravity(quat, np.array([accel.x, accel.y, accel.z]))

    def _values(self, topic: str, *fields: str) -> list[Array]:
        """Return these fields of a topic's newest `JointState`, in the robot's order."""
        message = self._newest[topic]
        order = self._order(topic, list(message.name))
        for field in fields:
            if len(getattr(message, field)) != len(message.name):
                raise LinkError(f"{self.address}: {topic} lacks a {field} for each name")
        return [np.array(getattr(message, field))[order] for field in fields]

    def _order(self, topic: str, published: list[str]) -> names.Indices:
        """Return the index of each of the robot's names in a message, whose order may change."""
        if topic not in self._orders or self._orders[topic][0] != published:
            wanted = self._names[topic]
            source = (
                f"{self.address}: {topic}, which has {len(published)} names "
                f"where the robot's YAML has {len(wanted)}"
            )
            try:
                order = names.indices_of(wanted, published, source, topic.removesuffix("s"))
            except MismatchError as error:
                raise LinkError(str(error)) from None
            self._orders[topic] = published, order
        return self._orders[topic][1]


def _imu_values(message: Any) -> tuple[Array, Array]:
    """Return an `Imu`'s quaternion (w, x, y, z) and gyro, each NaN if it is not measured."""
    orientation, velocity = message.orientation, message.angular_velocity
    quat = np.array([orientation.w, orientation.x, orientation.y, orientation.z])
    gyro = np.array([velocity.x, velocity.y, velocity.z])
    if message.orientation_covariance[0] == NOT_MEASURED:
        quat[:] = np.nan
    if message.angular_velocity_covariance[0] == NOT_MEASURED:
        gyro[:] = np.nan
    return quat, gyro
