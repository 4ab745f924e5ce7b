"""Our objective: each joint should get the torque that its target would give on a rigid robot."""

import torch
from torch import Tensor
from tqdm import trange

from tendon_wbc_training.transmission.data.log import FITTED
from tendon_wbc_training.transmission.mapper.episodes import EPISODE_TICKS, EpisodeSource
from tendon_wbc_training.transmission.mapper.network import TorchMapper, bounded_mapper
from tendon_wbc_training.transmission.mapper.rollout import EpisodeBatch, RolloutErrors

MEASURED_DELAY_EPISODES, ANY_DELAY_EPISODES, RESTING_EPISODES = 48, 32, 16
"""The three groups of a batch: near the log's delay, at any tolerated delay, and at rest."""
GROUP_WEIGHTS = (1.0, 0.5, 0.25)
HORIZON_TICKS = 6
"""The ticks of one update, through which gradients flow."""
INTERLEAVED_BATCHES = 8
"""Batches take turns, so that successive updates see different episodes."""
LEARNING_RATE = 0.005
"""Adam's initial learning rate.

It is kept low, because a mapper that fits the training episodes more closely can make a standing
robot with slow sensors sway.
"""
TORQUE_WEIGHT = 1.0
RATE_WEIGHT = 0.25
"""The weights of the raw torque error and of the correction's rate. The smoothed error has 1."""
NEGLIGIBLE_ERROR_RAD = 0.003
"""A floor under each RMS error, which keeps the gradient of its square root finite."""


def train_rigid_equivalent(source: EpisodeSource, steps: int) -> TorchMapper:
    """Train our mapper for so many updates, by truncated backpropagation through the model."""
    current_per_torque = source.identified.sensors.current_per_torque.numpy()
    mapper = bounded_mapper(source.calibration, *source.gains, current_per_torque)
    optimiser = torch.optim.Adam(mapper.parameters(), LEARNING_RATE, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    batches = [_draw_batch(source) for _ in range(INTERLEAVED_BATCHES)]
    for step in trange(steps, desc="mapper", disable=None):
        turn = step % INTERLEAVED_BATCHES
        if batches[turn].ticks + HORIZON_TICKS > EPISODE_TICKS:
            batches[turn] = _draw_batch(source)
        loss = _loss(batches[turn].advance(mapper, HORIZON_TICKS))
        optimiser.zero_grad()
        loss.backward()
        if torch.nn.utils.clip_grad_norm_(mapper.parameters(), 1.0).isfinite():
            optimiser.step()
            schedule.step()
    return mapper


def _draw_batch(source: EpisodeSource) -> EpisodeBatch:
    measured = torch.empty(MEASURED_DELAY_EPISODES).uniform_(*source.measured_delays_s)
    others = torch.empty(ANY_DELAY_EPISODES + RESTING_EPISODES).uniform_(*source.tolerated_delays_s)
    return EpisodeBatch(source, FITTED, torch.cat([measured, others]), RESTING_EPISODES)


def _loss(errors: RolloutErrors) -> Tensor:
    """Return the weighted sum of the logarithms of the groups' mean RMS errors.

    Without logarithms, the large errors of long delays would hide a small ringing at rest. Without
    the root, the most violent episodes would hide the others.
    """
    total = (
        errors.smoothed_torque
        + TORQUE_WEIGHT * errors.torque
        + RATE_WEIGHT * errors.correction_rate
    )
    rms = (total + NEGLIGIBLE_ERROR_RAD**2).sqrt()
    groups = rms.split([MEASURED_DELAY_EPISODES, ANY_DELAY_EPISODES, RESTING_EPISODES])
    return torch.stack([group.mean().log() for group in groups]) @ torch.tensor(GROUP_WEIGHTS)
