"""One process's world-model learner, after SuperMimic.

An iteration collects a little real experience, fits the world model to what has been collected,
and improves the policy by back-propagating the reward through imagined rollouts.
"""

import copy
import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from rsl_rl.models import MLPModel
from torch import Tensor

from tendon_wbc_training.tracking.learning import networks
from tendon_wbc_training.tracking.learning.learner import follow_schedule, simulation_figures
from tendon_wbc_training.tracking.learning.ranks import Ranks
from tendon_wbc_training.tracking.learning.world_model.dense import DenseNetwork
from tendon_wbc_training.tracking.learning.world_model.dynamics import WorldModel
from tendon_wbc_training.tracking.learning.world_model.imagination import Imagination
from tendon_wbc_training.tracking.learning.world_model.optimiser import NetworkOptimiser
from tendon_wbc_training.tracking.learning.world_model.replay import ReplayBuffer
from tendon_wbc_training.tracking.recipe import WorldModelLearning
from tendon_wbc_training.tracking.task.environment import Environment, Transition
from tendon_wbc_training.tracking.task.episodes import Episodes
from tendon_wbc_training.tracking.tensors import compiled, matmul_precision

SCALE_SAMPLES = 8192
"""The number of transitions from which the world model's input and output scales are set."""
WARM_UP_FACTOR, WARM_UP_RATE_FACTOR = 3, 2.0
"""During the model's warm-up, `model_updates` and its learning rate are multiplied by these."""
RAMP_UPDATES = 30
"""The actor's learning rate rises from zero over this many updates of a process."""


class WorldModelLearner:
    """Trains `actor`, and exports `policy`, which is a moving average of its weights.

    Collecting and fitting use a copy of the actor, and improving uses a copy of the model. So the
    two halves of an iteration are independent, and with a second thread they run side by side.
    """

    def __init__(
        self, env: Environment, settings: WorldModelLearning, ranks: Ranks, rng: Generator
    ) -> None:
        self.env, self._settings, self._ranks = env, settings, ranks
        task = env.task
        self._dtype = matmul_precision(task.device)
        self.actor, self.critic = networks.build(task, networks.observations(env))
        with torch.no_grad():
            for parameter in self.critic.mlp[-1].parameters():
                parameter.zero_()
        self.model = WorldModel(task, settings).to(task.device)
        ranks.broadcast([*self.actor.parameters(), *self.critic.parameters()])
        ranks.broadcast(list(self.model.parameters()))
        self._update_normalisers()
        self._average = copy.deepcopy(self.actor)
        self._optimisers = {
            "actor": NetworkOptimiser(list(self.actor.mlp), ranks),
            "critic": NetworkOptimiser(list(self.critic.mlp), ranks),
            "model": NetworkOptimiser(list(self.model.layers), ranks),
        }
        self._replay = ReplayBuffer(env, settings)
        self._imagination = Imagination(task, self.model, settings)
        self._fit_tick = compiled(self._predicted_tick, task.recipe.compile, task.device)
        self._fit_rng, self._start_rng = rng.spawn(2)
        self._generator = torch.Generator(task.device).manual_seed(int(rng.integers(2**62)))
        self._model_updates = self._actor_updates = 0

        self._second_thread = None
        torch.set_flush_denormal(True)
        if ranks.threads > 1 and ranks.count == 1 and task.device == "cpu":
            torch.set_num_threads(ranks.threads // 2)
            self._second_thread = ThreadPoolExecutor(
                max_workers=1, initializer=torch.set_flush_denormal, initargs=(True,)
            )

    @property
    def policy(self) -> MLPModel:
        self._average.obs_normalizer.load_state_dict(self.actor.obs_normalizer.state_dict())
        return self._average

    def iterate(self, samples: int, progress: float) -> dict[str, float]:
        """Collect experience, fit the model and improve the policy, and return the figures.

        The first iterations only collect. The next ones also fit the model, until it is warmed up.
        """
        settings, schedule = self._settings, self.env.task.recipe.schedule
        follow_schedule(self.env, samples)
        # This factor on the learning rates goes from 1 to `last_rate_share` as the run ends.
        rate_share = 1.0 + schedule.settling_progress(progress) * (schedule.last_rate_share - 1.0)
        actor = self._dense(self.actor)
        if self._replay.ticks < settings.start_ticks:
            figures = self._collect(actor.detached())
        elif self._model_updates < max(settings.model_warm_up, 1):
            figures = self._collect_and_fit(actor.detached(), WARM_UP_RATE_FACTOR, WARM_UP_FACTOR)
        else:
            with torch.no_grad():
                dynamics = self.model.dense(self._dtype)
            starts = self._replay.starts(self._start_rng, self._rank_share(settings.batch))
            # The first update compiles its code, so it runs on one thread.
            if self._second_thread and self._actor_updates:
                running = self._second_thread.submit(
                    self._collect_and_fit, actor.detached(), rate_share
                )
                figures = self._improve(actor, dynamics, *starts, rate_share) | running.result()
            else:
                figures = self._collect_and_fit(actor.detached(), rate_share)
                figures |= self._improve(actor, dynamics, *starts, rate_share)
        self._update_normalisers()
        return figures

    def weights(self) -> dict[str, Any]:
        return {
            "actor_state_dict": self.policy.state_dict(),
            "critic_state_dict": self.critic.state_dict(),
            "model_state_dict": self.model.state_dict(),
            "model_updates": self._model_updates,
        }

    def optimisers(self) -> dict[str, Any]:
        states = {name: optimiser.state_dict() for name, optimiser in self._optimisers.items()}
        return {"optimisers": states, "latest_actor_state_dict": self.actor.state_dict()}

    def load(self, state: dict[str, Any], resume: bool, actor_only: bool) -> None:
        self._average.load_state_dict(state["actor_state_dict"])
        self.actor.load_state_dict(
            state["latest_actor_state_dict" if resume else "actor_state_dict"]
        )
        if not actor_only:
            self.critic.load_state_dict(state["critic_state_dict"])
            self.model.load_state_dict(state["model_state_dict"])
            self._model_updates = int(state["model_updates"])
        if resume:
            for name, optimiser in self._optimisers.items():
                optimiser.load_state_dict(state["optimisers"][name])

    def _collect_and_fit(
        self, actor: DenseNetwork, rate_share: float, factor: int = 1
    ) -> dict[str, float]:
        """Collect real ticks, and then fit the model with `factor` times its usual updates."""
        figures = self._collect(actor)
        if not self._model_updates:
            self.model.fit_scales(self._replay.windows(self._fit_rng, SCALE_SAMPLES, 1)[0])
        rate = rate_share * self._settings.model_learning_rate
        losses = [self._fit(rate) for _ in range(factor * self._settings.model_updates)]
        return figures | {"loss/model": float(np.mean(losses))}

    @torch.no_grad()
    def _collect(self, actor: DenseNetwork) -> dict[str, float]:
        env, steps = self.env, []
        action_std = env.task.recipe.actor.initial_std
        for _ in range(self._settings.rollout):
            action = actor.perceptron(env.episodes.actor_observation, self._settings.activation)
            noise = torch.empty_like(action).normal_(0.0, action_std, generator=env.generator)
            steps.append(self._replay.step(action + noise))
        return simulation_figures(env, steps) | {"action_std": action_std}

    def _fit(self, learning_rate: float) -> float:
        """Update the model on windows of real ticks, which it predicts open loop."""
        settings, dynamics = self._settings, self.model.dense(self._dtype)
        batch = self._rank_share(settings.model_batch)
        window = self._replay.windows(self._fit_rng, batch, settings.model_window)
        state, losses = window[0].state.requires_grad_(), []
        unbroken = state.new_ones(batch)
        for tick, real in enumerate(window):
            state, loss = self._fit_tick(dynamics, real._replace(state=state))
            if tick:
                unbroken = unbroken * real.continues[:, 0]
            # Later ticks count less, since they inherit the errors of the earlier ones.
            losses.append((unbroken * loss).mean() / (1.0 + 0.5 * tick))
        torch.stack(losses).sum().backward()
        self._optimisers["model"].step(learning_rate)
        self._model_updates += 1
        return float(losses[0].detach())

    def _predicted_tick(self, dynamics: DenseNetwork, real: Transition) -> tuple[Tensor, Tensor]:
        state = self.model.predict(dynamics, real.state, real.target, real.body)
        return state, self.model.loss(state, real.next_state)

    def _improve(
        self,
        actor: DenseNetwork,
        dynamics: DenseNetwork,
        episodes: Episodes,
        references: Tensor,
        rate_share: float,
    ) -> dict[str, float]:
        """Update the actor and the critic on one batch of imagined rollouts."""
        env, settings, imagination = self.env, self._settings, self._imagination
        noise = env.task.draw_noise(self._generator, env.randomisation_scale, *references.shape[:2])
        rollout = imagination.rollout(
            actor, dynamics, episodes, references, noise, env.reward_weights
        )
        critic = self._dense(self.critic)
        critic_loss = imagination.critic_loss(rollout, critic)
        (imagination.actor_loss(rollout, critic.detached()) + critic_loss).backward()

        self._actor_updates += 1
        rate = rate_share * settings.learning_rate * min(self._actor_updates / RAMP_UPDATES, 1.0)
        gradient_norm = self._optimisers["actor"].step(rate)
        self._optimisers["critic"].step(rate_share * settings.critic_learning_rate)
        with torch.no_grad():
            for mean, now in zip(self._average.parameters(), self.actor.parameters(), strict=True):
                mean.lerp_(now, 1.0 - settings.averaging)
        return {
            "learning_rate": rate,
            "gradient_norm": gradient_norm,
            "imagined/reward": float(rollout.rewards.detach().mean()),
            "imagined/survival": float(rollout.survival.detach().prod(0).mean()),
            "loss/value": float(critic_loss.detach()),
        }

    def _dense(self, network: MLPModel) -> DenseNetwork:
        return DenseNetwork.of(network.obs_normalizer, network.mlp, self._dtype)

    def _rank_share(self, batch: int) -> int:
        """Return this process's part of a batch size, rounded up."""
        return math.ceil(batch / self._ranks.count)

    def _update_normalisers(self) -> None:
        observations = networks.observations(self.env)
        self.actor.update_normalization(observations)
        self.critic.update_normalization(observations)
