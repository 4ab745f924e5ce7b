"""The paper's mapper as written: a free network, trained on one step (equations 24 to 26)."""

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from tendon_wbc.control.mapper import CHANNELS
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc_training.transmission.identification import forward_model
from tendon_wbc_training.transmission.identification.forward_model import COMMANDS
from tendon_wbc_training.transmission.identification.identify import Identified, Recorded, tensor
from tendon_wbc_training.transmission.log import FITTED, MotorLog
from tendon_wbc_training.transmission.mapper.network import HISTORY, Mapper

INPUTS = ("target", "joint_pos", "motor_pos", "motor_vel", "motor_current")
HIDDEN, BATCH, LEARNING_RATE = 128, 256, 0.003
STEPS_SHARE = 0.135
"""Of those that our objective gets. The nearer it comes to the minimum, the sooner it falls."""


class _Network(nn.Module):
    def __init__(self, scale: Tensor) -> None:
        super().__init__()
        self.scale = nn.Buffer(scale)
        inputs = (1 + HISTORY * (len(INPUTS) - 1)) * len(scale)
        self.layers = nn.Sequential(
            *(nn.Linear(inputs, HIDDEN), nn.ELU(), nn.Linear(HIDDEN, HIDDEN), nn.ELU()),
            nn.Linear(HIDDEN, len(scale)),
        )

    def forward(self, history: Tensor) -> Tensor:
        """Of the targets, only the newest is an input (equation 18)."""
        rows = history.reshape(len(history), HISTORY, len(INPUTS), -1)
        return self.scale * self.layers(torch.cat([rows[:, -1, 0], rows[:, :, 1:].flatten(1)], 1))


def train_paper(log: MotorLog, identified: Identified, unit: Calibration, steps: int) -> Mapper:
    """The paper does not say which targets it trains on. Here they are the positions reached."""
    data, mapper, steps = Recorded(log), _untrained(log), 1 + int(STEPS_SHARE * steps)
    starts = torch.as_tensor(log.log.windows(max(COMMANDS, HISTORY), 1, *FITTED))
    low, high = tensor(unit.motor_limits)
    optimiser = torch.optim.Adam(mapper.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in trange(steps, desc="mapper", disable=None):
        rows = starts[torch.randint(len(starts), (BATCH,))]
        target = data.state(rows + 1).joint_pos
        ticks = (rows + age for age in range(1 - HISTORY, 1))
        now = [torch.cat([target, *data.state(own), data.command[own - 1]], 1) for own in ticks]
        history = torch.stack([mapper.features(own) for own in now], dim=1)
        command = mapper.command(now[-1], history).clamp(low, high)
        commands = torch.cat([data.commands(rows)[:, :-1], command[:, None]], dim=1)
        model = forward_model.in_recordings(identified.model, data.recording[rows])
        servo = commands, data.kp[rows], data.kd[rows]
        reached = forward_model.step(model, data.state(rows), *servo, identified.load[rows]).state
        optimiser.zero_grad()
        (reached.joint_pos - target).square().sum(dim=1).mean().backward()
        optimiser.step()
        schedule.step()
    return mapper


def _untrained(log: MotorLog) -> Mapper:
    """The host only normalises the inputs, and adds the mean command to the output."""
    count = len(log.robot.joints)
    logged = np.hstack([getattr(log, "joint_pos" if n == "target" else n) for n in INPUTS])
    picked = np.kron(
        np.eye(len(CHANNELS))[[CHANNELS.index(name) for name in INPUTS]], np.eye(count)
    )
    spread = logged.std(axis=0)
    arrays = {
        "feature_matrix": picked / spread[:, None],
        "feature_offset": -logged.mean(axis=0) / spread,
        "linear_matrix": np.zeros((count, len(CHANNELS) * count)),
        "linear_offset": log.command.mean(axis=0),
    }
    return Mapper(arrays, _Network(tensor(log.command.std(axis=0))))
