"""Rollouts of the policy in the world model, and the losses of the actor and the critic on them."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from tendon_wbc_training.tracking.learning.world_model.dense import DenseNetwork
from tendon_wbc_training.tracking.learning.world_model.dynamics import WorldModel
from tendon_wbc_training.tracking.recipe import WorldModelLearning
from tendon_wbc_training.tracking.task.episodes import Episodes
from tendon_wbc_training.tracking.task.task import TrackingTask
from tendon_wbc_training.tracking.task.terminations import survival
from tendon_wbc_training.tracking.tensors import compiled

GRADIENT_LIMIT = 4.0
"""At each tick, no rollout's gradient may be more than this many times the batch's median."""
OVERSHOOT_COST = 0.01
"""The cost per unit of action beyond its clip, where no reward has a gradient to bring it back."""
TYPICAL_VALUE = 0.7
"""What an untrained critic predicts, as a share of the best possible return."""
CARRIED = ("state", "actor_observation", "critic_observation", "last_action", "in_flight")
"""The fields of `Episodes` through which one tick's action affects later ticks."""


class Rollout(NamedTuple):
    """Imagined ticks. `rewards` and `survival` are (horizon, batch), and the best reward is 1."""

    rewards: Tensor
    survival: Tensor
    critic_observations: list[Tensor]


class _LimitGradient(torch.autograd.Function):
    """The identity on (batch, values), whose backward pass reins in outliers.

    Without it the gradients of a few chaotic rollouts explode, and drown those of the rest.
    """

    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        return values.clone()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        norms = gradient.square().sum(1).sqrt() + 1e-20
        return gradient * (GRADIENT_LIMIT * norms.median() / norms).clamp(max=1.0)[:, None]


class Imagination:
    """Runs the tracking task with the world model in the simulator's place."""

    def __init__(self, task: TrackingTask, model: WorldModel, settings: WorldModelLearning) -> None:
        self._task, self._model, self._settings = task, model, settings
        self._activation = settings.activation
        self._tick = compiled(self._imagined_tick, task.recipe.compile, task.device)
        self._values = compiled(self._value_shares, task.recipe.compile, task.device)

    def rollout(
        self,
        actor: DenseNetwork,
        dynamics: DenseNetwork,
        episodes: Episodes,
        references: Tensor,
        noise: Tensor,
        reward_weights: Tensor,
    ) -> Rollout:
        """Follow the references (horizon, batch, values) from these states, differentiably."""
        weights = reward_weights / reward_weights.clamp(min=0.0).sum().clamp(min=1e-6)
        # With inputs that require gradients, the first tick can reuse the later ticks' compiled
        # code.
        carried = [getattr(episodes, name).detach().requires_grad_() for name in CARRIED]
        rewards, survivals, observations = [], [], []
        for ref_rows, tick_noise in zip(references, noise, strict=True):
            episodes = episodes._replace(**dict(zip(CARRIED, carried, strict=True)))
            carried, reward, survived = self._tick(
                actor, dynamics, episodes, ref_rows, tick_noise, weights
            )
            episodes = episodes._replace(ref_joint_pos=self._task.ref_joint_pos(ref_rows))
            rewards.append(reward)
            survivals.append(survived)
            observations.append(carried[CARRIED.index("critic_observation")])
        return Rollout(torch.stack(rewards), torch.stack(survivals), observations)

    def actor_loss(self, rollout: Rollout, critic: DenseNetwork) -> Tensor:
        """Return minus the mean discounted return, in which the critic values the last state."""
        gamma = self._settings.gamma
        discounts = torch.cumprod(gamma * rollout.survival + 1e-12, dim=0)
        last_value = self._value_shares(critic, rollout.critic_observations[-1]) / (1.0 - gamma)
        later = torch.cat([rollout.rewards[1:], last_value[None]])
        return -(rollout.rewards[0] + (discounts * later).sum(0)).mean()

    def critic_loss(self, rollout: Rollout, critic: DenseNetwork) -> Tensor:
        """Return the critic's mean squared error against the rollout's λ-returns."""
        gamma, lam = self._settings.gamma, self._settings.lam
        with torch.no_grad():
            observations = torch.cat([batch.T for batch in rollout.critic_observations], dim=1).T
        values = self._values(critic, observations).view_as(rollout.rewards)
        with torch.no_grad():
            discounts = gamma * rollout.survival[1:]
            next_rewards, next_values = rollout.rewards[1:], values[1:]
            one_step_part = (1.0 - gamma) * next_rewards + discounts * (1.0 - lam) * next_values
            returns = [values[-1]]
            for tick in reversed(range(len(one_step_part))):
                returns.insert(
                    0, torch.addcmul(one_step_part[tick], discounts[tick], returns[0], value=lam)
                )
            alive = rollout.survival[:-1].cumprod(0)
        return (alive * (values[:-1] - torch.stack(returns[:-1]).detach()).square()).mean()

    def _value_shares(self, critic: DenseNetwork, observations: Tensor) -> Tensor:
        """Return the values of states as shares of the best possible return, (batch,)."""
        return critic.perceptron(observations, self._activation)[:, 0] + TYPICAL_VALUE

    def _imagined_tick(
        self,
        actor: DenseNetwork,
        dynamics: DenseNetwork,
        episodes: Episodes,
        ref_rows: Tensor,
        noise: Tensor,
        reward_weights: Tensor,
    ) -> tuple[list[Tensor], Tensor, Tensor]:
        """Return the next tick's `CARRIED` fields, the reward, and the chance of not failing."""
        task = self._task
        unbounded = actor.perceptron(episodes.actor_observation, self._activation)
        bounded = task.targets.bounded(unbounded)
        overshoot = OVERSHOOT_COST * (unbounded - bounded.detach()).abs().sum(1)
        action = _LimitGradient.apply(bounded)
        episodes, target = task.act(episodes, action)
        state = self._model.predict(dynamics, episodes.state, target, episodes.body)
        episodes = episodes._replace(state=_LimitGradient.apply(state))
        no_contacts = action.new_zeros(len(action))
        episodes, rewards, margins = task.assess(episodes, action, ref_rows, noise, no_contacts)
        carried = [getattr(episodes, name) for name in CARRIED]
        return carried, (rewards * reward_weights).sum(1) - overshoot, survival(margins)
