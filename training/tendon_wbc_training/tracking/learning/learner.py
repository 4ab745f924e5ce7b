"""What a training run asks of a learner, and the figures that every learner reports."""

from collections.abc import Sequence
from typing import Any, Protocol

import torch
from rsl_rl.models import MLPModel

from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.tracking.task.environment import Environment, Step


class Learner(Protocol):
    """The interface that `Trainer` drives: PPO or the world-model learner."""

    env: Environment

    @property
    def policy(self) -> MLPModel:
        """The actor to export."""

    def iterate(self, samples: int, progress: float) -> dict[str, float]:
        """Simulate and learn for one iteration, and return the figures to log.

        `samples` counts what the policy has learned from so far, and `progress` is the completed
        fraction of the run.
        """

    def weights(self) -> dict[str, Any]:
        """Return what fine-tuning starts from: the networks and their normalisers."""

    def optimisers(self) -> dict[str, Any]:
        """Return what else a resumed run needs."""

    def load(self, state: dict[str, Any], resume: bool, actor_only: bool) -> None:
        """Take stored `weights`, and to `resume` the `optimisers` too.

        With `actor_only`, the state is another learner's or has another critic.
        """


def follow_schedule(env: Environment, samples: int) -> None:
    """Set the randomisation and the rewards for a policy that has seen so many samples."""
    env.randomisation_scale = env.task.recipe.schedule.randomisation_scale(samples)
    env.reward_weights = env.task.rewards.weights(samples)


def simulation_figures(env: Environment, steps: Sequence[Step]) -> dict[str, float]:
    """Return means over the ticks of one iteration."""

    def mean(field: str) -> Any:
        return torch.cat([getattr(step, field) for step in steps]).float().mean(0).tolist()

    terms = dict(zip(env.task.rewards.names, mean("terms"), strict=True))
    motion_entropy, segment_entropy = env.sampler.entropies()
    return {
        "reward": sum(terms.values()),
        "falls_per_minute": mean("failed") * 60.0 / PERIOD_S,
        "diverged_share": mean("diverged"),
        "joint_mae": mean("joint_error"),
        "randomisation": env.randomisation_scale,
        "sampling/motion_entropy": motion_entropy,
        "sampling/segment_entropy": segment_entropy,
        **{f"rewards/{name}": value for name, value in terms.items()},
    }
