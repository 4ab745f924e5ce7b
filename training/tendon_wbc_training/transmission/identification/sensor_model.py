"""How late and how noisy a robot's readings are, as part of the forward model.

Time is that of the motors' encoders. Their own delay cannot be told from the command's, and counts
as part of it.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from tendon_wbc_training.transmission.identification.forward_model import SUBSTEP_S, SUBSTEPS

LAGGING = ("joint_pos", "joint_vel", "motor_vel", "motor_current")
"""The signals that may lag behind the motors' positions."""
MEMORY_TICKS = 3
"""How far back a reading may depend on the true signal, through its delay and its filter."""
MEMORY_SUBSTEPS = MEMORY_TICKS * SUBSTEPS


@dataclass(frozen=True)
class SensorModel:
    """Each signal of `LAGGING` is delayed and low-passed. Times are (4,) or (4, batch), in s."""

    delay_s: Tensor
    filter_s: Tensor
    """The time constant of a first-order low-pass filter."""
    current_per_torque: Tensor
    """What each motor reports for 1 N·m, as (motors,)."""
    torque_limit: Tensor

    @property
    def lag_s(self) -> Tensor:
        """Each reading's mean lag: its delay plus its filter's, within `MEMORY_TICKS`."""
        age_s = SUBSTEP_S * torch.arange(MEMORY_SUBSTEPS).flip(0)
        return torch.tensordot(age_s, self._weights, dims=1).reshape(self.delay_s.shape)

    def read(self, signals: Tensor) -> tuple[Tensor, ...]:
        """Return the readings of `LAGGING`, each (batch, joints), with no noise.

        `signals` has their true values in the last substeps: (MEMORY_SUBSTEPS, 4, batch, joints).
        """
        *readings, torque = (self._weights * signals).sum(dim=0)
        torque = torque.clamp(-self.torque_limit, self.torque_limit)
        return *readings, self.current_per_torque * torque

    @cached_property
    def _weights(self) -> Tensor:
        """The impulse responses, oldest substep first, as (MEMORY_SUBSTEPS, 4, batch, 1)."""
        age = torch.arange(MEMORY_SUBSTEPS, dtype=torch.float32)
        delay, time_constant = (
            t.reshape(len(LAGGING), -1, 1) for t in (self.delay_s, self.filter_s)
        )
        impulse = (1.0 - (age - delay / SUBSTEP_S).abs()).relu()
        decay = (time_constant / (time_constant + SUBSTEP_S)).clamp(min=1e-3)[..., None]
        elapsed = age[:, None] - age
        response = (decay ** elapsed.relu() * (elapsed >= 0.0)) @ impulse[..., None]
        return (response / response.sum(dim=2, keepdim=True)).flip(2).permute(2, 0, 1, 3)
