"""The mapper M_φ of equation 18: two affine maps that the host runs, and a small network."""

import numpy as np
import torch
from torch import Tensor, nn

from tendon_wbc.control.mapper import CHANNELS
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.identification.identify import tensor

HISTORY = 4
FEATURES = 8
HIDDEN = 32
BOUND_SHARE = 0.5
"""Of each motor's torque limit: the most that the network can add to the linear map."""


def affine_maps(
    calibration: Calibration, kp: Array, kd: Array, current_per_torque: Array
) -> dict[str, Array]:
    """The features are all in rad of motor command, and the linear map is `feedback`.

    The current tells which command a servo is obeying. So the last feature is what has been sent
    and has not yet arrived, and one mapper can serve several delays.
    """
    count = len(kp)
    # Each channel as a matrix on [s, 1], so that the formulas below read as if on values.
    rows = np.eye(len(CHANNELS) * count + 1)
    target, q, q_vel, p, p_vel, current, last = np.split(rows[:-1], len(CHANNELS))
    matrix, offset = calibration.matrix, np.outer(calibration.offset, rows[-1])
    motor_kp = calibration.motor_gain(kp)[:, None]
    command_per_torque = np.linalg.inv(matrix).T / motor_kp
    deflection = p - matrix @ q - offset
    pull = current / (current_per_torque[:, None] * motor_kp)
    obeyed = p + pull + (kd / kp)[:, None] * p_vel
    features = np.vstack(
        [
            command_per_torque @ (kp[:, None] * (target - q)),
            command_per_torque @ (kd[:, None] * q_vel),
            deflection,
            (kd / kp)[:, None] * (p_vel - matrix @ q_vel),
            pull,
            last - p,
            matrix @ (target - q),
            last - obeyed,
        ]
    )
    gain = calibration.robot.description.feedback.gain
    linear = matrix @ target + offset + gain * deflection
    return {
        "feature_matrix": features[:, :-1],
        "feature_offset": features[:, -1],
        "linear_matrix": linear[:, :-1],
        "linear_offset": linear[:, -1],
    }


class Correction(nn.Module):
    """For each motor a linear filter of its own, plus a network that all motors share.

    It has no biases, so it is an odd function, as stretch, backlash and friction are. It starts at
    zero, which makes the untrained mapper the `feedback` mapping.
    """

    def __init__(self, bound: Array) -> None:
        super().__init__()
        count, inputs = len(bound), HISTORY * FEATURES
        self.bound = nn.Buffer(tensor(bound))
        self.filter = nn.Parameter(torch.zeros(count, inputs))
        self.first = nn.Linear(inputs, HIDDEN, bias=False)
        self.second = nn.Linear(HIDDEN, HIDDEN, bias=False)
        self.emphasis = nn.Parameter(torch.ones(count, HIDDEN))
        self.readout = nn.Parameter(torch.zeros(count, HIDDEN))
        self.shared_readout = nn.Parameter(torch.zeros(HIDDEN))

    def forward(self, history: Tensor) -> Tensor:
        """(batch, ticks × features × motors), oldest first → (batch, motors)."""
        rows = history.reshape(len(history), HISTORY, FEATURES, -1)
        # Changes from tick to tick carry what the ticks do, and are far less alike.
        inputs = torch.cat([rows[:, 1:] - rows[:, :-1], rows[:, -1:]], dim=1)
        inputs = inputs.flatten(1, 2).transpose(1, 2)
        hidden = torch.tanh(self.second(torch.tanh(15.0 * self.emphasis * self.first(inputs))))
        linear = (inputs * self.filter).sum(dim=-1)
        bent = 0.03 * (hidden * (self.readout + self.shared_readout)).sum(dim=-1)
        return self.bound * torch.tanh((linear + bent) / self.bound)


class Mapper(nn.Module):
    """The torch twin of the mapper stage."""

    def __init__(self, arrays: dict[str, Array], network: nn.Module) -> None:
        super().__init__()
        self.arrays, self.network = arrays, network
        self._maps = {name: tensor(values) for name, values in arrays.items()}

    def features(self, now: Tensor) -> Tensor:
        return torch.addmm(self._maps["feature_offset"], now, self._maps["feature_matrix"].T)

    def command(self, now: Tensor, history: Tensor) -> Tensor:
        linear = torch.addmm(self._maps["linear_offset"], now, self._maps["linear_matrix"].T)
        return linear + self.network(history.flatten(1))

    def forward(self, now: Tensor, before: Tensor | None) -> tuple[Tensor, Tensor]:
        """s_t and the history of features so far → the command and the new history."""
        features = self.features(now)[:, None]
        past = features.expand(-1, HISTORY - 1, -1) if before is None else before[:, 1:]
        history = torch.cat([past, features], dim=1)
        return self.command(now, history), history


def bounded_mapper(unit: Calibration, kp: Array, kd: Array, current_per_torque: Array) -> Mapper:
    bound = BOUND_SHARE * unit.motor_torque / unit.motor_gain(kp)
    return Mapper(affine_maps(unit, kp, kd, current_per_torque), Correction(bound))
