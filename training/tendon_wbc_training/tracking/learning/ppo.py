"""One process's PPO: rsl-rl's algorithm on the task, an iteration at a time."""

from typing import Any

import torch
from rsl_rl.algorithms import PPO
from rsl_rl.models import MLPModel
from rsl_rl.storage import RolloutStorage

from tendon_wbc.errors import TendonError
from tendon_wbc_training.tracking.learning import networks
from tendon_wbc_training.tracking.learning.learner import follow_schedule, simulation_figures
from tendon_wbc_training.tracking.learning.ranks import Ranks
from tendon_wbc_training.tracking.recipe import Ppo
from tendon_wbc_training.tracking.task.environment import Environment

FINE_TUNING_RATE = 1e-5
"""The learning rate that a new optimiser starts at when it is given trained weights."""


class PpoLearner:
    """The paper's learner, section 4.6."""

    def __init__(self, env: Environment, ppo: Ppo, ranks: Ranks) -> None:
        self.env, self._settings = env, ppo
        observation, device = networks.observations(env), env.task.device
        action_shape = [len(env.task.robot.joints)]
        distributed = {"global_rank": ranks.rank, "world_size": ranks.count}
        self.ppo = PPO(
            *networks.build(env.task, observation),
            RolloutStorage("rl", env.count, ppo.rollout, observation, action_shape, device),
            num_learning_epochs=ppo.epochs,
            num_mini_batches=ppo.mini_batches,
            clip_param=ppo.clip,
            gamma=ppo.gamma,
            lam=ppo.lam,
            value_loss_coef=ppo.value_coefficient,
            learning_rate=ppo.learning_rate,
            max_grad_norm=ppo.max_gradient_norm,
            use_clipped_value_loss=ppo.clipped_value_loss,
            device=device,
            multi_gpu_cfg=distributed if ranks.count > 1 else None,
        )
        self._parameters = [*self.ppo.actor.parameters(), *self.ppo.critic.parameters()]
        groups: list[dict[str, Any]] = [
            {
                "params": [p for p in self._parameters if p.ndim > 1],
                "weight_decay": ppo.weight_decay,
            },
            {"params": [p for p in self._parameters if p.ndim == 1], "weight_decay": 0.0},
        ]
        self.ppo.optimizer = torch.optim.AdamW(groups, ppo.learning_rate, fused=True)
        self.ppo.optimizer.register_step_pre_hook(self._require_finite)
        for model in (self.ppo.actor, self.ppo.critic):
            model.update_normalization(observation)
        if ranks.count > 1:
            self.ppo.broadcast_parameters()

    @property
    def policy(self) -> MLPModel:
        return self.ppo.actor

    def weights(self) -> dict[str, Any]:
        return {
            "actor_state_dict": self.ppo.actor.state_dict(),
            "critic_state_dict": self.ppo.critic.state_dict(),
        }

    def optimisers(self) -> dict[str, Any]:
        return {"optimizer_state_dict": self.ppo.optimizer.state_dict()}

    def load(self, state: dict[str, Any], resume: bool, actor_only: bool) -> None:
        """Load the weights. A new optimiser starts at `FINE_TUNING_RATE`, which PPO then adapts."""
        self.ppo.learning_rate = FINE_TUNING_RATE
        parts = {"actor": True, "critic": not actor_only, "optimizer": resume}
        self.ppo.load(state, parts, strict=True)

    def iterate(self, samples: int, progress: float) -> dict[str, float]:
        self._follow_schedule(samples, progress)
        with torch.no_grad():
            figures = self._collect()
        losses = self.ppo.update()
        return figures | {
            "action_std": float(self.ppo.actor.output_std.detach().mean()),
            "learning_rate": self.ppo.learning_rate,
            **{f"loss/{name}": value for name, value in losses.items()},
        }

    def _require_finite(self, *_: object) -> None:
        """Refuse a gradient that is not finite, before the optimiser can apply it."""
        gradients = [p.grad for p in self._parameters if p.grad is not None]
        if not torch.nn.utils.get_total_norm(gradients).isfinite():
            raise TendonError(
                "training diverged: a gradient is not finite. The last checkpoint is intact; "
                "pass this run to --from, and train with a lower desired_kl or smaller rewards"
            )

    def _follow_schedule(self, samples: int, progress: float) -> None:
        ppo, schedule = self._settings, self.env.task.recipe.schedule
        follow_schedule(self.env, samples)
        settled = schedule.settling_progress(progress)
        self.ppo.desired_kl = ppo.desired_kl * schedule.last_kl_share**settled
        entropy_share = 1.0 + settled * (schedule.last_entropy_share - 1.0)
        self.ppo.entropy_coef = entropy_share * ppo.entropy_coefficient

    def _collect(self) -> dict[str, float]:
        env, steps = self.env, []
        observation = networks.observations(env)
        for _ in range(self._settings.rollout):
            step = env.step(self.ppo.act(observation))
            observation = networks.observations(env)
            ended, extras = step.failed | step.timed_out, {"time_outs": step.timed_out}
            self.ppo.process_env_step(observation, step.reward, ended, extras)
            steps.append(step)
        self.ppo.compute_returns(observation)
        return simulation_figures(env, steps)
