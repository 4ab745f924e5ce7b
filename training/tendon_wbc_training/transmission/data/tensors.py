"""A log as torch tensors, from which training draws its batches."""

from typing import NamedTuple

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from tendon_wbc_training.transmission.data.motor_log import MotorLog


def tensor(values: ArrayLike) -> Tensor:
    """Return the values as a float32 tensor."""
    return torch.as_tensor(values, dtype=torch.float32)


class TransmissionState(NamedTuple):
    """What is measured at both ends of the cables, as (batch, joints), in rad and rad/s.

    The current is in whatever unit the motors' drivers report.
    """

    joint_pos: Tensor
    joint_vel: Tensor
    motor_pos: Tensor
    motor_vel: Tensor
    motor_current: Tensor


class LogTensors:
    """The signals of a `MotorLog` as tensors of (rows, joints). `kp` and `kd` are the motors'."""

    def __init__(self, motor_log: MotorLog) -> None:
        self.recording_index = torch.as_tensor(motor_log.log.recording_index)
        self._signals = [tensor(getattr(motor_log, name)) for name in TransmissionState._fields]
        self.joint_pos, _, self.motor_pos, _, _ = self._signals
        self.command = tensor(motor_log.command)
        self.kp, self.kd = tensor(motor_log.kp), tensor(motor_log.kd)

    def state(self, rows: Tensor) -> TransmissionState:
        return TransmissionState(*(signal[rows] for signal in self._signals))

    def clamp(self, rows: Tensor) -> Tensor:
        """Return the rows, with those beyond the log replaced by its first or last."""
        return rows.clamp(0, len(self.command) - 1)

    def window(self, signal: Tensor, rows: Tensor, offsets: Tensor) -> Tensor:
        """Return a signal at these offsets from each row, as (rows, offsets, joints)."""
        return signal[self.clamp(rows[:, None] + offsets)]

    def last_commands(self, rows: Tensor, count: int) -> Tensor:
        """Return the commands that end at each row, as (rows, count, joints), oldest first."""
        return self.window(self.command, rows, torch.arange(1 - count, 1))
