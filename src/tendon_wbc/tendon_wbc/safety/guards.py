"""Checks of one reading or one command. Each returns why it is unusable, or None.

They run in every tick, so each makes one quick test first, and looks for names only if that fails.
"""

import math

import numpy as np

from tendon_wbc.math.arrays import is_usable, largest
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.safety.imu import with_still_imu
from tendon_wbc.signals import Array, JointTarget, PdCommand, Sensors

MAX_GAIN_FACTOR = 2.0
"""A mapper's gains may differ from those of the `feedback` mapping by this factor."""


def _unusable(names: list[str], **arrays: Array) -> str | None:
    """Return what is wrong with the first array that lacks a sane value for each name."""
    for field, values in arrays.items():
        if values.shape != (len(names),):
            return f"{field} has {values.size} values, not {len(names)}"
        if not is_usable(values):
            problem = "is absurdly large" if np.isfinite(values).all() else "is not finite"
            return f"{field} of {names[np.abs(values).argmax()]} {problem}"
    return None


def sensor_fault(sensors: Sensors, robot: Robot) -> str | None:
    """Return why a reading is unusable: a wrong length, an insane value, or a bad quaternion."""
    if robot.is_fixed:
        sensors = with_still_imu(sensors)
    count = len(robot.joints)
    if len(sensors.motor_celsius) not in (0, count):
        return f"motor_celsius has {len(sensors.motor_celsius)} values, not {count}"
    arrays = (
        sensors.joint_pos,
        sensors.joint_vel,
        sensors.motor_pos,
        sensors.motor_vel,
        sensors.motor_current,
        sensors.imu_quat_w,
        sensors.imu_gyro_b,
    )
    lengths = [count, count, count, count, count, 4, 3]
    if list(map(len, arrays)) != lengths or not is_usable(np.concatenate(arrays)):
        return _first_unusable_sensor(sensors, robot)
    if abs(math.hypot(*sensors.imu_quat_w.tolist()) - 1.0) > 0.1:
        return "imu_quat is not a unit quaternion"
    return None


def _first_unusable_sensor(sensors: Sensors, robot: Robot) -> str | None:
    cause = (
        _unusable(robot.joints, joint_pos=sensors.joint_pos, joint_vel=sensors.joint_vel)
        or _unusable(robot.motors, motor_pos=sensors.motor_pos, motor_vel=sensors.motor_vel)
        or _unusable(robot.motors, motor_current=sensors.motor_current)
    )
    if cause:
        return cause
    if np.isnan(sensors.imu_quat_w).all():
        return "the IMU gives no orientation"
    bad_quat = _unusable(list("wxyz"), imu_quat=sensors.imu_quat_w)
    return bad_quat or _unusable(list("xyz"), imu_gyro=sensors.imu_gyro_b)


class CommandCheck:
    """Checks joint targets or motor commands for sane values and non-negative gains.

    Gains seldom change, so it remembers the last good ones and does not check them again.
    """

    def __init__(self, names: list[str]) -> None:
        self._names = names
        self._good_gains = (b"", b"")

    def __call__(self, command: PdCommand | JointTarget) -> str | None:
        names = self._names
        position, kp, kd = command.position, command.kp, command.kd
        gains = kp.tobytes(), kd.tobytes()
        if (
            gains == self._good_gains
            and len(position) == len(kp) == len(names)
            and is_usable(position)
        ):
            return None
        if cause := _unusable(names, position=position, kp=kp, kd=kd):
            return cause
        negative = np.minimum(kp, kd) < 0.0
        if negative.any():
            return f"a gain of {names[negative.argmax()]} is negative"
        self._good_gains = gains
        return None


def mapper_fault(mapped: PdCommand, feedback: PdCommand, calibration: Calibration) -> str | None:
    """Return a message if a mapper's command strays too far from the `feedback` mapping's.

    The difference in position, times kp, may be up to the share `mapper_torque` of each motor's
    torque limit. The gains may differ by `MAX_GAIN_FACTOR`.
    """
    robot = calibration.robot
    torque = feedback.kp * abs(mapped.position - feedback.position)
    torque_share = torque / calibration.motor_torque
    if largest(torque_share) > robot.description.supervisor.mapper_torque:
        worst = torque_share.argmax()
        return f"{robot.motors[worst]} is {torque[worst]:.0f} N·m away from the static map"
    if mapped.kp.tobytes() + mapped.kd.tobytes() == feedback.kp.tobytes() + feedback.kd.tobytes():
        return None
    gains = np.concatenate((mapped.kp, mapped.kd))
    nominal = np.concatenate((feedback.kp, feedback.kd))
    gain_excess = np.maximum(gains - MAX_GAIN_FACTOR * nominal, nominal - MAX_GAIN_FACTOR * gains)
    if largest(gain_excess) > 0.0:
        row, motor = divmod(int(gain_excess.argmax()), len(robot.motors))
        gain = "kp" if row == 0 else "kd"
        owner = "its drive" if robot.is_fixed else "the policy"
        return f"{gain} of {robot.motors[motor]} is far from {owner}'s"
    return None
