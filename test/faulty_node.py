"""Runs one node of the real graph, and injects the faults that its standard input asks for.

    python -m faulty_node NODE SLOWER LOG --ros-args ...

The bridge drives the simulated robot as it would hardware, and every command that arrives there is
added to LOG. With SLOWER above 1 its clock runs slow, so that a busy machine makes nothing late.
A line of input is `robot FAULT [JOINT]` or `topic FAULT [COUNT]`.
"""

import importlib
import sys
import threading
import time
from collections import deque
from dataclasses import replace

import numpy as np

from tendon_wbc.errors import LinkError
from tendon_wbc.plant.hardware import Hardware, Reading
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.safety.connection import HardwareConnection
from tendon_wbc.signals import MotorCommand, PlantState
from tendon_wbc.sim.fault_injection import FaultInjector
from tendon_wbc.sim.gantry import SimulatedGantry
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.motor_bridge import MotorBridgeNode
from tendon_wbc_ros.transport import wire

ROBOT_FAULTS, TOPIC_FAULTS = deque(), deque()
"""The words of each line of input that has not taken effect yet."""


def row_type(motors):
    """Return the dtype of a row of LOG: a command, and when its tick read and wrote, in s."""
    values = [(name, "f8", motors) for name in ("position", "kp", "kd", "motor_pos")]
    return np.dtype([("tick", "i8"), ("sensed", "f8"), ("written", "f8"), *values])


class LoggingHardware(Hardware):
    """The simulated robot as `Hardware`, which logs each command and applies the robot faults."""

    def __init__(self, robot, log):
        self._robot, self._log = robot, open(log, "wb", buffering=0)  # noqa: SIM115
        self.address = log
        self._fault = None
        self._tick = -2  # `HardwareConnection` reads once before tick 0, to connect.
        self._sensors, self._rope = robot.read(), iter(())

    def read(self):
        self._tick, self._sensed = self._tick + 1, time.monotonic()
        while ROBOT_FAULTS:
            how, *joint = ROBOT_FAULTS.popleft()
            self._fault = how
            if how in self._robot.failures:
                self._robot.fail(how, *joint)
            elif how == "rope":
                self._rope = self._robot.action(joint)
        next(self._rope, None)
        if self._fault == "cut":
            raise LinkError("the connection is cut")
        if self._fault == "stale":
            return self._reading
        last, self._sensors = self._sensors, self._robot.read()
        changes = {
            "nan": {"joint_pos": np.nan * last.joint_pos},
            "imu": {"imu_quat_w": last.imu_quat_w, "imu_gyro_b": last.imu_gyro_b},
            "orientation": {"imu_quat_w": last.imu_quat_w},
        }
        self._sensors = replace(self._sensors, **changes.get(self._fault, {}))
        self._reading = Reading(self._sensed, self._sensors)
        return self._reading

    def write(self, servo):
        """Log the command and pass it on. Over a cut connection it is only logged."""
        values = (servo.position, servo.kp, servo.kd, self._sensors.motor_pos)
        row = (self._tick, self._sensed, time.monotonic(), *values)
        self._log.write(np.array(row, row_type(len(servo.kp))).tobytes())
        if self._fault == "cut":
            raise LinkError("the connection is cut")
        self._robot.write(servo)


def logging_bridge(slower, log):
    """Return the class of a bridge node that drives `LoggingHardware` on a slowed clock."""

    class Bridge(MotorBridgeNode):
        def __init__(self):
            super().__init__(clock_ns=lambda: time.monotonic_ns() // slower)

        def _open_driver(self, config):
            robot, limits = config.robot, config.robot.description.supervisor
            robot_class = SimulatedGantry if config.hangs else FaultInjector
            simulated = robot_class(robot, *config.build_scene())
            wiring = Wiring.identity(len(robot.joints))
            stall_s = slower * limits.stall_seconds
            connection = HardwareConnection(
                LoggingHardware(simulated, log), wiring, limits.late_ticks, stall_s
            )
            connection.advance = simulated.advance
            return connection

    return Bridge


class TamperingPublisher(wire.TickPublisher):
    """A publisher that applies the latest topic fault, if it carries the node's control output."""

    fault, held = ("none",), ()

    def __init__(self, node, topic):
        super().__init__(node, topic)
        self._control = topic.signal is PlantState or topic.has_sender

    def publish(self, signal):
        if not self._control:
            return super().publish(signal)
        if TOPIC_FAULTS:
            self.fault, self.held = TOPIC_FAULTS.popleft(), deque()
        how = self.fault[0]
        count = int(self.fault[-1]) if len(self.fault) > 1 else 0
        out = [signal]
        if how == "nan":
            out = [with_nan(signal)]
        elif how == "slow":
            time.sleep(count / 1000)
        elif how == "delay":
            self.held.append(signal)
            out = [self.held.popleft()] if len(self.held) > count else []
        elif how == "drop" and len(self.held) < count:
            self.held.append(out.pop())
        elif how == "reorder":  # Every tenth message comes after the next.
            if getattr(signal, "state", signal).tick % 10 == 0:
                self.held.append(out.pop())
            elif self.held:
                out.append(self.held.pop())
        for message in out:
            super().publish(message)
        return None


def with_nan(signal):
    """Return a copy of a reference, a target or a command whose positions are NaN."""
    if isinstance(signal, MotorCommand):
        return replace(signal, servo=with_nan(signal.servo))
    if hasattr(signal, "frame"):
        return replace(
            signal, frame=replace(signal.frame, joint_pos=np.nan * signal.frame.joint_pos)
        )
    return replace(signal, position=np.nan * signal.position)


def listen():
    """Queue each line of standard input as a robot fault or a topic fault."""
    for line in sys.stdin:
        part, *words = line.split()
        (ROBOT_FAULTS if part == "robot" else TOPIC_FAULTS).append(words)


def main(node, slower, log, *_):
    threading.Thread(target=listen, daemon=True).start()
    wire.TickPublisher = TamperingPublisher
    if node == MotorBridgeNode.NAME:
        return process.run_alone(logging_bridge(int(slower), log))
    return importlib.import_module(f"tendon_wbc_ros.nodes.{node}").main()


if __name__ == "__main__":
    raise SystemExit(main(*sys.argv[1:]))
