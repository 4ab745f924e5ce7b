"""The paper's mapper: the inputs of equation 17, trained on one step (equations 24 to 26).

The paper gives no network, no targets and no length of training. docs/method.md has our choices.
"""

import numpy as np
import torch
from torch import Tensor, nn

from tendon_wbc.math import static_map
from tendon_wbc_training.transmission.data.log import FITTED
from tendon_wbc_training.transmission.data.tensors import LogTensors, tensor
from tendon_wbc_training.transmission.identification.forward_model import (
    COMMAND_HISTORY,
    ModelState,
    MotorState,
    delayed,
)
from tendon_wbc_training.transmission.mapper.episodes import EpisodeSource
from tendon_wbc_training.transmission.mapper.network import (
    HISTORY,
    TorchMapper,
    stored_maps,
    symbolic_inputs,
)

FEATURES = 5
BATCH = 1024
LEARNING_RATE = 0.002
STEPS = 140
"""Training stops early. Nearer to the minimum of this loss, the robot tracks worse."""
FEATURE_SCALES = (0.05, 0.05, 1.0, 0.05, 0.05)
"""The features' scales.

Adam changes all weights at about the same rate, so the feature with the largest scale, which is the
cable's deflection, is learned first.
"""


class _PaperFilter(nn.Module):
    """A linear filter for each motor, which starts at zero."""

    def __init__(self, motors: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(HISTORY, FEATURES - 1, motors))

    def forward(self, history: Tensor) -> Tensor:
        """Return the correction, from the newest target and the sensors' history (equation 18)."""
        ticks = history.reshape(len(history), HISTORY, FEATURES, -1)
        # Feature 0 is C q_des + b and feature 1 is C q + b, so this is the newest target minus each
        # past joint position.
        errors = ticks[:, -1:, :1] - ticks[:, :, 1:2]
        return (self.weights * torch.cat([errors, ticks[:, :, 2:]], dim=2)).sum(dim=(1, 2))


def train_paper(source: EpisodeSource) -> TorchMapper:
    """Train the mapper so that one tick of the forward model reaches the next logged joint pose."""
    data, identified, mapper = source.data, source.identified, _untrained_mapper(source)
    model, candidates = identified.model, torch.as_tensor(source.start_rows(*FITTED))
    low, high = tensor(source.calibration.motor_limits)
    optimiser = torch.optim.Adam(mapper.parameters(), LEARNING_RATE)
    for _ in range(STEPS):
        rows = candidates[torch.randint(len(candidates), (BATCH,))]
        target = data.state(rows + 1).joint_pos
        command = _command(mapper, data, rows, target).clamp(low, high)
        commands = torch.cat(
            [data.last_commands(rows - 1, COMMAND_HISTORY - 1), command[:, None]], 1
        )
        acting = delayed(commands, identified.delay_s[data.recording_index[rows], None])
        servos = model.motors.servo_inputs(acting, data.kp[rows], data.kd[rows])
        (q, q_vel, p, p_vel, _), offset = data.state(rows), identified.offset[rows]
        state = ModelState(q, q_vel, MotorState.steady(p, p_vel, p - q @ model.matrix.T - offset))
        reached = model.step(state, servos, offset, identified.load[rows]).state.joint_pos
        optimiser.zero_grad()
        (reached - target).square().sum(dim=1).mean().backward()
        optimiser.step()
    return mapper


def _command(mapper: TorchMapper, data: LogTensors, rows: Tensor, target: Tensor) -> Tensor:
    """Return the mapper's command for this target, given the logged history up to each row."""
    inputs = [
        torch.cat([target, *data.state(rows - age), data.command[rows - age - 1]], 1)
        for age in reversed(range(HISTORY))
    ]
    history = torch.cat([mapper.features(tick) for tick in inputs], dim=1)
    return mapper.command(inputs[-1], history)


def _untrained_mapper(source: EpisodeSource) -> TorchMapper:
    """Return the static map of equation 20, with features that are all in rad of motor command."""
    calibration, (kp, kd) = source.calibration, source.gains
    (target, q, _, p, p_vel, current, _), offset = symbolic_inputs(calibration)
    linear, at_joints = (
        static_map.motor_pos(np, calibration.matrix.T, offset.T, angle.T).T for angle in (target, q)
    )
    current_per_torque = source.identified.sensors.current_per_torque.numpy()
    current_per_rad = current_per_torque * calibration.motor_gain(kp)
    features = [
        linear,
        at_joints,
        p - at_joints,
        (kd / kp)[:, None] * p_vel,
        current / current_per_rad[:, None],
    ]
    scaled = [scale * feature for scale, feature in zip(FEATURE_SCALES, features, strict=True)]
    return TorchMapper(stored_maps(np.vstack(scaled), linear), _PaperFilter(len(kp)))
