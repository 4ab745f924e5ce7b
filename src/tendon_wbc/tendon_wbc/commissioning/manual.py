"""The first step of commissioning, in which the operator moves the limp robot by hand.

It checks any IMU, and finds the zero pose and the direction in which each joint's encoder counts.
A jog cannot find that direction: it compares a motor with its joint, and neither with the MJCF.
"""

from dataclasses import replace
from itertools import count

import mujoco
import numpy as np

from tendon_wbc.commissioning.terminal import Terminal
from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.mjcf import load_spec
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.safety import diagnosis, guards
from tendon_wbc.safety.connection import HardwareConnection
from tendon_wbc.signals import Array, PdCommand, Sensors

AVERAGED_TICKS = 10
DISPLAY_PERIOD_TICKS = 5
MIN_BEND_RAD = 0.15
MAX_BEND_RAD = 4.0
"""A joint that reads a larger turn than this must be reading in degrees."""
MIN_TILT_RAD = 0.15
VIEWPOINTS = (
    ("the front", "behind"),
    ("the robot's left", "the robot's right"),
    ("above", "below"),
)
"""For each of x, y and z, the words for a view from its positive and from its negative side."""
FIXED_VIEWPOINTS = (
    ("the MJCF's +x side", "the MJCF's -x side"),
    ("the MJCF's +y side", "the MJCF's -y side"),
    ("above", "below"),
)
"""The same for a fixed base, which has no front."""


class ManualCommissioning:
    """Asks the operator for one pose after another, and keeps the motors limp meanwhile."""

    def __init__(self, robot: Robot, connection: HardwareConnection, terminal: Terminal) -> None:
        self._robot, self._connection, self._terminal = robot, connection, terminal
        self._sensors = connection.read()
        self.motor_kd = np.zeros(len(robot.joints))
        """The motors' damping while the operator is asked something. Zero leaves them limp."""

    def measure_wiring(self) -> Wiring:
        """Return every encoder's zero and the joints' signs. The motors' signs are left at 1."""
        robot = self._robot
        if robot.is_fixed:
            hanging = self.ask_and_read("release: let the joints come to rest by themselves", [])
        else:
            hanging = self.ask_and_read("hoist: let the robot hang upright and still", [])
            self._check_imu(hanging)
        wiring = Wiring.identity(len(robot.joints))
        for name, chain in zip(robot.description.chains, robot.chains, strict=True):
            held = self.ask_and_read(f"zero: hold {name} in the zero pose of the MJCF", chain)
            wiring.joint_zero[chain] = held.joint_pos[chain]
            wiring.motor_zero[chain] = held.motor_pos[chain]
        for joint, direction in enumerate(_bend_directions(robot)):
            wiring.joint_sign[joint] = self._joint_sign(
                joint, direction, wiring.joint_zero[joint], hanging.joint_pos[joint]
            )
        return wiring

    def ask_and_read(self, request: str, shown_joints: list[int], word: str = "") -> Sensors:
        """Make a request, and return the mean reading once the operator has answered it.

        The answer is `word`, or any line if there is none. Until then the joints are displayed.
        """
        answer = f"type {word}" if word else "press Enter"
        self._terminal.ask(f"{request}, and {answer}.")
        for tick in count():
            line = self._terminal.line()
            if line is not None and (not word or line == word):
                break
            self._tick()
            if tick % DISPLAY_PERIOD_TICKS == 0:
                self._display(shown_joints)
        return self._mean_reading()

    def _display(self, joints: list[int]) -> None:
        """Show any IMU's tilt, and for each of these joints its angle and its motor's."""
        sensors = self._sensors
        parts = [f"{sensors.joint_pos[j]:+.2f}/{sensors.motor_pos[j]:+.2f}" for j in joints]
        if joints:
            parts.insert(0, "joint/motor, rad:")
        if not self._robot.is_fixed:
            parts.insert(0, f"tilt {np.degrees(rotation.tilt(self._link_quat_w(sensors))):.0f}°")
        self._terminal.show("  ".join(parts))

    def _mean_reading(self) -> Sensors:
        """Return the last of the next few readings, with the mean of their angles."""
        readings = [self._tick() for _ in range(AVERAGED_TICKS)]
        return replace(
            readings[-1],
            joint_pos=np.mean([reading.joint_pos for reading in readings], axis=0),
            motor_pos=np.mean([reading.motor_pos for reading in readings], axis=0),
        )

    def _tick(self) -> Sensors:
        passive = PdCommand(self._sensors.motor_pos, np.zeros_like(self.motor_kd), self.motor_kd)
        self._sensors = self._connection.exchange(passive)
        if cause := guards.sensor_fault(self._sensors, self._robot):
            raise InputError(cause)
        return self._sensors

    def _link_quat_w(self, sensors: Sensors) -> Array:
        """Return the orientation of the link on which the IMU is mounted."""
        return rotation.multiply(sensors.imu_quat_w, rotation.inverse(self._robot.imu_mount))

    def _check_imu(self, hanging: Sensors) -> None:
        """Check the IMU's mounting. Hanging shows which way is down, and a tilt shows forward."""
        link = self._robot.description.imu.link
        upright = self._link_quat_w(hanging)
        if cause := diagnosis.imu_fault(upright, self._robot):
            raise InputError(cause)
        while True:
            tilted = self._link_quat_w(
                self.ask_and_read(f"tilt: lean {link} forward by 15° or more", [])
            )
            forward, left, _ = rotation.gravity(tilted) - rotation.gravity(upright)
            if np.hypot(forward, left) > MIN_TILT_RAD:
                break
            self._terminal.say("The IMU hardly turned.")
        if forward < 2.0 * abs(left):  # The measured lean is more than 27° from straight ahead.
            raise InputError(
                f"the IMU is turned by {np.degrees(np.arctan2(-left, forward)):.0f}° about the "
                "vertical: give its `quat` in the robot's YAML"
            )

    def _joint_sign(self, joint: int, direction: str, zero: float, hanging: float) -> float:
        """Ask for a joint to be bent until it clearly is, and return its encoder's sign.

        `zero` and `hanging` are its raw readings in those poses. A joint that is still where
        gravity puts it may have been let go, which says nothing of its sign.
        """
        names = self._robot.joints
        request = f"bend {names[joint]}: from the zero pose, turn it by 20° or more {direction}"
        while True:
            before = self._sensors.joint_pos
            bent = self.ask_and_read(request, [joint]).joint_pos
            turn = bent[joint] - zero
            if abs(turn) > MAX_BEND_RAD:
                raise InputError(
                    f"{names[joint]} turned by {abs(turn):.0f}: it reads in degrees, "
                    "and must read in radians"
                )
            if abs(turn) <= MIN_BEND_RAD:
                message = f"{names[joint]} hardly turned."
                moved = np.abs(bent - before)
                if moved.max() > MIN_BEND_RAD:
                    message += f" {names[moved.argmax()]} did: is the order permuted?"
                self._terminal.say(message)
            elif abs(bent[joint] - hanging) < MIN_BEND_RAD:
                self._terminal.say(f"{names[joint]} hangs there by itself: hold it further out.")
            else:
                return float(np.sign(turn) * self._robot.wider_range_sign[joint])


def _bend_directions(robot: Robot) -> list[str]:
    """Return for each joint, in words, the direction from zero in which its range is wider."""
    model = load_spec(robot).compile()
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    viewpoints = FIXED_VIEWPOINTS if robot.is_fixed else VIEWPOINTS
    root = "the base" if robot.is_fixed else robot.description.root
    directions = []
    for name, side in zip(robot.joints, robot.wider_range_sign, strict=True):
        axis_w = side * data.joint(name).xaxis
        nearest = np.abs(axis_w).argmax()
        from_positive, from_negative = viewpoints[nearest]
        viewpoint = from_negative if axis_w[nearest] < 0.0 else from_positive
        directions.append(
            f"(seen from {viewpoint}, the part further from {root} turns anticlockwise)"
        )
    return directions
