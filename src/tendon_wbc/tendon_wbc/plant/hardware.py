"""The interface that a lab implements for its robot, and the drivers that ship."""

import time
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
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
DRIVERS = {
    "droidup": "tendon_wbc.plant.droidup.driver:DroidUpHardware",
    "topics": "tendon_wbc_ros.hardware.driver:TopicsHardware",
}
MAX_GRAVITY_ANGLE_RAD = 0.5
FIRST_READING_S = 2.0
Pace = Literal["real time", "lockstep"]


@dataclass(frozen=True)
class Reading:
    stamp_s: float
    """On the device's own clock. One that stands still means that the link is lost."""
    sensors: Sensors
    """In the robot's order and in SI, with the device's own signs and zeros."""
    stop: bool = False
    """Whether the robot's own emergency stop, such as a button of its remote, is pressed."""


class Hardware(ABC):
    """No call may block for more than a part of a tick. A failure is a `LinkError`."""

    rehearsal: Pace | None = None
    """Set only if the far end says that it is the simulated robot."""
    address = ""
    """Names the robot, so that only one program at a time commands it."""
    allows_second_connection = False
    """Whether the watchdog may stay connected beside the bridge. If not, it connects to damp."""

    @abstractmethod
    def __init__(self, robot: Robot, config: Path | None) -> None:
        """Connects, and refuses a device whose names are not the robot's. It moves nothing."""

    @abstractmethod
    def read(self) -> Reading: ...

    @abstractmethod
    def write(self, servo: PdCommand) -> None:
        """In force until the next write. With no gains at all, the motors are limp."""

    def close(self) -> None:  # noqa: B027
        """Leaves the last command in force."""


def driver_class(name: str) -> type[Hardware]:
    try:
        found = resolve_name(DRIVERS.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        if name in DRIVERS:
            raise
        found = error
    if not (isinstance(found, type) and issubclass(found, Hardware)):
        raise InputError(
            f"{name}: no such driver; give {SIMULATOR}, {', '.join(DRIVERS)}, or your own subclass "
            f"of Hardware as module:Class ({found})"
        )
    return found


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
    """At rest an accelerometer points up, which catches a wrong order of angles or components."""
    size = np.linalg.norm(acceleration_b)
    if size and -rotation.gravity(quat_w) @ acceleration_b < size * np.cos(MAX_GRAVITY_ANGLE_RAD):
        raise InputError(
            "the IMU's orientation and its accelerometer disagree on which way is down; keep the "
            "robot still, and check the order and the unit of its angles"
        )
