"""The interface that a lab implements for its robot, and how a driver is found by name.

A complete driver, to be run with `--driver my_lab.driver:MyRobot`:

    import numpy as np

    from tendon_wbc.errors import LinkError
    from tendon_wbc.plant.hardware import Hardware, Reading
    from tendon_wbc.signals import Sensors


    class MyRobot(Hardware):
        def __init__(self, robot, config):  # config: a Path, or None. Move nothing.
            self.address = "can0"
            self.bus = open_my_bus(self.address)
            self.order = [self.bus.names.index(name) for name in robot.joints]

        def read(self):
            if (s := self.bus.newest(timeout=0.004)) is None:
                raise LinkError("can0 is silent")
            values = np.array([s.joint, s.joint_speed, s.motor, s.motor_speed, s.current])
            imu = np.array(s.quat_wxyz), np.array(s.gyro)
            return Reading(s.seconds, Sensors(*values[:, self.order], *imu, np.empty(0)))

        def write(self, servo):
            self.bus.send(self.order, servo.position, servo.kp, servo.kd)

        def close(self):
            self.bus.close()

For a fixed base, leave the IMU out: `Sensors(*values[:, self.order])`. The last argument of
`Sensors`, `motor_celsius`, gives the motors' temperatures, with NaN where one is unknown. A third
argument of `Reading` says that the robot's own emergency stop is pressed.

If a read fails or its stamp has not moved, the last reading is used again, up to `late_ticks` times
in a row. One more is a fault.

The watchdog makes an instance of the class in its own process. Unless `allows_second_connection` is
set, it connects and closes once before the bridge connects, and connects again when it has to damp.
"""

import time
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal

import numpy as np

from tendon_wbc import shipped
from tendon_wbc.errors import InputError, LinkError
from tendon_wbc.math import rotation
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import PERIOD_S, Array, PdCommand, Sensors

SIMULATOR = "sim"
DRIVER_ENTRY_POINTS = "tendon_wbc.drivers"
"""Any installed package may register a subclass of `Hardware` under a name in this group."""
MAX_GRAVITY_ANGLE_RAD = 0.5
"""How far the IMU's orientation and its accelerometer may disagree on the direction of gravity."""
FIRST_READING_S = 2.0
"""How long a new connection is given to deliver its first reading."""
Pace = Literal["real time", "lockstep"]


@dataclass(frozen=True)
class Reading:
    """What a driver reads from its robot at one tick."""

    stamp_s: float
    """The time on the device's own clock. If it stands still, the connection is lost."""
    sensors: Sensors
    """The values in the robot's order and in SI units, with the device's own signs and zeros."""
    stop: bool = False
    """Whether the robot's own emergency stop, such as a button of its remote, is pressed."""


class Hardware(ABC):
    """The driver of a real robot.

    No call may block for more than a part of a tick. Any failure must raise `LinkError`.
    """

    rehearsal: Pace | None = None
    """How the device keeps time, if it reports that it is a simulated robot. Otherwise None."""
    address = ""
    """Names the robot, so that only one program at a time commands it."""
    allows_second_connection = False
    """Whether the watchdog may stay connected beside the bridge.

    If not, the watchdog connects only when it has to damp the motors.
    """

    @abstractmethod
    def __init__(self, robot: Robot, config: Path | None) -> None:
        """Connect, and refuse a device whose names are not the robot's. Nothing may move."""

    @abstractmethod
    def read(self) -> Reading:
        """Return the newest reading."""

    @abstractmethod
    def write(self, servo: PdCommand) -> None:
        """Send a command, which holds until the next. With gains of zero, the motors are limp."""

    def close(self) -> None:  # noqa: B027
        """Disconnect, and leave the last command in force."""


def require_driver(name: str) -> None:
    """Raise `InputError` if no driver has this name. A registered driver is not imported."""
    if name not in entry_points(group=DRIVER_ENTRY_POINTS).names:
        driver_class(name)


def driver_class(name: str) -> type[Hardware]:
    """Return the driver that is registered under this name, or that `module:Class` names."""
    registered = entry_points(group=DRIVER_ENTRY_POINTS)
    if name in registered.names:
        return registered[name].load()
    try:
        driver = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"{name}: no such driver; give {SIMULATOR}, {', '.join(sorted(registered.names))}, or "
            f"your own subclass of Hardware as module:Class ({error})"
        ) from None
    if not (isinstance(driver, type) and issubclass(driver, Hardware)):
        raise InputError(f"{name}: is not a subclass of Hardware, so it cannot be a driver")
    return driver


def open_hardware(name: str, robot: Robot, config: str | None) -> Hardware:
    return driver_class(name)(robot, shipped.DRIVERS.locate(config) if config else None)


def first_reading(hardware: Hardware) -> Reading:
    """Return a reading, and allow for the late replies of a computer that is busy starting up."""
    deadline = time.monotonic() + FIRST_READING_S
    while time.monotonic() < deadline:
        with suppress(LinkError):
            return hardware.read()
        time.sleep(PERIOD_S)
    return hardware.read()


def require_gravity(quat_w: Array, acceleration_b: Array) -> None:
    """Raise `InputError` if a resting IMU's orientation and acceleration disagree on gravity.

    That catches a wrong order of Euler angles or of quaternion components.
    """
    size = np.linalg.norm(acceleration_b)
    if size and -rotation.gravity(quat_w) @ acceleration_b < size * np.cos(MAX_GRAVITY_ANGLE_RAD):
        raise InputError(
            "the IMU's orientation and its accelerometer disagree on which way is down; keep the "
            "robot still, and check the order and the unit of its angles"
        )
