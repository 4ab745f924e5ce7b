"""What makes one reading or one command unusable. Each function gives the cause, or None.

They run in every tick, so each first asks one quick question, and looks for names only if it must.
"""

import math

import numpy as np

from tendon_wbc.math.arrays import largest, usable
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, JointTarget, PdCommand, Sensors

GAIN_FACTOR = 2.0


def _unusable(names: list[str], **arrays: Array) -> str | None:
    for what, values in arrays.items():
        if values.shape != (len(names),):
            return f"{what} has {values.size} values, not {len(names)}"
        if not usable(values):
            how = "is absurdly large" if np.isfinite(values).all() else "is not finite"
            return f"{what} of {names[np.abs(values).argmax()]} {how}"
    return None


def bad_sensors(sensors: Sensors, robot: Robot) -> str | None:
    s, count = sensors, len(robot.joints)
    if len(s.motor_celsius) not in (0, count):
        return f"motor_celsius has {len(s.motor_celsius)} values, not {count}"
    arrays = [s.joint_pos, s.joint_vel, s.motor_pos, s.motor_vel, s.motor_current]
    arrays += [s.imu_quat_w, s.imu_gyro_b]
    if [*map(len, arrays)] != [count] * 5 + [4, 3] or not usable(np.concatenate(arrays)):
        motors = {"motor_pos": s.motor_pos, "motor_vel": s.motor_vel}
        return (
            _unusable(robot.joints, joint_pos=s.joint_pos, joint_vel=s.joint_vel)
            or _unusable(robot.motors, **motors, motor_current=s.motor_current)
            or ("the IMU gives no orientation" if np.isnan(s.imu_quat_w).all() else None)
            or _unusable(list("wxyz"), imu_quat=s.imu_quat_w)
            or _unusable(list("xyz"), imu_gyro=s.imu_gyro_b)
        )
    if abs(math.hypot(*s.imu_quat_w.tolist()) - 1.0) > 0.1:
        return "imu_quat is not a unit quaternion"
    return None


class CommandCheck:
    """Of targets or of motor commands. Gains seldom change, so it remembers the last good ones."""

    def __init__(self, names: list[str]) -> None:
        self._names, self._gains = names, (b"", b"")

    def __call__(self, command: PdCommand | JointTarget) -> str | None:
        names, position, kp, kd = self._names, command.position, command.kp, command.kd
        gains = kp.tobytes(), kd.tobytes()
        if gains == self._gains and len(position) == len(kp) == len(names) and usable(position):
            return None
        if cause := _unusable(names, position=position, kp=kp, kd=kd):
            return cause
        if (negative := np.minimum(kp, kd) < 0.0).any():
            return f"a gain of {names[negative.argmax()]} is negative"
        self._gains = gains
        return None


def out_of_bounds(mapped: PdCommand, feedback: PdCommand, calibration: Calibration) -> str | None:
    """Whether a mapper strays further from `feedback` than a share of each motor's torque."""
    robot = calibration.robot
    torque = feedback.kp * abs(mapped.position - feedback.position)
    excess = torque / calibration.motor_torque
    if largest(excess) > robot.description.supervisor.mapper_torque:
        worst = excess.argmax()
        return f"{robot.motors[worst]} is {torque[worst]:.0f} N·m away from the static map"
    if mapped.kp.tobytes() + mapped.kd.tobytes() == feedback.kp.tobytes() + feedback.kd.tobytes():
        return None
    given, wanted = (
        np.concatenate((mapped.kp, mapped.kd)),
        np.concatenate((feedback.kp, feedback.kd)),
    )
    far = np.maximum(given - GAIN_FACTOR * wanted, wanted - GAIN_FACTOR * given)
    if largest(far) > 0.0:
        gain, k = divmod(int(far.argmax()), len(robot.motors))
        return f"{('kp', 'kd')[gain]} of {robot.motors[k]} is far from the policy's"
    return None
