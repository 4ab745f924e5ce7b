"""One process's PPO: rsl-rl's algorithm on the task, an iteration at a time."""

from typing import Any

import numpy as np
import torch
from rsl_rl.algorithms import PPO
from rsl_rl.storage import RolloutStorage
from tensordict import TensorDict

from tendon_wbc.errors import TendonError
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_training.tracking.learning import networks
from tendon_wbc_training.tracking.task.environment import Environment

GENTLE_RATE = 1e-5


class Learner:
    """`batch` is an iteration's samples, of all ranks together."""

    def __init__(
        self, env: Environment, device: str = "cpu", rank: int = 0, ranks: int = 1
    ) -> None:
        self.env, self._device = env, device
        ppo, first = env.recipe.ppo, self._observation()
        self.batch = ranks * env.count * ppo.rollout
        self.ppo = PPO(
            *networks.build(env, first),
            RolloutStorage("rl", env.count, ppo.rollout, first, [len(env.robot.joints)], device),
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
            multi_gpu_cfg={"global_rank": rank, "world_size": ranks} if ranks > 1 else None,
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
            model.update_normalization(first)
        if ranks > 1:
            self.ppo.broadcast_parameters()

    def load(self, state: dict[str, Any], parts: dict[str, bool]) -> None:
        """Trained weights with a new optimiser start gently; the rate then rises by itself."""
        self.ppo.learning_rate = GENTLE_RATE
        self.ppo.load(state, parts, strict=True)

    def iterate(self, samples: int, share: float) -> dict[str, float]:
        """A rollout and an update, after so many samples and that share of the run."""
        self._follow_schedule(samples, share)
        with torch.no_grad():
            figures = self._collect()
        losses = self.ppo.update()
        return figures | {
            "action_std": float(self.ppo.actor.output_std.detach().mean()),
            "learning_rate": self.ppo.learning_rate,
            **{f"loss/{name}": value for name, value in losses.items()},
        }

    def _require_finite(self, *_: object) -> None:
        """Before each step, so that NaN never reaches a weight."""
        gradients = [p.grad for p in self._parameters if p.grad is not None]
        if not torch.nn.utils.get_total_norm(gradients).isfinite():
            raise TendonError(
                "training diverged: a gradient is not finite. The last checkpoint is intact; "
                "go on --from it with a lower desired_kl or smaller rewards"
            )

    def _follow_schedule(self, samples: int, share: float) -> None:
        ppo, schedule = self.env.recipe.ppo, self.env.recipe.schedule
        self.env.samples, self.env.strength = samples, schedule.strength(samples)
        late = schedule.settled(share)
        self.ppo.desired_kl = ppo.desired_kl * schedule.last_kl_share**late
        kept = 1.0 + late * (schedule.last_entropy_share - 1.0)
        self.ppo.entropy_coef = kept * ppo.entropy_coefficient

    def _collect(self) -> dict[str, float]:
        env, steps, joint_error = self.env, [], 0.0
        observation = self._observation()
        for _ in range(env.recipe.ppo.rollout):
            step = env.step(self.ppo.act(observation).cpu().numpy().astype(np.float64))
            observation = self._observation()
            ended = step.failed | step.timed_out
            extras = {"time_outs": self._tensor(step.timed_out)}
            reward = self._tensor(step.reward.astype(np.float32))
            self.ppo.process_env_step(observation, reward, self._tensor(ended), extras)
            moment = env.episodes.moment
            joint_error += np.abs(moment.now.joint_pos - moment.ref.joint_pos).mean()
            steps.append(step)
        self.ppo.compute_returns(observation)

        terms = np.mean([step.terms for step in steps], axis=(0, 2)).tolist()
        motion_entropy, segment_entropy = env.sampler.entropies()
        return {
            "reward": sum(terms),
            "falls_per_minute": float(np.mean([s.failed for s in steps])) * 60.0 / PERIOD_S,
            "diverged_share": float(np.mean([step.diverged for step in steps])),
            "joint_mae": float(joint_error) / len(steps),
            "randomisation": env.strength,
            "sampling/motion_entropy": motion_entropy,
            "sampling/segment_entropy": segment_entropy,
            **{f"rewards/{n}": value for n, value in zip(env.recipe.rewards, terms, strict=True)},
        }

    def _observation(self) -> TensorDict:
        groups = {name: self._tensor(values) for name, values in self.env.observation.items()}
        return TensorDict(groups, batch_size=[self.env.count])

    def _tensor(self, values: Any) -> torch.Tensor:
        return torch.from_numpy(values).to(self._device)
