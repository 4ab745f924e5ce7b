"""The mapper M_φ of equation 18 in torch: two affine maps that the host runs, and a network."""

import numpy as np
import torch
from torch import Tensor, nn

from tendon_wbc.control.mapper import CHANNELS
from tendon_wbc.math import static_map
from tendon_wbc.math.history import advance
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.data.tensors import tensor

HISTORY = 4
"""The number of ticks whose features the network sees."""
FEATURES = 8
"""The number of features of each motor in each tick. `affine_maps` lists them."""
TORQUE_FEATURE = 4
"""The place, among the features, of the motor's torque over its kp."""
HIDDEN = 32
BOUND_SHARE = 0.5
"""The most that the network can add to the linear map, as a share of each motor's torque limit."""
INPUT_SCALE, OUTPUT_SCALE = 15.0, 0.03
"""The features and the correction are hundredths of a rad, and the hidden layers work near 1."""


class TorchMapper(nn.Module):
    """A batched `MapperStage`, except that it does not clip to the motors' limits.

    Its `inputs` are s_t: the CHANNELS side by side, as (batch, channels × joints). `arrays` has the
    two affine maps, as a mapper's folder stores them.
    """

    def __init__(self, arrays: dict[str, Array], network: nn.Module) -> None:
        super().__init__()
        self.arrays, self.network = arrays, network
        self._maps = {name: tensor(values) for name, values in arrays.items()}

    def features(self, inputs: Tensor) -> Tensor:
        """Return z_t = F s_t + f."""
        return torch.addmm(self._maps["feature_offset"], inputs, self._maps["feature_matrix"].T)

    def command(self, inputs: Tensor, history: Tensor) -> Tensor:
        """Return L s_t + l + network(history). The history is (batch, ticks × features)."""
        linear = torch.addmm(self._maps["linear_offset"], inputs, self._maps["linear_matrix"].T)
        return linear + self.network(history)

    def forward(self, inputs: Tensor, history: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return the command, and the history with this tick's features added."""
        history = advance(history, self.features(inputs), HISTORY)
        return self.command(inputs, history), history


class CorrectionNetwork(nn.Module):
    """A linear filter for each motor, plus a small network that all motors share.

    It has no biases, so it is an odd function, as stretch, backlash and friction are. It starts at
    zero, which makes the untrained mapper its linear map.
    """

    def __init__(self, bound: Array, ratio: Array) -> None:
        """`bound` is each joint's largest correction in rad, and `ratio` its motor's gearing."""
        super().__init__()
        count, inputs = len(bound), HISTORY * FEATURES
        self.bound, self.motor_bound = nn.Buffer(tensor(bound)), nn.Buffer(tensor(bound * ratio))
        self.filter = nn.Parameter(torch.zeros(count, inputs))
        self.first = nn.Linear(inputs, HIDDEN, bias=False)
        self.second = nn.Linear(HIDDEN, HIDDEN, bias=False)
        self.emphasis = nn.Parameter(torch.ones(count, HIDDEN))  # Each motor's gains on `first`.
        self.readout = nn.Parameter(torch.zeros(count, HIDDEN))
        self.shared_readout = nn.Parameter(torch.zeros(HIDDEN))

    def forward(self, history: Tensor) -> Tensor:
        """Return (batch, motors) in rad, from (batch, ticks × features × motors), oldest first."""
        ticks = history.reshape(len(history), HISTORY, FEATURES, -1)
        # The changes from tick to tick say as much as the ticks, and are far less correlated.
        inputs = torch.cat([ticks[:, 1:] - ticks[:, :-1], ticks[:, -1:]], dim=1)
        inputs = inputs.flatten(1, 2).transpose(1, 2)
        hidden = torch.tanh(INPUT_SCALE * self.emphasis * self.first(inputs))
        hidden = torch.tanh(self.second(hidden))
        linear = (inputs * self.filter).sum(dim=-1)
        nonlinear = OUTPUT_SCALE * (hidden * (self.readout + self.shared_readout)).sum(dim=-1)
        return self.motor_bound * torch.tanh((linear + nonlinear) / self.bound)


def bounded_mapper(
    calibration: Calibration, kp: Array, kd: Array, current_per_torque: Array
) -> TorchMapper:
    """Return our mapper, untrained, for a joint servo with these gains."""
    bound, ratio = BOUND_SHARE * calibration.robot.torque / kp, calibration.ratio
    arrays = affine_maps(calibration, kp, kd, current_per_torque)
    return TorchMapper(arrays, CorrectionNetwork(bound, ratio))


def affine_maps(
    calibration: Calibration, kp: Array, kd: Array, current_per_torque: Array
) -> dict[str, Array]:
    """Return the features' map F, f and the linear map L, l.

    The linear map gives rad of motor command. The features are such commands over each motor's
    ratio, so that the network sees the same numbers whatever the gearing.

    The linear map is `feedback` without its limits, which a matrix cannot hold. The mapper stage
    applies the motors' limits to the whole command.

    The current tells which command a servo is obeying. So the last feature is what has been sent
    and has not yet arrived, and one mapper can serve several delays.
    """
    (target, q, q_vel, p, p_vel, current, last_command), offset = symbolic_inputs(calibration)
    matrix = calibration.matrix
    deflection = static_map.deflection(np, matrix.T, offset.T, q.T, p.T).T
    linear = static_map.command(
        np,
        matrix.T,
        offset.T,
        target.T,
        q.T,
        p.T,
        gain=calibration.robot.description.feedback.gain,
        feedback_limits=None,
        motor_limits=None,
    ).T

    motor_kp = calibration.motor_gain(kp)[:, None]
    command_per_torque = np.linalg.inv(matrix).T / motor_kp
    torque_over_kp = current / (current_per_torque[:, None] * motor_kp)
    kd_over_kp = (kd / kp)[:, None]
    obeyed_command = p + torque_over_kp + kd_over_kp * p_vel
    features = np.vstack(
        [
            command_per_torque @ (kp[:, None] * (target - q)),
            command_per_torque @ (kd[:, None] * q_vel),
            deflection,
            kd_over_kp * (p_vel - matrix @ q_vel),
            torque_over_kp,
            last_command - p,
            matrix @ (target - q),
            last_command - obeyed_command,
        ]
    )
    features /= np.tile(calibration.ratio, FEATURES)[:, None]
    return stored_maps(features, linear)


def current_per_torque_of(feature_matrix: Array, calibration: Calibration, kp: Array) -> Array:
    """Return the `current_per_torque` with which `affine_maps` made this matrix."""
    blocks = feature_matrix.reshape(FEATURES, len(kp), len(CHANNELS), len(kp))
    weight = np.diag(blocks[TORQUE_FEATURE, :, CHANNELS.index("motor_current")])
    return 1.0 / (weight * calibration.motor_gain(kp) * calibration.ratio)


def symbolic_inputs(calibration: Calibration) -> tuple[list[Array], Array]:
    """Return the CHANNELS and the calibration's b, each as the matrix that gives it from [s, 1].

    An affine formula that is applied to these, in place of values, returns its own matrix.
    """
    basis = np.eye(len(CHANNELS) * len(calibration.offset) + 1)
    return np.split(basis[:-1], len(CHANNELS)), np.outer(calibration.offset, basis[-1])


def stored_maps(features: Array, linear: Array) -> dict[str, Array]:
    """Return two affine maps of [s, 1] as the arrays of a mapper's folder."""
    return {
        "feature_matrix": np.ascontiguousarray(features[:, :-1]),
        "feature_offset": features[:, -1],
        "linear_matrix": np.ascontiguousarray(linear[:, :-1]),
        "linear_offset": linear[:, -1],
    }
