"""The signs and zeros of one robot's encoders."""

from dataclasses import dataclass, replace

import numpy as np

from tendon_wbc.signals import Array, PdCommand, Sensors


@dataclass(frozen=True)
class Wiring:
    """Converts a device's raw angles to the description's: angle = sign × (raw − zero).

    Above the driver all robots of a type then read alike, so one mapper can serve several. Each
    array is (joints,), and the zeros are in rad.
    """

    joint_sign: Array
    joint_zero: Array
    motor_sign: Array
    motor_zero: Array

    @classmethod
    def identity(cls, count: int) -> "Wiring":
        """Return the wiring that changes nothing, for this many joints."""
        return cls(np.ones(count), np.zeros(count), np.ones(count), np.zeros(count))

    def inverse(self) -> "Wiring":
        """Return the wiring that converts the other way."""
        joint, motor = self.joint_sign, self.motor_sign
        return Wiring(joint, -joint * self.joint_zero, motor, -motor * self.motor_zero)

    def sensors(self, raw: Sensors) -> Sensors:
        """Return a device's readings in the description's signs and zeros."""
        return replace(
            raw,
            joint_pos=self.joint_sign * (raw.joint_pos - self.joint_zero),
            joint_vel=self.joint_sign * raw.joint_vel,
            motor_pos=self.motor_sign * (raw.motor_pos - self.motor_zero),
            motor_vel=self.motor_sign * raw.motor_vel,
            motor_current=self.motor_sign * raw.motor_current,
        )

    def raw_command(self, command: PdCommand) -> PdCommand:
        """Return a command in the device's signs and zeros."""
        return replace(command, position=self.motor_sign * command.position + self.motor_zero)
