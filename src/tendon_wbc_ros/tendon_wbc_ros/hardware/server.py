"""Serves the simulated robot as a lab's hardware node would, on loopback."""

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
from tendon_wbc.signals import PERIOD_S, Array, PdCommand
from tendon_wbc.sim.mock_hardware import MockHardware
from tendon_wbc_ros.hardware.driver import TopicsConfig
from tendon_wbc_ros.hardware.protocol import (
    COMMAND,
    COMMAND_QOS,
    NOT_MEASURED,
    REHEARSAL,
    SENSORS,
    TEMPERATURES,
    TopicsEndpoint,
)
from tendon_wbc_ros.transport import wire

HEAT_TICKS = 10
STALE_S = 0.1


@contextmanager
def serve(rehearsal: MockHardware, namespace: str) -> Iterator["TopicsServer"]:
    """Publish the sensors and obey the commands in this namespace, from a thread."""
    parse(TopicsConfig, {"format": 1, "namespace": namespace}, "--namespace")
    with closing(TopicsEndpoint("tendon_serve", namespace, "loopback")) as end:
        server, over = TopicsServer(end.node, rehearsal), threading.Event()
        executor = SingleThreadedExecutor(context=end.node.context)
        executor.add_node(end.node)

        def spin() -> None:
            while not over.is_set():
                executor.spin_once(PERIOD_S / 2)
                server.publish()  # Also unchanged, for a subscriber that has only now come.

        thread = threading.Thread(target=spin, daemon=True)
        thread.start()
        try:
            yield server
        finally:
            over.set()
            thread.join()
            executor.shutdown()


class TopicsServer:
    """A lab's hardware node. `config` is what a driver needs to reach it.

    Joints are served in the order of their names, which is not ours.
    """

    def __init__(self, node: Any, rehearsal: MockHardware) -> None:
        self._rehearsal, self._logger = rehearsal, node.get_logger()
        self.config = {"namespace": node.get_namespace()}
        self._clock, self._plugged = node.get_clock(), True
        self._served = np.argsort(rehearsal.robot.joints[: rehearsal.served])
        self._out = {
            topic: node.create_publisher(kind, topic, 1) for topic, kind in SENSORS.items()
        }
        self._temperatures = node.create_publisher(DriveTemperatures, TEMPERATURES, 1)
        node.create_subscription(DriveCommand, COMMAND, self._obey, COMMAND_QOS)

    def plug(self) -> None:
        self._plugged = True

    def unplug(self) -> None:
        """Lose every message in both directions. The motors keep their last command."""
        self._plugged = False

    def publish(self) -> None:
        if not self._plugged:
            return
        rehearsal, reading = self._rehearsal, self._rehearsal.reading
        own, (seconds, part) = reading.sensors, divmod(round(1e9 * reading.stamp_s), 10**9)
        header = Header(stamp=Time(sec=seconds, nanosec=part), frame_id=REHEARSAL + rehearsal.pace)

        def state(names: list[str], **fields: Array) -> JointState:
            values = {name: wire.sequence(own[self._served]) for name, own in fields.items()}
            return JointState(header=header, name=[names[k] for k in self._served], **values)

        imu = Imu(header=header)
        quat, gyro, up = imu.orientation, imu.angular_velocity, imu.linear_acceleration
        quat.w, quat.x, quat.y, quat.z = own.imu_quat_w.tolist()
        gyro.x, gyro.y, gyro.z = own.imu_gyro_b.tolist()
        up.x, up.y, up.z = rehearsal.acceleration.tolist()
        if rehearsal.fault == "no-orientation":
            imu.orientation_covariance[0] = NOT_MEASURED
        robot = rehearsal.robot
        if round(reading.stamp_s / PERIOD_S) % HEAT_TICKS == 0:
            names, celsius = (
                [robot.motors[k] for k in self._served],
                own.motor_celsius[self._served],
            )
            self._temperatures.publish(
                DriveTemperatures(name=names, celsius=wire.sequence(celsius))
            )
        self._out["imu"].publish(imu)
        self._out["joints"].publish(
            state(robot.joints, position=own.joint_pos, velocity=own.joint_vel)
        )
        self._out["motors"].publish(
            state(
                robot.motors,
                position=own.motor_pos,
                velocity=own.motor_vel,
                effort=own.motor_current,
            )
        )

    def _obey(self, command: DriveCommand) -> None:
        age_s = (self._clock.now() - rclpy.time.Time.from_msg(command.stamp)).nanoseconds / 1e9
        is_stale = self._rehearsal.pace == "real time" and age_s > STALE_S
        # A late command that stiffens is dropped, but one that damps is always welcome.
        if not self._plugged or (is_stale and any(command.kp)):
            return
        motors, rows = self._rehearsal.robot.motors, [command.position, command.kp, command.kd]
        if sorted(command.name) != sorted(motors) or {*map(len, rows)} != {len(motors)}:
            self._logger.error("a command needs every motor's name, position, kp and kd")
            return
        order = [command.name.index(name) for name in motors]
        self._rehearsal.command(PdCommand(*np.array(rows)[:, order]))
