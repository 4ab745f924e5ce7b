"""What the motors' currents show of their servos: the command delay, and the unit of current."""

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.safety.delay import command_delay_ticks
from tendon_wbc.signals import RATE_HZ, Array
from tendon_wbc_training.transmission.data.log import FITTED, HELD_OUT, Rows
from tendon_wbc_training.transmission.data.motor_log import MotorLog
from tendon_wbc_training.transmission.identification.forward_model import (
    COMMAND_HISTORY,
    MAX_DELAY_S,
)


def estimate_delay_ticks(motor_log: MotorLog) -> Rows:
    """Return each recording's command delay, rounded up to whole ticks.

    That is the age of the command that explains the current best. A recording of under a second
    takes the delay of the whole log.
    """
    log = motor_log.log
    all_rows = log.windows(COMMAND_HISTORY + 1, 0, *FITTED, HELD_OUT)
    delays = []
    for index, recording in enumerate(log.recordings):
        rows = all_rows[log.recording_index[all_rows] == index]
        if len(rows) <= RATE_HZ:
            rows = all_rows
        torques = [_servo_torque(motor_log, rows, age) for age in range(1, COMMAND_HISTORY + 1)]
        delay = command_delay_ticks(torques, motor_log.motor_current[rows])
        if delay == COMMAND_HISTORY:
            raise InputError(
                f"{recording.path}: the motors obey {1000 * MAX_DELAY_S:.0f} ms late or more, "
                "which is past the limit for a mapper"
            )
        delays.append(delay)
    return np.array(delays)


def estimate_current_per_torque(motor_log: MotorLog, delay_ticks: Rows) -> Array:
    """Return the current that each motor reports for 1 N·m, given each recording's delay.

    Velocity noise would shrink a plain regression, so the torque of the tick before serves as an
    instrumental variable.
    """
    rows = motor_log.log.windows(COMMAND_HISTORY, 0, *FITTED)
    age = delay_ticks[motor_log.log.recording_index[rows]]
    torque, current = _servo_torque(motor_log, rows, age), motor_log.motor_current[rows]
    instrument = _servo_torque(motor_log, rows - 1, age)
    return (instrument * current).sum(axis=0) / (instrument * torque).sum(axis=0)


def _servo_torque(motor_log: MotorLog, rows: Rows, age: int | Rows) -> Array:
    """Return each servo's torque if it is obeying the command of `age` ticks ago."""
    error = motor_log.command[rows - age] - motor_log.motor_pos[rows]
    return motor_log.kp[rows] * error - motor_log.kd[rows] * motor_log.motor_vel[rows]
