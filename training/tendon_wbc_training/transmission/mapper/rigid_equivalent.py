"""Our objective: each joint is to get the torque that its target means on a rigid robot."""

import torch
from tqdm import trange

from tendon_wbc_training.transmission.log import FITTED
from tendon_wbc_training.transmission.mapper.network import Mapper, bounded_mapper
from tendon_wbc_training.transmission.mapper.rollout import EPISODE_TICKS, Episodes, Rollouts

LIKELY, OTHER, RESTING = 48, 32, 16
"""The episodes of a batch: near the data's delay, at any that is to be borne, and at rest."""
GROUP_WEIGHTS = (1.0, 0.5, 0.25)
HORIZON = 6
INTERLEAVED = 8
"""Batches of episodes that take turns, so that successive updates see different ones."""
LEARNING_RATE = 0.01
FAST_WEIGHT = 1.0
RATE_WEIGHT = 0.12


def train_rigid_equivalent(episodes: Episodes, steps: int) -> Mapper:
    def draw() -> Rollouts:
        likely = torch.empty(LIKELY).uniform_(*episodes.likely_delays_s)
        other = torch.empty(OTHER + RESTING).uniform_(*episodes.borne_delays_s)
        return Rollouts(episodes, FITTED, torch.cat([likely, other]), RESTING)

    current_per_torque = episodes.identified.model.current_per_torque.numpy()
    mapper = bounded_mapper(episodes.calibration, *episodes.gains, current_per_torque)
    optimiser = torch.optim.Adam(mapper.parameters(), LEARNING_RATE, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    batches = [draw() for _ in range(INTERLEAVED)]
    for step in trange(steps, desc="mapper", disable=None):
        turn = step % INTERLEAVED
        if batches[turn].ticks + HORIZON > EPISODE_TICKS:
            batches[turn] = draw()
        errors = batches[turn].advance(mapper, HORIZON)
        loss = errors.slow_torque + FAST_WEIGHT * errors.torque + RATE_WEIGHT * errors.rate
        # Logarithms, or the large errors of long delays would hide a small ringing at rest.
        groups = torch.stack([own.mean().log() for own in loss.split([LIKELY, OTHER, RESTING])])
        optimiser.zero_grad()
        (groups @ torch.tensor(GROUP_WEIGHTS)).backward()
        if torch.nn.utils.clip_grad_norm_(mapper.parameters(), 1.0).isfinite():
            optimiser.step()
            schedule.step()
    return mapper
