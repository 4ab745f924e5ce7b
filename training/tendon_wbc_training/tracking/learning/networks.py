"""rsl-rl's actor and critic, with optional weight tying that makes them left-right symmetric."""

import copy
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from rsl_rl.models import MLPModel
from tensordict import TensorDict
from torch import nn

from tendon_wbc_training.tracking.learning.mirror import Flip, Mirror, concatenated_flip
from tendon_wbc_training.tracking.learning.tied import TiedLinear, halves
from tendon_wbc_training.tracking.task.environment import Environment
from tendon_wbc_training.tracking.task.task import TrackingTask

NORMALISER_STRIDE = 13
"""The mirrored normaliser reads every 13th row of a batch, which is enough for its statistics."""


class MirroredModel(MLPModel):
    """An MLP that gives the mirrored output for a mirrored input, once `tie` has been called."""

    mlp: nn.Sequential

    def tie(self, inputs: Flip, layers: list[int], outputs: Flip) -> None:
        """Replace the linear layers by new ones whose weights are tied left to right."""
        flips = [inputs, *map(halves, layers), outputs]
        stack = list(self.mlp)
        # Linear layers and activations alternate.
        stack[::2] = [TiedLinear(before, after) for before, after in pairwise(flips)]
        self.mlp, self._inputs = nn.Sequential(*stack), inputs

    def update_normalization(self, obs: TensorDict) -> None:
        """Learn from the mirror images too, so that normalising and mirroring commute."""
        (group,) = self.obs_groups
        self.obs_normalizer.update(self._inputs.doubled(obs[group][::NORMALISER_STRIDE]))


def observations(env: Environment) -> TensorDict:
    """Return the environment's present observations, in the form that rsl-rl takes."""
    groups = {"actor": env.episodes.actor_observation, "critic": env.episodes.critic_observation}
    return TensorDict(groups, batch_size=[env.count])


def build(task: TrackingTask, example: TensorDict) -> tuple[MLPModel, MLPModel]:
    """Return the actor and the critic, on the task's device. `example` gives the input sizes."""
    recipe, groups = task.recipe, {"actor": ["actor"], "critic": ["critic"]}
    model_class = MirroredModel if recipe.learning.mirrored else MLPModel
    gaussian = {
        "class_name": "GaussianDistribution",
        "init_std": recipe.actor.initial_std,
        "std_type": "log",
    }
    joints = len(task.robot.joints)
    shared: dict[str, Any] = {"activation": recipe.learning.activation, "obs_normalization": True}
    actor = model_class(
        example, groups, "actor", joints, recipe.actor.layers, distribution_cfg=gaussian, **shared
    )
    critic = model_class(example, groups, "critic", 1, recipe.critic.layers, **shared)
    if recipe.learning.mirrored:
        mirror = Mirror(task.model, task.robot)
        input_flip = mirror.observation(recipe.actor.observation, task.actor_history.builder)
        actor.tie(input_flip, recipe.actor.layers, mirror.joints)
        input_flip = mirror.observation(recipe.critic.observation, task.critic_history.builder)
        input_flip = concatenated_flip([input_flip, *mirror.privileged(recipe.critic.privileged)])
        unchanged = Flip(np.array([0]), np.ones(1))  # A state and its mirror image have one value.
        critic.tie(input_flip, recipe.critic.layers, unchanged)
    with torch.no_grad():
        for parameter in actor.mlp[-1].parameters():
            parameter *= recipe.actor.output_gain
    actor.obs_normalizer.eps = critic.obs_normalizer.eps = recipe.learning.normaliser_floor
    return actor.to(task.device), critic.to(task.device)


def exportable_layers(actor: MLPModel) -> nn.Sequential:
    """Return the actor's mean from a normalised observation, as ordinary layers on the CPU."""
    layers = copy.deepcopy(actor.mlp).cpu()
    return nn.Sequential(*(x.untied() if isinstance(x, TiedLinear) else x for x in layers))
