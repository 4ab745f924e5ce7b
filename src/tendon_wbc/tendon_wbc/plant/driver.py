"""What the bridge needs of a robot."""

from typing import Protocol

from tendon_wbc.signals import PdCommand, Sensors


class Driver(Protocol):
    """A robot that is read, written and advanced once a tick, whether simulated or real."""

    def read(self) -> Sensors:
        """Return the present measurements, in the robot's order, with the IMU in its own frame."""

    def write(self, servo: PdCommand) -> None:
        """Send a command, which stays in force until the next write."""

    def advance(self) -> None:
        """Let one period pass. A simulation integrates it, and hardware has nothing to do."""
