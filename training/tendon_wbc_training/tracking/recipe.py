"""A training recipe's YAML, and the policy that it describes."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from tendon_wbc.files import Schema
from tendon_wbc.inference.manifest import ActionSpec, ObservationSpec, PolicyJoint, PolicyManifest
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array
from tendon_wbc.sim.randomisation import Randomisation
from tendon_wbc_training.tracking.physics.batch import Stepping
from tendon_wbc_training.tracking.task.augmentation import Augmentation
from tendon_wbc_training.tracking.task.privileged import PRIVILEGED
from tendon_wbc_training.tracking.task.rewards import PENALTIES, TRACKING, Kernel, Reward
from tendon_wbc_training.tracking.task.sampler import Sampling

MAX_ROBOTS, MAX_BATCH, MAX_REPLAY = 2**16, 2**22, 2**24
Share = Annotated[float, Field(ge=0.0, le=1.0)]
Layers = Annotated[list[Annotated[int, Field(ge=2, le=4096, multiple_of=2)]], Field(min_length=1)]


class Actor(Schema):
    """The policy's network, and the bounds of equation 3.

    A target may lie `overtravel` rad beyond the soft limits, so that a servo keeps its torque near
    the end of a joint's range. It is never more than the robot's supervisor allows.
    """

    layers: Layers
    observation: ObservationSpec
    action_clip: PositiveFloat
    soft_limit_share: float = Field(default=0.95, gt=0.0, le=1.0)
    overtravel: NonNegativeFloat = 0.0
    initial_std: PositiveFloat
    output_gain: PositiveFloat = 1.0


class Critic(Schema):
    """The value network. `observation` has the same kinds of term as the actor's, without noise."""

    layers: Layers
    observation: ObservationSpec
    privileged: list[str]

    @field_validator("privileged")
    @classmethod
    def _known(cls, names: list[str]) -> list[str]:
        if unknown := [name for name in names if name not in PRIVILEGED]:
            raise ValueError(f"no term {unknown[0]}; have {', '.join(PRIVILEGED)}")
        return names


class Learning(Schema):
    """The settings that both learners share.

    `robots` and `samples` are totals over all processes. An iteration simulates each robot for
    `rollout` ticks.
    """

    samples: PositiveInt = 300_000 * 8192 * 24
    robots: int = Field(default=8192, ge=2, le=MAX_ROBOTS)
    rollout: int = Field(default=24, ge=1, le=1000)
    normaliser_floor: PositiveFloat = 0.01
    activation: Literal["elu", "swish"] = "elu"
    mirrored: bool = False


class Ppo(Learning):
    """The paper's learner. The defaults are Table 3's."""

    epochs: PositiveInt = 5
    mini_batches: PositiveInt = 4
    learning_rate: PositiveFloat = 1e-3
    desired_kl: PositiveFloat = 0.01
    gamma: Share = 0.99
    lam: Share = 0.95
    clip: PositiveFloat = 0.2
    value_coefficient: NonNegativeFloat = 1.0
    entropy_coefficient: NonNegativeFloat = 0.005
    max_gradient_norm: PositiveFloat = 1.0
    clipped_value_loss: bool = True
    weight_decay: NonNegativeFloat = 0.0

    @model_validator(mode="after")
    def _batches_fit(self) -> "Ppo":
        if not 2 * self.mini_batches <= self.robots * self.rollout <= MAX_BATCH:
            raise ValueError(
                f"robots × rollout must be at least twice mini_batches, and at most {MAX_BATCH:,}"
            )
        return self


class WorldModelLearning(Learning):
    """The learner that back-propagates the reward through a learned model of the dynamics.

    Batch sizes are totals over all processes. An iteration has three parts:

    collect  simulates `robots` for `rollout` ticks, with the actor's `initial_std` as noise on the
             actions, and keeps the last `replay_ticks`
    fit      updates the model `model_updates` times, on `model_batch` windows of `model_window`
             ticks that it predicts open loop. It is `model_layers` residual layers of `model_width`
    improve  imagines `horizon` ticks from `batch` recent real states, and follows the gradient of
             the return. The critic learns the same rollouts' λ-returns, with `gamma` and `lam`

    The policy first changes after `start_ticks` of collecting and `model_warm_up` updates of the
    model. A resumed run collects anew, since experience is not stored. `before_failure_share` of
    the rollouts start 0.3 to 1.3 s before a real failure. The exported policy is a moving average
    of the actor, with the decay `averaging`.
    """

    robots: int = Field(default=384, ge=2, le=MAX_ROBOTS)
    rollout: int = Field(default=2, ge=1, le=1000)
    replay_ticks: int = Field(default=1000, ge=2, le=100_000)
    start_ticks: int = Field(default=150, ge=1, le=100_000)

    model_width: int = Field(default=320, ge=2, le=4096, multiple_of=2)
    model_layers: int = Field(default=3, ge=1, le=16)
    model_batch: int = Field(default=384, ge=2, le=MAX_ROBOTS)
    model_window: int = Field(default=4, ge=1, le=64)
    model_updates: PositiveInt = 2
    model_warm_up: NonNegativeInt = 500
    model_learning_rate: PositiveFloat = 1e-3

    batch: int = Field(default=192, ge=2, le=MAX_ROBOTS)
    horizon: int = Field(default=24, ge=2, le=200)
    before_failure_share: Share = 0.0
    gamma: float = Field(default=0.98, ge=0.0, lt=1.0)
    lam: Share = 0.95
    learning_rate: PositiveFloat = 3e-4
    critic_learning_rate: PositiveFloat = 1e-3
    averaging: float = Field(default=0.98, ge=0.0, lt=1.0)

    @model_validator(mode="after")
    def _buffers_fit(self) -> "WorldModelLearning":
        if not self.model_window <= self.start_ticks <= self.replay_ticks:
            raise ValueError("start_ticks must be from model_window to replay_ticks")
        if self.robots * self.replay_ticks > MAX_REPLAY:
            raise ValueError(f"robots × replay_ticks must be at most {MAX_REPLAY:,}")
        return self


class Schedule(Schema):
    """How randomisation rises at the start of training, and how the updates shrink at its end.

    Randomisation rises from `first_strength` to 1 over `ramp_samples`. Over the run's last
    `settling_share`, PPO's KL target and entropy bonus fall to `last_kl_share` and
    `last_entropy_share` of their values, and the world-model learner's rates to `last_rate_share`.
    """

    first_strength: Share = 1.0
    ramp_samples: PositiveInt = 1
    settling_share: Share = 0.0
    last_kl_share: float = Field(default=1.0, gt=0.0, le=1.0)
    last_entropy_share: Share = 1.0
    last_rate_share: Share = 1.0

    def randomisation_scale(self, samples: int) -> float:
        """Return the share of Table 2's ranges to use after this number of samples."""
        first = self.first_strength
        return first + (1.0 - first) * min(samples / self.ramp_samples, 1.0)

    def settling_progress(self, progress: float) -> float:
        """Return a value that goes from 0 to 1 over the last `settling_share` of the run."""
        if not self.settling_share:
            return 0.0
        return min(max(1.0 - (1.0 - progress) / self.settling_share, 0.0), 1.0)


class Recipe(Schema):
    """A task and its learner: `world_model` if that section is given, and otherwise `ppo`.

    When a run starts `--from` a policy, its recipe must have the same actor. If the learner or the
    critic differs, only the actor is taken. `output_gain` then does nothing, nor do PPO's
    `initial_std` and `learning_rate`. `ramp_samples` and `after_samples` count the earlier samples.
    """

    format: Literal[1]
    physics: Stepping
    compile: bool = False
    episode_seconds: float = Field(default=10.0, ge=0.1, le=3600.0)
    actor: Actor
    critic: Critic
    rewards: dict[str, Reward] = Field(min_length=1)
    reward_kernel: Kernel = "gaussian"
    randomisation: Randomisation = Randomisation()
    sampling: Sampling = Sampling()
    augmentation: Augmentation = Augmentation()
    ppo: Ppo | None = None
    world_model: WorldModelLearning | None = None
    schedule: Schedule = Schedule()

    @property
    def learning(self) -> Ppo | WorldModelLearning:
        return self.world_model or self.ppo or Ppo()

    @model_validator(mode="after")
    def _one_learner(self) -> "Recipe":
        if self.ppo and self.world_model:
            raise ValueError("has both ppo and world_model; keep the section of one learner")
        return self

    @field_validator("rewards")
    @classmethod
    def _known(cls, terms: dict[str, Reward]) -> dict[str, Reward]:
        for name, term in terms.items():
            if name not in TRACKING | PENALTIES:
                raise ValueError(f"no term {name}; have {', '.join(TRACKING | PENALTIES)}")
            if name in PENALTIES and term.sigma is not None:
                raise ValueError(f"{name} takes no sigma")
            if name not in PENALTIES and term.sigma is None:
                raise ValueError(f"{name} needs a sigma")
        return terms

    def soft_limits(self, robot: Robot) -> Array:
        """Return the range (2, joints) that the rewards keep the joints in, in rad."""
        middle = robot.limits.mean(axis=0)
        return middle + self.actor.soft_limit_share * (robot.limits - middle)

    def manifest(self, robot: Robot, provenance: dict[str, Any]) -> PolicyManifest:
        """Return the policy's manifest, from which both training and deployment are set up."""
        scale = robot.kappa * robot.torque / robot.kp  # (16)
        overtravel = min(self.actor.overtravel, robot.description.supervisor.overtravel)
        low, high = self.soft_limits(robot) + np.array([[-overtravel], [overtravel]])
        return PolicyManifest(
            format=1,
            kind="policy",
            robot=robot.name,
            transitions="steps" if self.augmentation.joins else "blend",
            observation=self.actor.observation,
            action=ActionSpec(form="residual", clip=self.actor.action_clip),
            joints={
                name: PolicyJoint(
                    kp=robot.kp[j],
                    kd=robot.kd[j],
                    default=robot.default_pos[j],
                    scale=scale[j],
                    limits=(low[j], high[j]),
                )
                for j, name in enumerate(robot.joints)
            },
            provenance=provenance,
        )
