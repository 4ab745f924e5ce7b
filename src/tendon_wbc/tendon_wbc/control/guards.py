"""What the bridge checks. Each function gives the cause of a trip, or None."""

import numpy as np

from tendon_wbc import rotation
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, JointTarget, Sensors, Servo


def _not_finite(names: list[str], **arrays: Array) -> str | None:
    for what, values in arrays.items():
        if values.shape != (len(names),):
            return f"{what} has {values.size} values, not {len(names)}"
        if not (finite := np.isfinite(values)).all():
            return f"{what} of {names[finite.argmin()]} is not finite"
    return None


def bad_sensors(sensors: Sensors, robot: Robot) -> str | None:
    return (
        _not_finite(robot.joints, joint_pos=sensors.joint_pos, joint_vel=sensors.joint_vel)
        or _not_finite(
            robot.motors,
            motor_pos=sensors.motor_pos,
            motor_vel=sensors.motor_vel,
            motor_current=sensors.motor_current,
        )
        or _not_finite(list("wxyz"), imu_quat=sensors.imu_quat_w)
        or _not_finite(list("xyz"), imu_gyro=sensors.imu_gyro_b)
    )


def fallen(sensors: Sensors, robot: Robot) -> str | None:
    tilt = rotation.tilt(sensors.imu_quat_w)
    if tilt > robot.description.supervisor.tilt:
        return f"fall: {robot.description.imu.link} is tilted by {np.degrees(tilt):.0f}°"
    return None


def bad_command(command: Servo | JointTarget, names: list[str]) -> str | None:
    if cause := _not_finite(names, position=command.position, kp=command.kp, kd=command.kd):
        return cause
    if (negative := np.minimum(command.kp, command.kd) < 0.0).any():
        return f"a gain of {names[negative.argmax()]} is negative"
    return None


def out_of_bounds(mapped: Servo, feedback: Servo, calibration: Calibration) -> str | None:
    """Whether a mapper strays further from `feedback` than a share of each motor's torque."""
    robot = calibration.robot
    torque = feedback.kp * np.abs(mapped.position - feedback.position)
    excess = torque / calibration.motor_torque
    if excess.max() > robot.description.supervisor.mapper_torque:
        worst = excess.argmax()
        return f"{robot.motors[worst]} is {torque[worst]:.0f} N·m away from the static map"
    for gain, given, wanted in (("kp", mapped.kp, feedback.kp), ("kd", mapped.kd, feedback.kd)):
        if (far := (given > 2.0 * wanted) | (given < 0.5 * wanted)).any():
            return f"{gain} of {robot.motors[far.argmax()]} is far from the policy's"
    return None
