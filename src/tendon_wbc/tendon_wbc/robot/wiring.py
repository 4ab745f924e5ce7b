"""The signs and zeros of one unit's encoders: ours = sign × (the device's − zero)."""

from dataclasses import dataclass, replace

import numpy as np

from tendon_wbc.signals import Array, PdCommand, Sensors


@dataclass(frozen=True)
class Wiring:
    """Above the driver every unit then reads alike, so one mapper can serve several."""

    joint_sign: Array
    joint_zero: Array
    motor_sign: Array
    motor_zero: Array

    @classmethod
    def plain(cls, count: int) -> "Wiring":
        return cls(np.ones(count), np.zeros(count), np.ones(count), np.zeros(count))

    def inverse(self) -> "Wiring":
        joint, motor = self.joint_sign, self.motor_sign
        return Wiring(joint, -joint * self.joint_zero, motor, -motor * self.motor_zero)

    def sensors(self, raw: Sensors) -> Sensors:
        return replace(
            raw,
            joint_pos=self.joint_sign * (raw.joint_pos - self.joint_zero),
            joint_vel=self.joint_sign * raw.joint_vel,
            motor_pos=self.motor_sign * (raw.motor_pos - self.motor_zero),
            motor_vel=self.motor_sign * raw.motor_vel,
            motor_current=self.motor_sign * raw.motor_current,
        )

    def raw_servo(self, servo: PdCommand) -> PdCommand:
        return replace(servo, position=self.motor_sign * servo.position + self.motor_zero)
