"""The paper's mapper as written: a free network, trained on one step (equations 24 to 26)."""

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from tendon_wbc.control.mapper import CHANNELS
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc_training.transmission.data.log import FITTED
from tendon_wbc_training.transmission.data.motor_log import MotorLog
from tendon_wbc_training.transmission.data.tensors import LogTensors, tensor
from tendon_wbc_training.transmission.identification.forward_model import COMMAND_HISTORY
from tendon_wbc_training.transmission.identification.identify import IdentifiedTransmission
from tendon_wbc_training.transmission.mapper.network import HISTORY, TorchMapper

INPUT_CHANNELS = ("target", "joint_pos", "motor_pos", "motor_vel", "motor_current")
HIDDEN = 128
BATCH = 256
LEARNING_RATE = 0.003
STEPS_SHARE = 0.135
"""It trains for this share of the steps that our objective gets.

The nearer it comes to the minimum of its loss, the sooner the robot falls.
"""


class _PaperNetwork(nn.Module):
    def __init__(self, scale: Tensor) -> None:
        """`scale` is the size of each motor's output, in rad."""
        super().__init__()
        self.scale = nn.Buffer(scale)
        inputs = (1 + HISTORY * (len(INPUT_CHANNELS) - 1)) * len(scale)
        self.layers = nn.Sequential(
            nn.Linear(inputs, HIDDEN),
            nn.ELU(),
            nn.Linear(HIDDEN, HIDDEN),
            nn.ELU(),
            nn.Linear(HIDDEN, len(scale)),
        )

    def forward(self, history: Tensor) -> Tensor:
        """Return the command, from the newest target and the sensors' history (equation 18)."""
        ticks = history.reshape(len(history), HISTORY, len(INPUT_CHANNELS), -1)
        target, sensors = ticks[:, -1, 0], ticks[:, :, 1:].flatten(1)
        return self.scale * self.layers(torch.cat([target, sensors], 1))


def train_paper(
    motor_log: MotorLog, identified: IdentifiedTransmission, calibration: Calibration, steps: int
) -> TorchMapper:
    """Train the paper's mapper to bring the joints to their targets in one tick of the model.

    The paper does not say which targets it trains on. Here they are the positions reached.
    """
    data, mapper = LogTensors(motor_log), _untrained_mapper(motor_log)
    steps = 1 + int(STEPS_SHARE * steps)
    candidates = torch.as_tensor(motor_log.log.windows(max(COMMAND_HISTORY, HISTORY), 1, *FITTED))
    low, high = tensor(calibration.motor_limits)
    optimiser = torch.optim.Adam(mapper.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in trange(steps, desc="mapper", disable=None):
        rows = candidates[torch.randint(len(candidates), (BATCH,))]
        target = data.state(rows + 1).joint_pos
        command = _command(mapper, data, rows, target).clamp(low, high)
        earlier_commands = data.last_commands(rows - 1, COMMAND_HISTORY - 1)
        commands = torch.cat([earlier_commands, command[:, None]], dim=1)
        model = identified.model.for_recordings(data.recording_index[rows])
        prediction = model.step(
            data.state(rows), commands, data.kp[rows], data.kd[rows], identified.load[rows]
        )
        optimiser.zero_grad()
        (prediction.state.joint_pos - target).square().sum(dim=1).mean().backward()
        optimiser.step()
        schedule.step()
    return mapper


def _command(mapper: TorchMapper, data: LogTensors, rows: Tensor, target: Tensor) -> Tensor:
    """Return the mapper's command for this target, given the logged history up to each row."""
    inputs = [
        torch.cat([target, *data.state(rows - age), data.command[rows - age - 1]], 1)
        for age in reversed(range(HISTORY))
    ]
    history = torch.cat([mapper.features(tick) for tick in inputs], dim=1)
    return mapper.command(inputs[-1], history)


def _untrained_mapper(motor_log: MotorLog) -> TorchMapper:
    """Return a mapper whose affine maps only normalise the inputs, and add the mean command."""
    count = len(motor_log.robot.joints)
    logged = np.hstack(
        [getattr(motor_log, "joint_pos" if name == "target" else name) for name in INPUT_CHANNELS]
    )
    channel_selection = np.eye(len(CHANNELS))[[CHANNELS.index(name) for name in INPUT_CHANNELS]]
    std = logged.std(axis=0)
    arrays = {
        "feature_matrix": np.kron(channel_selection, np.eye(count)) / std[:, None],
        "feature_offset": -logged.mean(axis=0) / std,
        "linear_matrix": np.zeros((count, len(CHANNELS) * count)),
        "linear_offset": motor_log.command.mean(axis=0),
    }
    return TorchMapper(arrays, _PaperNetwork(tensor(motor_log.command.std(axis=0))))
