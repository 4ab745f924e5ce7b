"""What the bridge needs of a robot."""

from typing import Protocol

from tendon_wbc.signals import PdCommand, Sensors


class Driver(Protocol):
    def read(self) -> Sensors:
        """The present measurements, in the robot's order, with the IMU in its own frame."""

    def write(self, servo: PdCommand) -> None:
        """In force until the next write."""

    def advance(self) -> None:
        """One period has passed. A simulation integrates it; hardware has nothing to do."""
