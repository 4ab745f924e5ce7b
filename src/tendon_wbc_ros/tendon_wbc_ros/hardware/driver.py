"""Reads a robot as sensor_msgs, and publishes its motor commands."""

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
    NOT_MEASURED,
    REHEARSAL,
    SENSOR_QOS,
    SENSORS,
    TEMPERATURES,
    TopicsEndpoint,
)
from tendon_wbc_ros.settings import Namespace
from tendon_wbc_ros.transport import wire

CONNECT_S, TEMPERATURE_LASTS_S = 10.0, 5.0


class TopicsConfig(Schema):
    format: Literal[1]
    namespace: Namespace = "/hardware"
    network: Literal["loopback", "open"] = "loopback"


class TopicsHardware(Hardware):
    allows_second_connection = True

    def __init__(self, robot: Robot, config: Path | None) -> None:
        own = read_yaml(TopicsConfig, config) if config else TopicsConfig(format=1)
        self._names = {"joints": robot.joints, "motors": robot.motors}
        self._end = TopicsEndpoint(f"tendon_driver_{os.getpid()}", own.namespace, own.network)
        node = self._end.node
        self.address = f"{node.get_namespace()} of ROS domain {node.context.get_domain_id()}"
        self._newest: dict[str, Any] = {}
        self._orders: dict[str, tuple[list[str], names.Indices]] = {}
        self._celsius: dict[str, tuple[float, float]] = {}
        self._stamps: dict[str, float] = {}
        self._inlets = {
            topic: node.create_subscription(kind, topic, lambda _: None, SENSOR_QOS)
            for topic, kind in (SENSORS | {TEMPERATURES: DriveTemperatures}).items()
        }
        self._sequence = 0
        self._commands = node.create_publisher(DriveCommand, COMMAND, COMMAND_QOS)
        try:
            self._connect()
        except TendonError:
            self.close()
            raise

    def read(self) -> Reading:
        self._take()
        stamps = {
            topic: own.header.stamp.sec + 1e-9 * own.header.stamp.nanosec
            for topic, own in self._newest.items()
        }
        # Time moves on only when all three have, so that one which stops is a lost link.
        if all(stamp != self._stamps.get(topic) for topic, stamp in stamps.items()):
            self._stamps = stamps
        message = self._newest["imu"]
        quat, gyro = message.orientation, message.angular_velocity
        joint_pos, joint_vel = self._values("joints", "position", "velocity")
        motor_pos, motor_vel, current = self._values("motors", "position", "velocity", "effort")
        imu = np.array([quat.w, quat.x, quat.y, quat.z]), np.array([gyro.x, gyro.y, gyro.z])
        covariances = message.orientation_covariance, message.angular_velocity_covariance
        for values, covariance in zip(imu, covariances, strict=True):
            if covariance[0] == NOT_MEASURED:
                values[:] = np.nan
        sensors = Sensors(
            joint_pos, joint_vel, motor_pos, motor_vel, current, *imu, np.empty(0), self._heat()
        )
        return Reading(self._stamps["joints"], sensors)

    def write(self, servo: PdCommand) -> None:
        if not self._commands.get_subscription_count():
            raise LinkError(f"{self.address}: nothing listens to {COMMAND}")
        values = {name: wire.sequence(getattr(servo, name)) for name in ("position", "kp", "kd")}
        self._sequence += 1
        stamp = self._end.node.get_clock().now().to_msg()
        self._commands.publish(
            DriveCommand(name=self._names["motors"], stamp=stamp, sequence=self._sequence, **values)
        )

    def close(self) -> None:
        self._end.close()

    def _take(self) -> None:
        """With no executor, which would leave some of the three for the next tick."""
        for topic, inlet in self._inlets.items():
            with inlet.handle:
                if taken := inlet.handle.take_message(inlet.msg_type, False):
                    self._keep(topic, taken[0])

    def _keep(self, topic: str, message: Any) -> None:
        if topic != TEMPERATURES:
            self._newest[topic] = message
            return
        for name, celsius in zip(message.name, message.celsius, strict=False):
            if name in self._names["motors"]:
                self._celsius[name] = celsius, time.monotonic() + TEMPERATURE_LASTS_S

    def _heat(self) -> Array:
        """NaN for a motor that has not been named lately."""
        now = time.monotonic()
        known = {name: own for name, (own, until) in self._celsius.items() if until > now}
        return np.array([known.get(name, np.nan) for name in self._names["motors"] if known])

    def _connect(self) -> None:
        deadline = time.monotonic() + CONNECT_S
        while silent := [
            *(f"{topic} is not published" for topic in SENSORS if topic not in self._newest),
            *[f"nothing listens to {COMMAND}"] * (not self._commands.get_subscription_count()),
        ]:
            if time.monotonic() > deadline:
                raise LinkError(
                    f"{self.address}: {', '.join(silent)}; is the hardware node running?"
                )
            time.sleep(0.02)
            self._take()
        frame, imu = self._newest["joints"].header.frame_id, self._newest["imu"]
        if frame.startswith(REHEARSAL):
            self.rehearsal = frame.removeprefix(REHEARSAL)
        quat, up = self.read().sensors.imu_quat_w, imu.linear_acceleration
        if not abs(np.linalg.norm(quat) - 1.0) < 0.01:
            raise InputError(f"{self.address}: imu has no orientation; run it through a filter")
        if imu.linear_acceleration_covariance[0] != NOT_MEASURED:
            require_gravity(quat, np.array([up.x, up.y, up.z]))

    def _values(self, topic: str, *fields: str) -> list[Array]:
        """By name, whatever order each message has."""
        message, wanted = self._newest[topic], self._names[topic]
        if (given := list(message.name)) != self._orders.get(topic, ([],))[0] or not given:
            source = f"{self.address}: {topic}, with {len(given)} names to {len(wanted)} here"
            try:
                self._orders[topic] = given, names.positions(wanted, given, source, topic[:-1])
            except MismatchError as error:
                raise LinkError(str(error)) from None
        for field in (field for field in fields if len(getattr(message, field)) != len(given)):
            raise LinkError(f"{self.address}: {topic} lacks a {field} for each name")
        return [np.array(getattr(message, field))[self._orders[topic][1]] for field in fields]
